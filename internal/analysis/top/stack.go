package top

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/native"
	"github.com/jsa-tools/jsa/ptrace"
	"github.com/jsa-tools/jsa/target"
)

const longestNativeCopy = 128 << 10

// Stack is where one thread was.
type Stack struct {
	Thread Thread
	// Frames has the innermost first. Err says why they end early, or why there are none.
	Frames []stackfile.Frame
	Err    error
	// Pause is for how long that thread was stopped. No other was.
	Pause time.Duration
}

// StackOf stops one thread while its stack is copied.
func StackOf(ctx context.Context, jvm *attach.Session, t Thread) Stack {
	before := jvm.Report().Pause
	s := Stack{Thread: t}
	_, s.Err = attach.Peek(jvm, func(v *attach.View) (_ struct{}, err error) {
		s.Frames, err = framesOf(ctx, jvm, v, t.NativeID)
		return struct{}{}, err
	})
	s.Pause = jvm.Report().Pause - before
	return s
}

func framesOf(ctx context.Context, jvm *attach.Session, v *attach.View, id int) ([]stackfile.Frame, error) {
	vm, threads, err := v.VM.RunningThreads()
	if err != nil {
		return nil, err
	}
	thread := hotspot.Thread{ID: id}
	if at := slices.IndexFunc(threads, func(t hotspot.Thread) bool { return t.ID == id }); at >= 0 {
		thread = threads[at]
	}
	c, err := copyStack(ctx, jvm, vm, thread)
	if err != nil {
		return nil, err
	}
	frames, err := native.NewDecoder(vm.Target, vm).Frames(c, len(c.Bytes) == longestNativeCopy, true)
	java := slices.IndexFunc(frames, func(f stackfile.Frame) bool { return f.Kind == stackfile.Java })
	if java < 0 {
		return frames, err
	}
	// The native frames at the top say what a thread is busy with. Those of one that the JVM has parked say nothing.
	if c.Thread.State == hotspot.ThreadBlocked {
		frames, java = frames[java:], 0
	}
	below := slices.DeleteFunc(frames[java:], func(f stackfile.Frame) bool { return f.Kind == stackfile.Native || f.Kind == stackfile.Stub })
	return frames[:java+len(below)], err
}

func copyStack(ctx context.Context, jvm *attach.Session, vm *hotspot.VM, t hotspot.Thread) (c hotspot.StackCopy, _ error) {
	sampler, err := jvm.Sampler()
	if err != nil {
		return c, err
	}
	failure := errors.New("the thread did not stop in time")
	if err := sampler.Each(ctx, []hotspot.Thread{t}, func(_ int, sample ptrace.Sample) error {
		if t.Address != 0 {
			c, failure = vm.CopyStack(sample.Memory, t, sample.Registers)
		} else {
			c, failure = copyNativeStack(sample)
		}
		return failure
	}); err != nil {
		return c, err
	}
	if _, gone := sampler.Status(t.ID); failure != nil && gone != nil {
		return c, fmt.Errorf("thread %d has ended", t.ID)
	}
	return c, failure
}

// copyNativeStack is for a thread whose stack has no known end. It copies as far as the memory goes, within a bound.
func copyNativeStack(sample ptrace.Sample) (hotspot.StackCopy, error) {
	const page, redZone = 4096, 128
	if sample.Registers == nil {
		return hotspot.StackCopy{}, errors.New("the thread is in a system call that a stop could harm")
	}
	c := hotspot.StackCopy{Registers: sample.Registers, Start: (sample.Registers.SP - redZone) &^ (page - 1), Bytes: make([]byte, longestNativeCopy)}
	for at := target.Size(0); at < longestNativeCopy; at += page {
		if err := sample.Memory.Read(c.Bytes[at:at+page], c.Start.Add(at)); err != nil && at == 0 {
			return c, err
		} else if err != nil {
			c.Bytes = c.Bytes[:at]
			break
		}
	}
	return c, nil
}
