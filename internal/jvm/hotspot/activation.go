package hotspot

import (
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Activation is one call of a method, as a stack trace shows it.
type Activation struct {
	Method *Method
	BCI    int
	// Compiled is set for compiled code, and Inlined if that is part of the caller's frame.
	Compiled, Inlined bool
	// Monitors is what the method has locked or is locking, the latest first.
	Monitors []FrameMonitor
	// Receiver is the object on which Object.wait was called, if that frame is interpreted.
	Receiver FrameMonitor

	// place is nil unless the unwinder has a LocalReader.
	place *callPlace
}

// FrameMonitor is an object in a frame's list of monitors.
type FrameMonitor struct {
	// Word is the reference as a stack holds it, at full width, or 0 where it is not known.
	Word uint64
	// Eliminated is set where the compiler has shown the locking to be needless.
	Eliminated bool
}

// Activations appends the calls that a physical frame stands for, innermost first. It fails on a
// frame that is not what it claims to be, so a walk that gets through has been checked.
func (u *Unwinder) Activations(calls []Activation, f Frame) ([]Activation, error) {
	r := u.vm.Reader()
	switch f.Kind {
	case FrameInterpreted:
		call := u.interpreted(r, f)
		if last := len(calls) - 1; call.place != nil && last >= 0 {
			calls[last].place.caller = new(call)
		}
		return append(calls, call), r.Err()
	case FrameStub:
		if u.keepPlaces {
			u.lastStub = new(f)
		}
	case FrameCompiled:
		scopes, exact, err := u.scopesAt(f)
		if err == nil && !exact && !f.Interrupted {
			r.Corruptf("%v is not a place that compiled code returns to", f.PC)
		}
		r.Fail(err)
		for i, s := range scopes {
			call := Activation{Method: s.method, BCI: s.bci, Compiled: true, Inlined: i < len(scopes)-1, place: u.placeOf(f, s, exact)}
			// Between two entries of the debug tables, the places that they give do not hold.
			for _, place := range slices.Backward(s.monitors) {
				if exact {
					call.Monitors = append(call.Monitors, u.monitorAt(r, f, place))
				}
			}
			calls = append(calls, call)
		}
	}
	return calls, r.Err()
}

func (u *Unwinder) interpreted(r *vmstructs.Reader, f Frame) Activation {
	method, err := u.vm.MethodAt(f.Method)
	if r.Fail(err); err != nil {
		return Activation{}
	}
	call := Activation{Method: method, place: u.placeOf(f, scope{}, true)}
	// The interpreter saves its place in the frame only when it calls out.
	bytecode := f.bytecode
	if !method.Bytecode.Contains(bytecode) {
		bytecode = r.PointerAt(wordAt(f.FP, u.slots.bytecode))
	}
	if method.Bytecode.Contains(bytecode) {
		call.BCI = int(bytecode.Sub(method.Bytecode.Start))
	} else if index := target.Size(bytecode); index < method.Bytecode.Size() && !f.Interrupted && u.vm.Version.Feature < sinceFixedBytecodePointer {
		call.BCI = int(index)
	} else if method.Access&heap.AccessNative == 0 {
		r.Corruptf("the interpreted frame at %v is not in its method", f.FP)
	}
	if top, end := inFrame(r, f.FP, u.slots.monitors), wordAt(f.FP, u.slots.monitors); top != end {
		// Each is a lock word and the object, which is null once it is unlocked.
		for i, word := range between(r, top, end) {
			if i%2 == 1 && word != 0 {
				call.Monitors = append(call.Monitors, FrameMonitor{Word: u.fullWidth(f, word)})
			}
		}
	}
	if method.Class.Super == nil && strings.HasPrefix(method.Name, "wait") {
		call.Receiver.Word = u.fullWidth(f, r.UintAt(inFrame(r, f.FP, u.slots.locals), 8))
	}
	return call
}

// fullWidth decodes a slot that holds a full-width reference on a stack.
func (u *Unwinder) fullWidth(f Frame, word uint64) uint64 {
	if f.narrow {
		return uint64(u.vm.Format.Oops.Decode(heap.Narrow(word)))
	}
	return word
}

func (u *Unwinder) monitorAt(r *vmstructs.Reader, f Frame, place monitorPlace) FrameMonitor {
	m := FrameMonitor{Eliminated: place.eliminated}
	switch {
	case place.lost:
	case place.constant != 0:
		m.Word = r.UintAt(place.constant, 8)
	case place.inFP && place.narrow:
		m.Word = uint64(u.vm.Format.Oops.Decode(heap.Narrow(f.FP)))
	case place.inFP:
		m.Word = u.fullWidth(f, uint64(f.FP))
	case place.narrow:
		m.Word = uint64(u.vm.Format.Oops.Decode(heap.Narrow(r.UintAt(f.SP.Add(place.offset), 4))))
	default:
		m.Word = u.fullWidth(f, r.UintAt(f.SP.Add(place.offset), 8))
	}
	return m
}

// Walk appends the calls from a frame down to the end of the stack, or to a FrameBarrier.
// It returns the frame at which it stopped; after an error, the last good one.
func (u *Unwinder) Walk(calls []Activation, f Frame, stack target.Range) (_ []Activation, _ Frame, err error) {
	for err == nil && f.Kind != FrameEnd && f.Kind != FrameBarrier {
		calls, f, err = u.step(calls, f, stack)
	}
	return calls, f, err
}

// step appends the calls of one frame and returns its caller or, after an error, the frame itself.
func (u *Unwinder) step(calls []Activation, f Frame, stack target.Range) ([]Activation, Frame, error) {
	if !stack.Contains(f.SP) {
		return calls, f, target.Errorf(target.ErrCorrupt, "the frame at %v lies outside its stack", f.SP)
	}
	more, err := u.Activations(calls, f)
	if err != nil {
		return calls, f, err
	}
	caller, err := u.Caller(f)
	if err != nil {
		return more, f, err
	}
	return more, caller, nil
}
