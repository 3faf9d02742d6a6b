package profile

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/cputime"
	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/target"
)

// Account says who had the process's CPU time while it was sampled.
type Account struct {
	CPUSeconds float64 `json:"cpu_seconds"`
	// CPUPercent is 100 for each core that was kept busy.
	CPUPercent float64 `json:"cpu_percent"`
	// Shares has every kind. They sum to 1, unless the process did not run at all.
	Shares map[cputime.Kind]float64 `json:"cpu_shares"`
	// Threads has those that ran and fit Options.Thread, the busiest first.
	Threads []Thread `json:"threads"`
	// UnlistedShare is the time that threads used between their last reading and their end.
	UnlistedShare float64 `json:"unlisted_share"`
	// HeapLeast is the least use of the heap that was seen, or 0.
	HeapLeast target.Size `json:"heap_least_used_bytes,omitzero"`
	HeapMax   target.Size `json:"heap_max_bytes"`
}

// Thread is one thread's part of an Account.
type Thread struct {
	Name       string       `json:"name"`
	NativeID   int          `json:"native_id"`
	Kind       cputime.Kind `json:"kind"`
	CPUSeconds float64      `json:"cpu_seconds"`
	CPUPercent float64      `json:"cpu_percent"`
	Share      float64      `json:"share"`
}

// ledger adds up the intervals of a meter.
type ledger struct {
	meter   *cputime.Meter
	sum     cputime.Interval
	threads map[int]*entry

	heapLeast, heapMax target.Size
}

// entry is a thread with the kind that it had for the most time.
type entry struct {
	name   string
	kind   cputime.Kind
	cpu    time.Duration
	byKind map[cputime.Kind]time.Duration
}

func openLedger(ctx context.Context, jvm *attach.Session, pattern readout.Pattern) (*ledger, error) {
	meter, err := cputime.New(jvm)
	if err == nil && pattern != "" {
		err = awaitThread(ctx, meter, pattern)
	}
	return &ledger{meter: meter, sum: cputime.Interval{ByKind: map[cputime.Kind]time.Duration{}}, threads: map[int]*entry{}}, err
}

// awaitThread fails unless a thread fits the pattern. It looks for a while, since such threads may come and go.
func awaitThread(ctx context.Context, meter *cputime.Meter, pattern readout.Pattern) error {
	const patience, step = time.Second, 20 * time.Millisecond
	fits := pattern.Matcher()
	for end := time.Now().Add(patience); time.Now().Before(end) && ctx.Err() == nil; time.Sleep(step) {
		in, err := meter.Read()
		if err != nil || slices.ContainsFunc(in.Threads, func(t cputime.Thread) bool { return fits(t.Name) }) {
			return err
		}
	}
	return pattern.Check(0, "platform thread")
}

// keep reads the meter until stop is called. The kernel forgets a thread that ends, and all of a JVM
// that exits, so the readings are as frequent as their cost allows.
func (l *ledger) keep() (stop func() error) {
	const shortest, longest, restPerWork = 200 * time.Millisecond, 5 * time.Second, 200
	stopping, stopped := make(chan struct{}), make(chan error)
	go func() {
		var err error
		for rest, last := shortest, false; !last; {
			select {
			case <-time.After(rest):
			case <-stopping:
				last = true
			}
			start := time.Now()
			err = l.read()
			rest = min(max(shortest, restPerWork*time.Since(start)), longest)
		}
		stopped <- err
	}()
	return func() error { close(stopping); return <-stopped }
}

func (l *ledger) read() error {
	in, err := l.meter.Read()
	if err != nil {
		return err
	}
	l.sum.Elapsed, l.sum.Total, l.sum.Ended = l.sum.Elapsed+in.Elapsed, l.sum.Total+in.Total, l.sum.Ended+in.Ended
	for kind, cpu := range in.ByKind {
		l.sum.ByKind[kind] += cpu
	}
	for _, t := range in.Threads {
		if t.CPU == 0 {
			continue
		}
		e := l.threads[t.NativeID]
		if e == nil {
			e = &entry{byKind: map[cputime.Kind]time.Duration{}}
			l.threads[t.NativeID] = e
		}
		e.name, e.cpu = t.Name, e.cpu+t.CPU
		if e.byKind[t.Kind] += t.CPU; e.byKind[t.Kind] >= e.byKind[e.kind] {
			e.kind = t.Kind
		}
	}
	l.heapMax = target.Size(in.VM.UintFlag("MaxHeapSize"))
	if spaces, err := gc.New(in.VM).Usage(); err == nil {
		var used target.Size
		for _, space := range spaces {
			used += space.Used
		}
		l.heapLeast = min(used, cmp.Or(l.heapLeast, used))
	}
	return nil
}

func (l *ledger) account(pattern readout.Pattern) Account {
	share := func(cpu time.Duration) float64 { return float64(cpu) / float64(max(l.sum.Total, 1)) }
	percent := func(cpu time.Duration) float64 { return 100 * float64(cpu) / float64(max(l.sum.Elapsed, 1)) }
	a := Account{
		CPUSeconds: l.sum.Total.Seconds(), CPUPercent: percent(l.sum.Total), Shares: map[cputime.Kind]float64{},
		UnlistedShare: share(l.sum.Ended), HeapLeast: l.heapLeast, HeapMax: l.heapMax,
	}
	for _, kind := range cputime.Kinds {
		a.Shares[kind] = share(l.sum.ByKind[kind])
	}
	fits := pattern.Matcher()
	for _, id := range slices.Sorted(maps.Keys(l.threads)) {
		if e := l.threads[id]; fits(e.name) {
			a.Threads = append(a.Threads, Thread{e.name, id, e.kind, e.cpu.Seconds(), percent(e.cpu), share(e.cpu)})
		}
	}
	slices.SortStableFunc(a.Threads, func(a, b Thread) int { return cmp.Compare(b.CPUSeconds, a.CPUSeconds) })
	return a
}
