package profile

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/ptrace"
	"github.com/jsa-tools/jsa/target"
)

// groupThreads bounds the threads that are asked to stop at once, and so how far their stops can overdraw the pause budget.
const groupThreads = 64

var errNoStop = errors.New("the thread did not stop in time")

// round takes one sample of each thread that counts.
func (s *stopper) round(ctx context.Context) error {
	vm, threads, err := s.view.VM.RunningThreads()
	if heap.IsBadData(err) {
		s.lose(1, fmt.Errorf("the list of threads could not be read: %w", err))
		return nil
	} else if err != nil {
		return err
	}
	s.result.Rounds++
	threads = slices.DeleteFunc(threads, func(t hotspot.Thread) bool {
		if !s.counts(t) {
			return true
		}
		name, _ := s.nameOf(vm, t)
		return !s.picks(name) || !s.Wall && !s.isDue(t)
	})
	if s.stoppable = s.lately(); s.Wall {
		s.stoppable = len(slices.DeleteFunc(slices.Clone(threads), s.spares))
	}
	// The end of the profile may cut a round short, which must favour no thread.
	rand.Shuffle(len(threads), func(i, j int) { threads[i], threads[j] = threads[j], threads[i] })
	for i, group := range slices.Collect(slices.Chunk(threads, groupThreads)) {
		if i > 0 {
			s.rest(ctx, 0)
		}
		if err := errors.Join(s.copyStacks(ctx, vm, group), ctx.Err()); err != nil {
			return err
		}
		// Copies cannot be decoded once the JVM has exited, so the first do not wait.
		if err := s.decoding.run(s.heldBytes > heldBytes || s.result.Samples+s.result.Lost == 0 && len(s.held) > 0); err != nil {
			return err
		}
	}
	return s.decoding.run(false)
}

// spares reports whether a thread can do without the stop, and so without an EINTR: the Java frames of one that waits stand still.
func (s *stopper) spares(t hotspot.Thread) bool {
	return s.Wall && !s.Mixed && (t.State == hotspot.ThreadBlocked || t.State == hotspot.ThreadInNative)
}

func (s *stopper) counts(t hotspot.Thread) bool {
	frameless := t.Anchor.SP == 0 && (t.State == hotspot.ThreadBlocked || t.State == hotspot.ThreadInNative)
	return t.State > hotspot.ThreadNew+1 && (s.Mixed || !frameless) && (s.Wall || t.State != hotspot.ThreadBlocked)
}

func (s *stopper) copyStacks(ctx context.Context, vm *hotspot.VM, threads []hotspot.Thread) error {
	var toStop []hotspot.Thread
	for _, t := range threads {
		if s.spares(t) {
			if c, err := vm.CopyStack(vm.Target, t, nil); err == nil && c.Thread.State == t.State {
				s.hold(vm, heldCopy{StackCopy: c})
				continue
			}
		}
		toStop = append(toStop, t)
	}
	failures, copies := slices.Repeat([]error{errNoStop}, len(toStop)), make([]heldCopy, len(toStop))
	err := s.threads.Each(ctx, toStop, func(i int, sample ptrace.Sample) error {
		if failures[i] = nil; !s.Wall && sample.Asleep {
			return nil
		}
		var c hotspot.StackCopy
		if c, failures[i] = vm.CopyStack(sample.Memory, toStop[i], sample.Registers); failures[i] == nil {
			copies[i] = heldCopy{StackCopy: c, inCall: sample.InCall}
		}
		return failures[i]
	})
	for i, failure := range failures {
		if copies[i].Bytes != nil {
			s.hold(vm, copies[i])
		}
		if failure == nil || err != nil {
			continue
		}
		if errors.Is(failure, target.ErrTimeLimit) {
			failure = fmt.Errorf("the pause reached %w", remedy.PauseLimit)
		}
		if s.threads.Task(toStop[i].ID) != 0 {
			s.lose(1, failure)
		}
	}
	return err
}

// heldCopy waits to be decoded.
type heldCopy struct {
	hotspot.StackCopy
	thread string
	weight int
	inCall bool
}

func (s *stopper) hold(vm *hotspot.VM, c heldCopy) {
	if c.weight = 1; !s.Wall {
		c.weight = s.debts[c.Thread.ID].pay(s.period(), c.inCall)
	}
	c.thread, _ = s.nameOf(vm, c.Thread)
	s.held, s.heldBytes = append(s.held, c), s.heldBytes+len(c.Bytes)
}

func (s *stopper) decodeHeld() error {
	batch := s.held
	s.held, s.heldBytes = nil, 0
	s.decoder.NextBatch()
	for _, c := range batch {
		frames, err := s.decode(c.StackCopy, c.weight)
		if err != nil {
			return err
		}
		if s.take(c.thread, frames, c.weight); s.Wall || len(frames) == 0 {
			continue
		}
		d := s.debts[c.Thread.ID]
		if d.bursts {
			s.rough += c.weight
		}
		if d.bursts && c.inCall {
			d.lastInCall = frames
		} else {
			d.last = frames
		}
	}
	return nil
}
