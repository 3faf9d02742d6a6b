//go:build !filesonly

package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/ptrace"
	"github.com/jsa-tools/jsa/target"
)

// live is a JVM that runs.
type live struct {
	process *ptrace.Process
	// heapFile is ZGC's heap, if it could be opened.
	heapFile *ptrace.SharedFile
}

// OpenPID opens a running JVM, without stopping it.
func OpenPID(pid procfs.PID, options Options) (*Session, error) {
	process, err := ptrace.Open(pid)
	if err != nil {
		return nil, err
	}
	vm, err := openVM(process)
	if err == nil && process.Arch() == target.I386 && !options.Allow32Bit {
		err = target.Errorf(target.ErrUnsupported, "this is a 32-bit JVM, %w: jsa decodes the objects and stacks of 64-bit JVMs alone", remedy.Only32Bit)
	}
	if err != nil {
		_ = process.Close()
		return nil, fmt.Errorf("process %d: %w", pid, err)
	}
	process.SetGuard(options.Guard)
	options.MaxPause = cmp.Or(options.MaxPause, DefaultMaxPause)
	s := &Session{options: options, live: live{process: process}, vm: vm, report: Report{Complete: true}}
	if vm.BoolFlag("UseZGC") {
		s.heapFile, _ = process.OpenShared("java_heap")
	}
	s.vouch()
	return s, nil
}

// stopAndRun is attempts for a JVM that runs.
func (s *Session) stopAndRun(ctx context.Context, watch gcWatch, need Need, size target.Size, prepare func(used target.Size) error, run job) error {
	plan := newRetryPlan(s.pauseLeft())
	if need == Stacks {
		plan.giveUpAt = time.Now().Add(briefPatience)
	}
	var used target.Size
	if need == WholeHeap {
		var least time.Duration
		used, least = s.timeToRead(size)
		if err := plan.expect(used, least); err != nil {
			return err
		}
	}
	care := s.newCare()
	for {
		if prepare != nil {
			if err := prepare(used); err != nil {
				return err
			}
		}
		care.study()
		// A JVM that is suspended will look the same at every stop.
		last := plan.isLast() || s.Suspended()
		if need != Metadata && !last {
			if err := watch.awaitGap(ctx, plan.giveUpAt); err != nil {
				return err
			}
			last = plan.isLast()
		}
		before := s.process.Paused()
		care.LastTry = last
		err := s.attempt(ctx, plan.left, watch, need, care, run)
		care.reportCuts()
		if errors.Is(err, ptrace.ErrWoke) {
			err = errWoke
		}
		rest, again := plan.record(err, s.process.Paused()-before)
		switch {
		case errors.Is(err, target.ErrTimeLimit) && ctx.Err() == nil:
			return target.Errorf(target.ErrTimeLimit, "the JVM was released at the pause limit of %v, before the work was done: %w", s.options.MaxPause, remedy.LongerPause)
		case errors.Is(err, heap.ErrUnsettled) && plan.left <= 0:
			return target.Errorf(target.ErrTimeLimit, "%w, and the pause limit of %v leaves no time for another stop: %w", err, s.options.MaxPause, remedy.LongerPause)
		case !again || last:
			return err
		}
		if err := sleep(ctx, rest); err != nil {
			return err
		}
	}
}

var errWoke = target.Errorf(heap.ErrUnsettled, "a thread kept running, because a stop would have harmed its system call")

func (s *Session) attempt(ctx context.Context, limit time.Duration, watch gcWatch, need Need, care *care, run job) error {
	stop, err := s.process.Stop(ctx, limit, &care.Care)
	if err == nil || errors.Is(err, ptrace.ErrWoke) {
		s.report.Stops++
	}
	if err != nil {
		return err
	}
	defer stop.Release()
	return s.runJob(stop, watch, need, care.LastTry, func(v *View) error {
		release := sync.OnceValue(func() error {
			loose := stop.Loose()
			if len(loose) > 0 && !v.LastTry {
				return errWoke
			} else if len(loose) > 0 {
				v.Incomplete(s.nameThreads(loose) + " ran on while the JVM was read, because a stop would have harmed a system call: " +
					"frames and objects that changed meanwhile may be wrong or missing")
			}
			return nil
		})
		err := run(v, release)
		return cmp.Or(stop.CutShort(), release(), err)
	})
}

// Suspended reports whether the JVM is a process that a signal has stopped.
func (s *Session) Suspended() bool {
	if !s.IsLive() {
		return false
	}
	status, err := procfs.Status(s.process.PID())
	return err == nil && status.State == 'T'
}

// Frozen reports whether the JVM is a process that its cgroup's freezer holds.
func (s *Session) Frozen() bool { return s.IsLive() && procfs.Frozen(s.process.PID()) }

// awaitGap returns as soon as no collection is under way, or at the deadline.
func (w gcWatch) awaitGap(ctx context.Context, deadline time.Time) error {
	const poll = 50 * time.Microsecond
	for {
		collecting, err := w.collecting()
		if err != nil || !collecting || time.Now().After(deadline) {
			return err
		}
		if err := sleep(ctx, poll); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return target.Errorf(target.ErrTimeLimit, "gave up waiting for the JVM: %w", context.Cause(ctx))
	}
}
