package profile

import (
	"bytes"
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/jsa-tools/jsa/internal/sys/perf"
	"github.com/jsa-tools/jsa/procfs"
)

const (
	// eagerEvents is how many are opened before it is known which threads run.
	eagerEvents = 8192
	// shortestWatch is long enough for a busy thread to get a turn.
	shortestWatch = 100 * time.Millisecond
	// heldBytes bounds the copies that wait to be decoded.
	heldBytes = 64 << 20
)

// receiver keeps threads watched and the kernel's rings empty, in a goroutine that never waits for the decoding.
type receiver struct {
	of     *sampler
	events *perf.Sampler
	// unwatched has the CPU time of each thread that has no events, from when it was first seen.
	unwatched map[procfs.PID]time.Duration
	// refusal is why a thread that runs could not be watched.
	refusal           error
	received, dropped int

	mu    sync.Mutex
	batch []perf.Sample
	held  int
}

// watchAll takes only the threads that run, if all would take too many events.
func (r *receiver) watchAll() error {
	threads, err := procfs.Threads(r.of.pid)
	if err != nil {
		return err
	}
	if len(threads) > min(r.events.Room()/2, eagerEvents/r.events.Processors()) {
		err := r.watchBusy()
		time.Sleep(shortestWatch)
		return cmp.Or(err, r.watchBusy())
	}
	for _, thread := range threads {
		if err := r.events.Watch(thread); err != nil {
			return err
		}
	}
	return nil
}

// watchBusy is for the threads that have inherited no events, once they are seen to run.
func (r *receiver) watchBusy() error {
	threads, err := procfs.Threads(r.of.pid)
	unwatched := map[procfs.PID]time.Duration{}
	for _, thread := range threads {
		if r.events.Covers(thread) {
			continue
		}
		cpu, gone := r.of.clocks.Thread(thread)
		switch before, seen := r.unwatched[thread]; {
		case gone != nil:
		case !seen:
			unwatched[thread] = cpu
		case cpu-before < r.of.period()/4:
			unwatched[thread] = before
		default:
			r.refusal = cmp.Or(r.events.Watch(thread), r.refusal)
		}
	}
	r.unwatched = unwatched
	return err
}

// receive goes on until ctx ends or the process has.
func (r *receiver) receive(ctx context.Context) {
	watch := chore{do: r.watchBusy, soonest: shortestWatch, latest: time.Second}
	for next := r.events.Drain(r.hold); ctx.Err() == nil && watch.run(false) == nil; next = r.events.Drain(r.hold) {
		rest(ctx, next)
	}
}

func (r *receiver) hold(sample perf.Sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held > heldBytes {
		r.dropped++
		return
	}
	sample.Stack = bytes.Clone(sample.Stack)
	r.batch, r.held = append(r.batch, sample), r.held+len(sample.Stack)
	r.received++
}

// isFilling reports whether the samples that are held should be decoded before their time, as on many busy processors.
func (r *receiver) isFilling() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.held > heldBytes/4
}

// collect hands over the samples that are held.
func (r *receiver) collect() (batch []perf.Sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	batch, r.batch, r.held = r.batch, nil, 0
	return batch
}
