package gc

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Referent resolves the references in the frames of a JavaThread or, for 0, of an unmounted virtual thread.
func (src *Source) Referent(thread target.Address) hotspot.Referent {
	c, err := src.collector()
	z, generational := c.(*generationalZGC)
	var stale staleThreads
	if generational && err == nil && thread != 0 {
		stale = z.staleThreads([]heap.RootSet{{Kind: heap.RootThread, Thread: thread}})
	}
	return func(word uint64, onStack bool) heap.Object {
		if err != nil {
			return heap.Failed(err)
		}
		guesses := c.guess(word, nil)
		if len(guesses) == 0 {
			// A null can have a colour.
			if a, err := c.resolve(word); err == nil && a == 0 {
				return heap.Object{}
			}
			return heap.Failed(target.Errorf(target.ErrCorrupt, "a frame's reference, %#x, names no object", word))
		}
		if len(guesses) > 1 && onStack && stale.moved(thread, word) {
			guesses = guesses[1:]
		}
		if guesses = slices.Compact(guesses); len(guesses) == 1 {
			return src.Heap.At(guesses[0])
		}
		// A thread's frames are brought up to date one by one, so the word tells only if a single reading leads to an object.
		guesses = slices.DeleteFunc(guesses, func(a target.Address) bool { return z.isFree(a) || src.Heap.At(a).Err() != nil })
		if len(guesses) != 1 {
			return heap.Failed(hotspot.ErrMoving)
		}
		return src.Heap.At(guesses[0])
	}
}

// callReader is what all questions about frames share, so that each costs only its own thread. It is not safe for concurrent use.
type callReader struct {
	unwinder *hotspot.Unwinder
	locals   *hotspot.LocalReader
	runners  []runner
	// byObject has each runner under its Thread, and under the virtual thread that it carries.
	byObject map[target.Address]runner
	// unsure is set if it is not known what some thread carries.
	unsure error
}

// runner is a thread that has a stack of its own.
type runner struct {
	hotspot.Thread
	registers *target.Registers
	mounted   heap.Object
	err       error
}

func (src *Source) newCallReader() (_ *callReader, err error) {
	c := &callReader{byObject: map[target.Address]runner{}}
	if c.unwinder, err = src.Unwinder(); err != nil {
		return nil, err
	}
	if c.locals, err = c.unwinder.LocalReader(); err != nil {
		return nil, err
	}
	records, err := src.Threads()
	if err != nil {
		return nil, err
	}
	registers, err := src.Registers(records)
	for i, t := range records {
		activity, err := src.Activity(t)
		r := runner{t, registers[i], src.Mounted(activity), err}
		c.runners, c.unsure = append(c.runners, r), cmp.Or(c.unsure, err)
		c.byObject[src.Heap.InHandle(t.Object).Address], c.byObject[r.mounted.Address] = r, r
	}
	delete(c.byObject, 0)
	return c, err
}

// Calls implements heap.Caller.
func (src *Source) Calls(thread heap.Object) ([]heap.Call, error) {
	c, err := src.callReader()
	if err != nil {
		return nil, err
	}
	activations, record, err := src.activations(c, thread)
	calls, referent := make([]heap.Call, len(activations)), src.Referent(record)
	for i, a := range activations {
		calls[i] = heap.Call{Class: a.Method.Class, Method: a.Method.Name, Locals: func() ([]heap.Local, error) { return c.locals.Locals(a, referent) }}
	}
	return calls, err
}

// activations returns the calls of a thread, and the JavaThread that runs it, if any does.
func (src *Source) activations(c *callReader, thread heap.Object) ([]hotspot.Activation, target.Address, error) {
	isVirtual := thread.Class.Extends(heap.VirtualThreadClass)
	if t, runs := c.byObject[thread.Address]; runs {
		top, err := c.unwinder.Top(t.Thread, t.registers)
		if err = cmp.Or(t.err, err); err != nil {
			return nil, 0, err
		}
		calls, carrierFrom, err := src.Walk(c.unwinder, nil, top, t.Stack, t.Stack, t.mounted)
		switch {
		case t.mounted.IsNull(), carrierFrom < 0 && !isVirtual:
			return calls, t.Address, err
		case !isVirtual:
			return calls[carrierFrom:], t.Address, err
		case carrierFrom >= 0:
			return calls[:carrierFrom], t.Address, err
		case err != nil:
			return nil, 0, err
		}
		// It has a carrier, and has not yet entered its continuation.
	} else if !isVirtual {
		return nil, 0, nil
	} else if c.unsure != nil {
		return nil, 0, c.unsure
	}
	calls, err := src.FrozenCalls(c.unwinder, nil, thread)
	return calls, 0, err
}

// RetainFrames reads, so that a capture holds it, what Calls needs for the threads that have a stack of their own, but for very deep ones.
// What is damaged here is just as damaged when Calls comes to it, and is reported then.
func (src *Source) RetainFrames() error {
	const reach = 1 << 20
	c, err := src.callReader()
	if err != nil {
		return err
	}
	var calls []hotspot.Activation
	for _, t := range c.runners {
		if top, err := c.unwinder.Top(t.Thread, t.registers); err == nil {
			calls, _, _ = src.Walk(c.unwinder, calls[:0], top, t.Stack, t.Stack.Intersect(target.Range{Start: top.SP, End: top.SP + reach}), t.mounted)
			c.locals.Retain(calls)
		}
	}
	return nil
}
