package hotspot

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// EntersContinuation reports whether this is the call that lies between a carrier's frames and a virtual thread's.
func (a Activation) EntersContinuation() bool {
	return a.Method.Name == "enterSpecial" && a.Method.Class.Name == heap.ContinuationClass
}

// Carrier returns the frame of Continuation.run above a FrameBarrier. Between the two lie stack
// arguments and the JVM's record of the entry, whose place and size are not exported.
func (u *Unwinder) Carrier(barrier Frame) (Frame, error) {
	const maxWords = 512
	for i := range maxWords {
		r, slot := u.vm.Reader(), wordAt(barrier.SP, i)
		pc := r.PointerAt(slot)
		if !u.Code.Contains(pc) {
			continue
		}
		f := u.frame(r, wordAt(slot, 1), r.PointerAt(wordAt(slot, -1)), pc)
		if r.Err() != nil {
			continue
		}
		calls, err := u.Activations(nil, f)
		if err == nil && len(calls) > 0 && calls[0].Method.Name == "run" && calls[0].Method.Class.Name == heap.ContinuationClass {
			return f, nil
		}
	}
	return Frame{}, target.Errorf(target.ErrCorrupt, "no carrier's frame lies above the continuation at %v", barrier.SP)
}

// Chunk is the frames in a StackChunk object.
type Chunk struct {
	Frames target.Range
	// PC is that of the top frame.
	PC target.Address
	// Narrow is set once the collector has compressed the chunk's references where they lie.
	Narrow bool
}

// WalkChunk appends the calls in a chunk. Its frames are laid out as on a stack, but can be
// moved, so each pointer from one to another is a distance in words.
func (u *Unwinder) WalkChunk(calls []Activation, c Chunk) ([]Activation, error) {
	const linkWords = 2
	r := u.vm.Reader()
	// above is the address just over the frame's return address and saved frame pointer. The
	// frame starts at sp, which is higher if an interpreted callee has extended it.
	for above, sp, pc := c.Frames.Start, c.Frames.Start, c.PC; above < c.Frames.End; pc = r.PointerAt(wordAt(above, -1)) {
		link := wordAt(above, -linkWords)
		fp := r.PointerAt(link)
		if u.interpreter.Contains(pc) {
			fp = wordAt(link, int(r.IntAt(link, 8)))
		}
		f := u.frame(r, sp, fp, pc)
		f.frozen, f.narrow = true, c.Narrow
		next := c.Frames.End
		switch {
		case r.Err() != nil:
		case f.Kind == FrameInterpreted:
			if wordAt(inFrame(r, f.FP, u.slots.locals), 1) < c.Frames.End {
				next, sp = wordAt(f.FP, linkWords), inFrame(r, f.FP, u.slots.callerSP)
			}
		case f.Kind == FrameCompiled, f.Kind == FrameStub:
			if sp = u.end(r, f); sp < wordAt(c.Frames.End, -linkWords) {
				next = sp
			}
		default:
			r.Corruptf("the frame at %v cannot be part of a stack chunk", sp)
		}
		if next <= above {
			r.Corruptf("the frame at %v has no caller above it", above)
		}
		if r.Err() != nil {
			break
		}
		more, err := u.Activations(calls, f)
		if err != nil {
			return calls, err
		}
		if calls, above = more, next; above == c.Frames.End {
			break
		}
	}
	return calls, r.Err()
}
