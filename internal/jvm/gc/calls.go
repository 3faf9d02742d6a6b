package gc

import (
	"cmp"
	"errors"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Mounted returns the virtual thread that a thread carries, or null.
func (src *Source) Mounted(activity hotspot.Activity) heap.Object {
	if current := src.Heap.InHandle(activity.Current); current.Class.Extends(heap.VirtualThreadClass) {
		return current
	}
	return heap.Object{}
}

// Walk appends the calls from a top frame on, as far as they lie in reach, which is part of the stack. Those before
// carrierFrom belong to the mounted virtual thread. It is negative if there is no continuation.
func (src *Source) Walk(u *hotspot.Unwinder, calls []hotspot.Activation, top hotspot.Frame, stack, reach target.Range, virtual heap.Object) (_ []hotspot.Activation, carrierFrom int, _ error) {
	carrierFrom = -1
	var frozenErr error
	calls, last, err := u.Walk(calls, top, reach)
	for err == nil && last.Kind == hotspot.FrameBarrier {
		if carrierFrom < 0 && !virtual.IsNull() {
			calls, frozenErr = src.FrozenCalls(u, calls, virtual)
		} else {
			// For a moment a mounted virtual thread can run as its carrier, and another stop finds it as itself.
			frozenErr = target.Errorf(heap.ErrUnsettled, "the frames that a continuation keeps in the heap are missing")
		}
		carrierFrom = len(calls)
		if last, err = u.Carrier(last); err == nil {
			calls, last, err = u.Walk(calls, last, stack)
		}
	}
	for i := len(calls) - 1; i >= 0; i-- {
		if calls[i].EntersContinuation() {
			calls, carrierFrom = slices.Delete(calls, i, i+1), i
			break
		}
	}
	if carrierFrom == 0 && !virtual.IsNull() {
		// The thread is being put on its carrier or taken off, and all its frames are in the heap.
		var frozen []hotspot.Activation
		frozen, frozenErr = src.FrozenCalls(u, nil, virtual)
		calls, carrierFrom = slices.Insert(calls, 0, frozen...), len(frozen)
	}
	return calls, carrierFrom, errors.Join(err, frozenErr)
}

// FrozenCalls appends the calls in a virtual thread's stack chunks.
func (src *Source) FrozenCalls(u *hotspot.Unwinder, calls []hotspot.Activation, thread heap.Object) ([]hotspot.Activation, error) {
	seen := map[target.Address]bool{}
	for o := thread.Ref("cont").As(heap.ContinuationClass).Ref("tail"); !o.IsNull(); o = o.Ref("parent") {
		chunk, err := src.chunkOf(o)
		if err == nil && seen[o.Address] {
			err = target.Errorf(target.ErrCorrupt, "the stack chunk at %v is its own parent", o.Address)
		}
		if seen[o.Address] = true; err == nil {
			calls, err = u.WalkChunk(calls, chunk)
		}
		if err != nil {
			return calls, err
		}
	}
	return calls, nil
}

func (src *Source) chunkOf(o heap.Object) (hotspot.Chunk, error) {
	// The collector gives a chunk a bitmap when it compresses the references in it.
	const hasBitmap = 1 << 4
	var err error
	field := func(name string) int64 {
		n, fieldErr := o.Int(name)
		err = cmp.Or(err, fieldErr)
		return n
	}
	size, top, pc, flags := field("size"), field("sp"), field("pc"), field("flags")
	var bottom int64
	if o.Has("bottom") {
		bottom = field("bottom")
	} else {
		bottom = size - field("argsize")
	}
	if err != nil {
		return hotspot.Chunk{}, err
	}
	if top < 0 || bottom < 0 || bottom > size || o.Class.Name != heap.ChunkClass {
		return hotspot.Chunk{}, target.Errorf(target.ErrCorrupt, "the stack chunk at %v has impossible bounds", o.Address)
	}
	word := func(n int64) target.Address { return o.Address.Add(o.Class.InstanceSize + target.Size(n)*wordSize) }
	return hotspot.Chunk{
		Frames: target.Range{Start: word(top), End: word(bottom)}, PC: target.Address(pc),
		Narrow: flags&hasBitmap != 0 && src.Format.Oops.Enabled,
	}, nil
}
