package profile

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/native"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/ptrace"
	"github.com/jsa-tools/jsa/target"
)

// A batch bounds the copies that are held at once, how old they are when they are decoded, and
// how far its stops can overdraw the pause budget.
const batchThreads, batchStops = 64, 2

var errNoStop = errors.New("the thread did not stop in time")

type sampler struct {
	Options
	view      *attach.View
	threads   *attach.Sampler
	libraries *native.Libraries
	names     map[threadKey]string
	// picks tests a name against Options.Thread.
	picks func(name string) bool

	// rest waits for so long, and until the pause budget allows more stops.
	rest func(atLeast time.Duration)

	// stoppable is how many threads the present round has to stop.
	stoppable int

	result   Result
	lastLoss error
}

type threadKey struct {
	record target.Address
	id     int
}

func (s *sampler) lose(err error) { s.result.Lost, s.lastLoss = s.result.Lost+1, err }

// round takes one sample of each thread that counts.
func (s *sampler) round(ctx context.Context) error {
	vm, threads, err := s.view.VM.RunningThreads()
	if heap.IsBadData(err) {
		s.lose(fmt.Errorf("the list of threads could not be read: %w", err))
		return nil
	} else if err != nil {
		return err
	}
	s.result.Rounds++
	threads = slices.DeleteFunc(threads, func(t hotspot.Thread) bool { return !s.counts(t) || !s.picks(s.nameOf(vm, t)) })
	s.stoppable = len(slices.DeleteFunc(slices.Clone(threads), s.spares))
	// The end of the profile may cut a round short, which must favour no thread.
	rand.Shuffle(len(threads), func(i, j int) { threads[i], threads[j] = threads[j], threads[i] })
	for len(threads) > 0 {
		n := 0
		for stops := 0; n < min(len(threads), batchThreads) && (stops < batchStops || s.Rate != 0); n++ {
			if !s.spares(threads[n]) {
				stops++
			}
		}
		copies, err := s.copyStacks(ctx, vm, threads[:n])
		if err := errors.Join(s.decode(vm, copies), err, ctx.Err()); err != nil {
			return err
		}
		if threads = threads[n:]; len(threads) > 0 {
			s.rest(0)
		}
	}
	return nil
}

// spares reports whether a thread can do without the stop, and so without an EINTR: the Java frames of one that waits stand still.
func (s *sampler) spares(t hotspot.Thread) bool {
	return s.Wall && !s.Mixed && (t.State == hotspot.ThreadBlocked || t.State == hotspot.ThreadInNative)
}

func (s *sampler) counts(t hotspot.Thread) bool {
	switch {
	case t.State <= hotspot.ThreadNew+1, !s.Mixed && t.Anchor.SP == 0 && (t.State == hotspot.ThreadBlocked || t.State == hotspot.ThreadInNative):
		// It has no frame to show.
		return false
	case s.Wall:
		return true
	case t.State == hotspot.ThreadBlocked:
		return false
	}
	// The JVM takes a thread that sleeps in a native call to be running.
	status, err := s.threads.Status(t.ID)
	return err == nil && status.State == procfs.Running
}

func (s *sampler) copyStacks(ctx context.Context, vm *hotspot.VM, threads []hotspot.Thread) ([]hotspot.StackCopy, error) {
	copies := make([]hotspot.StackCopy, 0, len(threads))
	var toStop []hotspot.Thread
	for _, t := range threads {
		if s.spares(t) {
			if c, err := vm.CopyStack(vm.Target, t, nil); err == nil && c.Thread.State == t.State {
				copies = append(copies, c)
				continue
			}
		}
		toStop = append(toStop, t)
	}
	failures := slices.Repeat([]error{errNoStop}, len(toStop))
	err := s.threads.Each(ctx, toStop, func(i int, sample ptrace.Sample) error {
		if failures[i] = nil; !s.Wall && sample.Asleep {
			return nil
		}
		var c hotspot.StackCopy
		if c, failures[i] = vm.CopyStack(sample.Memory, toStop[i], sample.Registers); failures[i] == nil {
			copies = append(copies, c)
		}
		return failures[i]
	})
	for i, failure := range failures {
		if failure == nil || err != nil {
			continue
		}
		if errors.Is(failure, target.ErrTimeLimit) {
			failure = fmt.Errorf("the pause reached %w", remedy.PauseLimit)
		}
		if _, gone := s.threads.Status(toStop[i].ID); gone == nil {
			s.lose(failure)
		}
	}
	return copies, err
}

func (s *sampler) decode(vm *hotspot.VM, copies []hotspot.StackCopy) error {
	if len(copies) == 0 {
		return nil
	}
	replay, err := vm.Replay()
	if err != nil {
		return err
	}
	for _, c := range copies {
		frames, err := s.libraries.Mixed(replay.Show(c), replay.Unwinder, c.Thread, c.Registers)
		if errors.Is(err, target.ErrNotFound) {
			return err
		} else if err != nil {
			s.lose(fmt.Errorf("a stack could not be walked: %w", err))
		} else if named := s.libraries.Named(frames, s.Mixed); len(named) > 0 {
			s.result.Stacks.Add(s.nameOf(vm, c.Thread), named, 1)
			s.result.Samples++
		}
	}
	return nil
}

// nameOf gives the name that a thread had when first seen. A collection can get in the way for a sample or two.
func (s *sampler) nameOf(vm *hotspot.VM, t hotspot.Thread) string {
	key := threadKey{t.Address, t.ID}
	if name, known := s.names[key]; known {
		return name
	}
	name, err := attach.ThreadName(vm, t)
	if err != nil {
		return fmt.Sprintf("thread %d", t.ID)
	}
	s.names[key] = name
	return name
}
