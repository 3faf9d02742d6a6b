package gc

import (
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

// Calls implements heap.Caller.
func (src *Source) Calls(thread heap.Object) ([]heap.Call, error) {
	u, locals, err := src.localReader()
	if err != nil {
		return nil, err
	}
	activations, record, err := src.activations(u, thread)
	calls, referent := make([]heap.Call, len(activations)), src.Referent(record)
	for i, a := range activations {
		calls[i] = heap.Call{Class: a.Method.Class, Method: a.Method.Name, Locals: func() ([]heap.Local, error) { return locals.Locals(a, referent) }}
	}
	return calls, err
}

// activations returns the calls of a thread, and the JavaThread that runs it, if any does.
func (src *Source) activations(u *hotspot.Unwinder, thread heap.Object) ([]hotspot.Activation, target.Address, error) {
	records, err := src.Threads()
	if err != nil {
		return nil, 0, err
	}
	registers, err := src.Registers(records)
	if err != nil {
		return nil, 0, err
	}
	isVirtual := thread.Class.Extends(heap.VirtualThreadClass)
	for i, t := range records {
		if !isVirtual && src.Heap.InHandle(t.Object).Address != thread.Address {
			continue
		}
		activity, err := src.Activity(t)
		if err != nil {
			return nil, 0, err
		}
		mounted := src.Mounted(activity)
		if isVirtual && mounted.Address != thread.Address {
			continue
		}
		top, err := u.Top(t, registers[i])
		if err != nil {
			return nil, 0, err
		}
		calls, carrierFrom, err := src.Walk(u, nil, top, t.Stack, t.Stack, mounted)
		switch {
		case carrierFrom < 0 && isVirtual:
			// It has a carrier, and has not yet entered its continuation.
			continue
		case isVirtual:
			calls = calls[:carrierFrom]
		case carrierFrom >= 0 && !mounted.IsNull():
			calls = calls[carrierFrom:]
		}
		return calls, t.Address, err
	}
	if !isVirtual {
		return nil, 0, nil
	}
	calls, err := src.FrozenCalls(u, nil, thread)
	return calls, 0, err
}

// RetainFrames reads, so that a capture holds it, what Calls needs for the threads that have a stack of their own, but for very deep ones.
// What is damaged here is just as damaged when Calls comes to it, and is reported then.
func (src *Source) RetainFrames() error {
	const reach = 1 << 20
	u, locals, err := src.localReader()
	if err != nil {
		return err
	}
	records, err := src.Threads()
	if err != nil {
		return err
	}
	registers, err := src.Registers(records)
	if err != nil {
		return err
	}
	var calls []hotspot.Activation
	for i, t := range records {
		activity, _ := src.Activity(t)
		if top, err := u.Top(t, registers[i]); err == nil {
			calls, _, _ = src.Walk(u, calls[:0], top, t.Stack, t.Stack.Intersect(target.Range{Start: top.SP, End: top.SP + reach}), src.Mounted(activity))
			locals.Retain(calls)
		}
	}
	return nil
}

func (src *Source) localReader() (*hotspot.Unwinder, *hotspot.LocalReader, error) {
	u, err := src.Unwinder()
	if err != nil {
		return nil, nil, err
	}
	locals, err := u.LocalReader()
	return u, locals, err
}
