package native

import (
	"cmp"
	"errors"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Mixed returns the native and Java frames of a Java thread, innermost first; after an error, those
// found so far. mem must show the stack as java sees it. Without registers it starts at the last Java
// frame. The frames that a virtual thread keeps in the heap are left out, and the stub Frozen stands for them.
func (l *Libraries) Mixed(mem target.Memory, java *hotspot.Unwinder, t hotspot.Thread, regs *target.Registers) ([]Frame, error) {
	frames, t, regs := l.AboveJava(mem, java, t, regs)
	f, err := java.Top(t, regs)
	unproved := errors.Is(err, heap.ErrUnsettled) && f.Kind != hotspot.FrameEnd
	if regs != nil && f.Interrupted {
		if stub := java.StubAt(regs.PC); stub != "" {
			frames = append(frames, Frame{PC: regs.PC, Stub: stub, Interrupted: true})
		}
	}
	if unproved {
		frames, err = append(frames, Frame{Stub: betweenFrames, Interrupted: true, Uncertain: true}), nil
	}
	for err == nil && f.Kind != hotspot.FrameEnd {
		if !t.Stack.Contains(f.SP) {
			return frames, target.Errorf(target.ErrCorrupt, "the frame at %v lies outside its stack", f.SP)
		}
		switch f.Kind {
		case hotspot.FrameBarrier:
			frames = append(frames, Frame{PC: f.PC, Stub: Frozen})
			f, err = java.Carrier(f)
			continue
		case hotspot.FrameStub:
			frames = append(frames, Frame{PC: f.PC, Stub: java.StubAt(f.PC)})
		case hotspot.FrameEntry:
			frames = append(frames, Frame{PC: f.PC, Stub: cmp.Or(f.Blob.Name, "call_stub")})
			if r := vmstructs.NewReader(mem, wordSize); r.PointerAt(f.FP+wordSize) != 0 {
				frames, _ = l.unwind(frames, mem, l.machine.linked(r, f.FP), false, java.Code.Contains)
			}
		default:
			calls, err := java.Activations(nil, f)
			if err != nil {
				return frames, err
			}
			for i := range calls {
				frames = append(frames, Frame{PC: f.PC, Java: &calls[i], Interrupted: f.Interrupted, Uncertain: f.Interrupted && i == 0})
			}
		}
		f, err = java.Caller(f)
	}
	return frames, err
}

// AboveJava returns the native frames at the top of a Java thread's stack, and the thread and its
// registers as its Java frames left them.
func (l *Libraries) AboveJava(mem target.Memory, java *hotspot.Unwinder, t hotspot.Thread, regs *target.Registers) ([]Frame, hotspot.Thread, *target.Registers) {
	if regs == nil {
		return nil, t, nil
	}
	frames, inJava := l.Unwind(nil, mem, regs, java.Code.Contains)
	if inJava == nil {
		return frames, t, regs
	}
	// The handler of a crash changes the thread's state.
	if t.Anchor.SP == 0 && slices.ContainsFunc(frames, func(f Frame) bool { return f.Signal != nil }) {
		t.State = hotspot.ThreadInJava
	}
	return frames, t, inJava
}

// Leave is Unwind for a hotspot.NativeUnwinder.
func (l *Libraries) Leave(mem target.Memory, regs *target.Registers, generated func(target.Address) bool) (*target.Registers, bool) {
	frames, in := l.Unwind(nil, mem, regs, generated)
	return in, l.haveTables(frames)
}

// Prepare completes a hotspot.NativeUnwinder. Load has left it nothing to do.
func (*Libraries) Prepare() {}

func (l *Libraries) haveTables(frames []Frame) bool {
	return !slices.ContainsFunc(frames, func(f Frame) bool { return f.Signal == nil && l.rowAt(f.instruction()) == nil })
}

// betweenFrames is the Stub above the frames that were found of a thread that was stopped between frames. Calls may be missing there.
const betweenFrames = "[between frames]"

// Frozen is the Stub in place of a virtual thread's frames that lie in the heap.
const Frozen = "[frames in the heap]"

// EndsVirtual reports whether the frame lies between those of a virtual thread and its carrier's.
func (f Frame) EndsVirtual() bool {
	return f.Stub == Frozen || f.Java != nil && f.Java.EntersContinuation()
}
