package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/perf"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

var errNoRoom = errors.New("they came faster than they could be read")

// listener decodes the samples that the kernel makes.
type listener struct {
	*sampler
	*receiver
	// used is the CPU time of the process while it was sampled.
	used time.Duration
	// usage is that of the threads at the start, if their time in the kernel cannot be sampled.
	usage map[int]procfs.Usage
	tasks map[procfs.PID]*task
	// witnesses is not added to once the run has begun.
	witnesses map[procfs.PID]*witness
}

// task is what is known of a thread that was sampled.
type task struct {
	id   int
	name string
	// alive is set if it had not ended when it was first looked for.
	alive bool
	// stack is empty unless the JVM lists the thread.
	stack target.Range
	// due is when to look for it in the JVM's list, or zero once it has been found and named.
	due time.Time
}

func (s *sampler) listen() (*listener, error) {
	events, err := perf.Open(s.pid, s.period())
	if err != nil {
		return nil, err
	}
	l := &listener{sampler: s, receiver: &receiver{events: events, of: s}, tasks: map[procfs.PID]*task{}}
	if !events.SeesKernel() {
		l.usage, err = procfs.ThreadUsage(s.pid)
	}
	if err == nil {
		err = l.watchAll()
	}
	if err != nil {
		events.Close()
	}
	return l, err
}

func (l *listener) run(ctx context.Context) error {
	before, err := l.clocks.Process()
	l.callWitnesses()
	ctx, stop := context.WithCancel(ctx)
	var receiving sync.WaitGroup
	receiving.Go(func() {
		defer stop()
		defer l.events.Close()
		l.receive(ctx)
		after, _ := l.clocks.Process()
		l.used, l.result.Rounds = after-before, int(l.end()/l.period())
		l.hearWitnesses()
	})
	decode := chore{do: l.decodeBatch, soonest: youngestBatch, latest: oldestBatch}
	for err == nil && ctx.Err() == nil {
		if err = decode.run(l.isFilling()); err == nil {
			rest(ctx, min(time.Until(decode.due), 2*youngestBatch))
		}
	}
	stop()
	receiving.Wait()
	if err == nil {
		err = l.decodeBatch()
	}
	// Only some would have been of threads that count.
	if lost := (l.events.Lost() + l.dropped) * (l.result.Samples + l.result.Lost + 1) / (l.received + 1); lost > 0 {
		l.lose(lost, errNoRoom)
	}
	return err
}

func (l *listener) reconcile(account Account) {
	seen := max(time.Duration(l.received+l.dropped+l.events.Lost())*l.period(), time.Duration(l.received)*timePerSample(l.witnesses, l.period()))
	if l.usage != nil {
		seen += l.addSystemTime(account)
	}
	say, because := l.view.Incomplete, "as when threads live or run for only moments at a time: "+string(remedy.HigherRate)
	if l.refusal != nil {
		because = "because " + l.refusal.Error()
	} else if rest := l.used - seen - tooThin(l.witnesses, l.period()); float64(rest) <= toleratedUnsampled*float64(l.used) {
		say, because = l.view.Warn, "since it is spread thinly over many threads and processors: a longer profile sees more of it"
	}
	l.missed(l.used-seen, l.used, say, because)
	if r := l.result; float64(r.Truncated) > toleratedLoss*float64(r.Samples) {
		l.view.Note(fmt.Sprintf("%d of %d stacks were deeper than the kernel copies, and lack their outer frames: %v", r.Truncated, r.Samples, remedy.StopThreads))
	}
}

func (l *listener) decodeBatch() error {
	batch := l.collect()
	if _, err := l.clocks.Process(); err != nil {
		return err
	}
	if err := l.identify(batch); err != nil {
		return err
	}
	l.decoder.NextBatch()
	for _, sample := range batch {
		t, c := l.tasks[sample.Thread], hotspot.StackCopy{Registers: sample.Registers, Start: sample.Registers.SP, Bytes: sample.Stack}
		if w := l.witnesses[sample.Thread]; w != nil {
			w.samples++
		}
		if !l.picks(t.name) {
			continue
		}
		if t.stack.Contains(c.Start) {
			c.Thread.Stack = t.stack
		}
		// A stack of the collector's that cannot be walked, as in its spinning, is no loss.
		weight := 1
		if t.alive && t.stack.End == 0 {
			weight = 0
		}
		frames, err := l.decode(c, weight)
		if err != nil {
			return err
		}
		// The collector's threads are left out, and those that have nothing to do with the JVM.
		if t.stack.End != 0 || slices.ContainsFunc(frames, func(f stackfile.Frame) bool { return f.Kind == stackfile.Java }) {
			l.take(t.name, frames, 1)
		}
	}
	return nil
}

// identify finds the names and stacks of the batch's threads. One that the JVM does not list has the kernel's name.
func (l *listener) identify(batch []perf.Sample) error {
	now, wanted := time.Now(), map[int]*task{}
	for _, sample := range batch {
		t := l.tasks[sample.Thread]
		if t == nil {
			t = &task{due: now}
			t.id, _ = l.clocks.InnerID(sample.Thread)
			name, _ := procfs.Task{Process: l.pid, Thread: sample.Thread}.Name()
			t.name, t.alive = cmp.Or(name, sample.Name, "[ended threads]"), name != ""
			l.tasks[sample.Thread] = t
		}
		if !t.due.IsZero() && !now.Before(t.due) {
			wanted[t.id] = t
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	vm, threads, err := l.view.VM.RunningThreads()
	if heap.IsBadData(err) {
		return nil
	}
	// A native thread may attach itself later.
	for _, t := range wanted {
		t.due = now.Add(time.Second)
	}
	for _, thread := range threads {
		if t := wanted[thread.ID]; t != nil && thread.ID != 0 {
			t.stack, t.due = thread.Stack, now
			if name, known := l.nameOf(vm, thread); known {
				t.name, t.due = name, time.Time{}
			}
		}
	}
	return err
}
