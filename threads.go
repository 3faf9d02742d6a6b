package jsa

import (
	"context"
	"slices"

	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/target"
)

// Thread is a Java thread. A heap dump has its stack, and nothing about its locks.
type Thread struct {
	// Object is the java.lang.Thread.
	Object Object
	// ID is what Thread.getId() gives.
	ID   int64
	Name string
	// State is a constant of java.lang.Thread.State.
	State           string
	Daemon, Virtual bool
	// Frames has the latest call first.
	Frames []Frame
	// Holds is the monitors that its frames have locked, but for one that it has given up by calling wait.
	Holds []Object
	// Awaits is the lock that the thread is blocked, waiting or parked on, or null. OwnerID is the thread that is known to hold that, or 0.
	Awaits  Object
	OwnerID int64
	// Deadlocked is set if the thread is part of a cycle of threads that wait for one another.
	Deadlocked bool
}

// Frame is one call.
type Frame struct {
	Class, Method, File string
	// Line is -2 in a native method and -1 where it is not known, as in StackTraceElement.
	Line int
}

// ThreadOptions says which threads to list. The zero value lists the platform threads.
type ThreadOptions struct {
	// Virtual adds all virtual threads.
	Virtual bool
}

// Threads lists the threads with their stacks and locks, as `jsa stack` does.
func (s *Session) Threads(ctx context.Context, options ThreadOptions) (threads []Thread, _ error) {
	dump, err := ask(ctx, s, func(ctx context.Context) (stack.Dump, error) {
		return stack.Take(ctx, s.inner, stack.Query{Virtual: options.Virtual})
	})
	deadlocked := map[*stack.Thread]bool{}
	for _, t := range slices.Concat(dump.Deadlocks...) {
		deadlocked[t] = true
	}
	for _, t := range dump.Threads {
		threads = append(threads, s.threadOf(t, deadlocked[t]))
	}
	return threads, err
}

func (s *Session) threadOf(t *stack.Thread, deadlocked bool) Thread {
	thread := Thread{Object: s.view.at(t.Object), ID: t.ID, Name: t.Name, State: t.State, Daemon: t.Daemon, Virtual: t.Virtual, Deadlocked: deadlocked}
	// A lock that the compiler did away with has no address.
	listed := map[target.Address]bool{0: true}
	if w := t.Awaits; w != nil {
		thread.Awaits, thread.OwnerID = s.view.at(w.Address), w.OwnerID
		listed[w.Address] = listed[w.Address] || w.Kind == stack.OnMonitor || w.Kind == stack.InWait
	}
	for _, f := range t.Frames {
		thread.Frames = append(thread.Frames, Frame{f.Class, f.Method, f.File, f.Line})
		for _, m := range f.Monitors {
			if m.State == stack.Locked && !listed[m.Address] {
				thread.Holds, listed[m.Address] = append(thread.Holds, s.view.at(m.Address)), true
			}
		}
	}
	return thread
}
