package native

import (
	"github.com/jsa-tools/jsa/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Mixed returns the native and Java frames of a Java thread, innermost first; after an error, those
// found so far. mem must show the stack as java sees it. Without registers it starts at the last Java
// frame. A stack that goes on in a virtual thread's chunks ends with the stub that leads there.
func (l *Libraries) Mixed(mem target.Memory, java *hotspot.Unwinder, t hotspot.Thread, regs *target.Registers) ([]Frame, error) {
	var frames []Frame
	if regs != nil {
		var inJava *target.Registers
		if frames, inJava = l.Unwind(nil, mem, regs, java.Code.Contains); inJava != nil {
			regs = inJava
			// The handler of a crash changes the thread's state.
			if last := len(frames) - 1; last >= 0 && frames[last].Signal != nil && t.Anchor.SP == 0 {
				t.State = hotspot.ThreadInJava
			}
		}
	}
	f, err := java.Top(t, regs)
	for ; err == nil && f.Kind != hotspot.FrameEnd; f, err = java.Caller(f) {
		if !t.Stack.Contains(f.SP) {
			return frames, target.Errorf(vmstructs.ErrCorrupt, "the frame at %v lies outside its stack", f.SP)
		}
		switch f.Kind {
		case hotspot.FrameBarrier:
			return append(frames, Frame{PC: f.PC, Stub: f.Blob.Name}), nil
		case hotspot.FrameStub:
			frames = append(frames, Frame{PC: f.PC, Stub: f.Blob.Name})
		case hotspot.FrameEntry:
			frames = append(frames, Frame{PC: f.PC, Stub: "call_stub"})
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
	}
	return frames, err
}
