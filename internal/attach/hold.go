package attach

import (
	"context"
	"fmt"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Need says what a function reads, and so which stops will do for it.
// A ptrace stop is no safepoint: it can land anywhere, inside a collection too.
type Need int

const (
	// Metadata is the JVM's C++ side. Any stop will do.
	Metadata Need = iota
	// Objects is some Java objects. It takes a stop outside a collection.
	Objects
	// WholeHeap is like Objects, and is refused at once if the heap cannot be read within the pause limit.
	WholeHeap
	// Stacks is like Objects, but waits only briefly for a collection to end: a JVM that is stuck in one must be seen too.
	Stacks
)

// Hold stops the JVM, runs read, and releases the JVM whatever happens. If read fails because
// the JVM was caught in the middle of a change, the JVM runs for a moment and read is called
// again, so it must have no side effects. Sort, format and print after Hold has returned.
func Hold[T any](ctx context.Context, s *Session, need Need, read func(*View) (T, error)) (T, error) {
	var result T
	err := s.attempts(ctx, need, 0, nil, func(v *View, _ func() error) (err error) {
		result, err = read(v)
		return err
	})
	return result, err
}

// HoldHeap is Hold for a function that needs only the heap, and so can read a heap dump too.
func HoldHeap[T any](ctx context.Context, s *Session, need Need, read func(*HeapView) (T, error)) (T, error) {
	if s.dump == nil {
		return Hold(ctx, s, need, func(v *View) (T, error) { return read(&v.HeapView) })
	}
	v := s.dumpView(ctx)
	result, err := read(v)
	if err == nil {
		s.accept(v.Caveats)
	}
	return result, err
}

// ShareLimit makes MaxPause bound the stops of several calls together, until end is called.
func (s *Session) ShareLimit() (end func()) {
	s.limitFrom = new(s.Report().Pause)
	return func() { s.limitFrom = nil }
}

// SplitLimit makes MaxPause bound the stops of two JVMs together: if both run, each gets half.
func SplitLimit(a, b *Session) {
	if a.IsLive() && b.IsLive() {
		a.options.MaxPause /= 2
		b.options.MaxPause /= 2
	}
}

func (s *Session) pauseLeft() time.Duration {
	if s.limitFrom == nil {
		return s.options.MaxPause
	}
	return max(s.options.MaxPause-(s.process.Paused()-*s.limitFrom), 0)
}

// job reads a stopped JVM. It may call release early, if it can go on without the JVM.
// If release fails, what was read is void.
type job func(v *View, release func() error) error

// attempts is the one loop that stops, validates, releases, backs off and tries again.
// size is as in a CopyJob. prepare, if set, runs before each stop, with that or the size that the used heap had before the first.
func (s *Session) attempts(ctx context.Context, need Need, size target.Size, prepare func(used target.Size) error, run job) error {
	if s.dump != nil {
		return errOnlyObjects
	}
	watch, err := s.watchCollector()
	if err != nil {
		return err
	}
	if s.image != nil {
		// A file has only one moment to offer.
		if prepare != nil {
			if err := prepare(0); err != nil {
				return err
			}
		}
		return s.runJob(s.image, watch, need, true, func(v *View) error { return run(v, func() error { return nil }) })
	}
	return s.stopAndRun(ctx, watch, need, size, prepare, run)
}

var errCollecting = target.Errorf(heap.ErrUnsettled, "the JVM is inside a garbage collection")

func (s *Session) runJob(still target.Target, watch gcWatch, need Need, last bool, run func(*View) error) error {
	collecting, err := watch.collecting()
	if err != nil {
		return err
	}
	if collecting && need != Metadata && !last {
		return errCollecting
	}
	v := s.view(still)
	v.Collecting, v.LastTry = collecting, last
	if collecting && need == Stacks {
		v.Incomplete("the JVM was stopped inside a garbage collection: names, states, locks and virtual threads are read from objects that may be half moved")
	} else if collecting && need != Metadata {
		v.Incomplete("the JVM was stopped inside a garbage collection: objects may be missing, doubled or half moved")
	}
	if need == WholeHeap && s.IsLive() && s.heapFile == nil && s.vm.BoolFlag("UseZGC") {
		v.Warn("ZGC's heap file could not be opened, so the heap was read through the JVM's mappings, which can raise its RSS")
	}
	if err := run(v); err != nil {
		return err
	}
	s.accept(v.Caveats)
	return nil
}

// census walks the heap. If it meets something that is no object it asks for another attempt;
// where none will come, it skips that and marks the answer as partial.
func (v *View) census(options heap.CensusOptions) (heap.Census, error) {
	census, err := v.GC.Census(options, v.LastTry)
	if err == nil && census.Damage != nil {
		v.Incomplete(fmt.Sprintf("%d bytes of the heap are left out: %v", census.Skipped, census.Damage))
	}
	return census, err
}
