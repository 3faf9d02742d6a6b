package hotspot

import (
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// FrameKind says what code a physical frame belongs to.
type FrameKind int

// The kinds of frames between a thread's last Java frame and its first.
const (
	// FrameEnd is no frame: the Java stack has ended.
	FrameEnd FrameKind = iota
	FrameInterpreted
	// FrameCompiled is a compiled method, with those inlined into it, or the wrapper of a native method.
	FrameCompiled
	// FrameStub is the JVM's generated code between a method and its runtime.
	FrameStub
	// FrameEntry is where native code has called Java: through the JVM, or as a foreign function's upcall.
	FrameEntry
	// FrameBarrier is where the frames of a mounted virtual thread go on in the heap.
	FrameBarrier
)

// Frame is a physical frame on a thread's stack.
type Frame struct {
	Kind FrameKind
	// SP is the frame's own stack pointer, as it was before a callee or an adapter moved it.
	// FP is only a register's value unless the frame is interpreted or an entry.
	SP, FP, PC target.Address
	// Method is the address of the Method of an interpreted or compiled frame.
	Method target.Address
	// Blob holds the code of a compiled, stub or upcall frame.
	Blob Blob
	// Interrupted is set for a frame that was stopped anywhere, not in a call.
	Interrupted bool

	// bytecode is the interpreter's register, in an interrupted frame.
	bytecode target.Address
	// frozen is set in a stack chunk, and narrow if its references have been compressed.
	frozen, narrow bool
}

// interpreterSlots gives the places in an interpreted frame, in words from its frame pointer.
// HotSpot exports only the first two.
type interpreterSlots struct{ callerSP, lastSP, method, locals, bytecode, monitors int }

func (vm *VM) interpreterSlots() interpreterSlots {
	slots := interpreterSlots{callerSP: -1, lastSP: -2, method: -3, locals: -6}
	if vm.Version.Feature >= sinceMirrorInFrame {
		slots.locals--
		if vm.Target.Arch() == target.ARM64 {
			// A word of padding keeps the stack aligned.
			slots.locals--
		}
	}
	slots.bytecode, slots.monitors = slots.locals-1, slots.locals-2
	return slots
}

type frameEntries struct {
	Interpreter     vmstructs.Static   `vm:"AbstractInterpreter::_code" kind:"pointer"`
	Buffer          vmstructs.Field    `vm:"StubQueue::_stub_buffer" kind:"pointer"`
	BufferSize      vmstructs.Field    `vm:"StubQueue::_buffer_limit" kind:"integer"`
	CallStubReturn  vmstructs.Static   `vm:"StubRoutines::_call_stub_return_address" kind:"pointer"`
	CallWrapperSlot vmstructs.Constant `vm:"frame::entry_frame_call_wrapper_offset,optional"`
	WrapperAnchor   vmstructs.Field    `vm:"JavaCallWrapper::_anchor" kind:"struct"`
	FrameWords      vmstructs.Field    `vm:"CodeBlob::_frame_size" kind:"integer"`
	FrameComplete   vmstructs.Field    `vm:"CodeBlob::_frame_complete_offset" kind:"integer"`
	// Places in a blob are addresses from JDK 9 to 22, and offsets before and after.
	CodeBegin   vmstructs.Field `vm:"CodeBlob::_code_begin|CodeBlob::_code_offset" kind:"pointer|integer"`
	Deoptimized vmstructs.Field `vm:"nmethod::_deopt_handler_begin|nmethod::_deoptimize_offset|nmethod::_deopt_handler_offset|nmethod::_deopt_handler_entry_offset" kind:"pointer|integer"`
	DeoptHandle vmstructs.Field `vm:"nmethod::_deopt_mh_handler_begin|nmethod::_deoptimize_mh_offset|nmethod::_deopt_mh_handler_offset,optional" kind:"pointer|integer"`
	OriginalPC  vmstructs.Field `vm:"nmethod::_orig_pc_offset" kind:"integer"`
	Method      vmstructs.Field `vm:"nmethod::_method" kind:"pointer"`
	EntryBCI    vmstructs.Field `vm:"nmethod::_entry_bci" kind:"integer"`
	LoopEntry   vmstructs.Field `vm:"nmethod::_osr_entry_point" kind:"pointer"`
	BlobHeader  target.Size     `vm:"CodeBlob"`
	Repair      repairEntries
}

// arm64CallWrapperSlot is in words from an entry frame's frame pointer. Only x86 exports its own.
const arm64CallWrapperSlot = -8

// Unwinder steps from a Java frame to its caller. It is not safe for concurrent use.
type Unwinder struct {
	Code *CodeCache

	vm             *VM
	e              frameEntries
	thread         *threadEntries
	slots          interpreterSlots
	interpreter    target.Range
	callStubReturn target.Address
	blobs          map[target.Address]Blob
	scopes         map[target.Address][]scope
	scratch        []Activation
	// keepPlaces is set for a LocalReader, and lastStub is then the latest stub that a walk has passed.
	keepPlaces bool
	lastStub   *Frame
	// copied is set for the copy of a stack, whose JavaThread may have been freed since. Its Address is 0 if that is not known.
	copied *Thread
}

// Unwinder reads what is needed to walk stacks.
func (vm *VM) Unwinder() (*Unwinder, error) {
	r := vm.Reader()
	u := &Unwinder{vm: vm, e: bind[frameEntries](vm, r), slots: vm.interpreterSlots(), blobs: map[target.Address]Blob{}, scopes: map[target.Address][]scope{}}
	var err error
	u.Code, err = vm.CodeCache()
	r.Fail(err)
	u.thread = vm.thread(r)
	queue := r.StaticPointer(u.e.Interpreter)
	u.interpreter.Start = r.Pointer(queue, u.e.Buffer)
	u.interpreter.End = u.interpreter.Start.Add(target.Size(r.Uint(queue, u.e.BufferSize)))
	u.callStubReturn = r.StaticPointer(u.e.CallStubReturn)
	if !u.e.CallWrapperSlot.Exists() {
		u.e.CallWrapperSlot.Value = arm64CallWrapperSlot
	}
	return u, r.Err()
}

// wordAt returns the address that lies a number of words, often negative, from another.
func wordAt(a target.Address, words int) target.Address { return a + target.Address(8*words) }

// inFrame reads an interpreted frame's pointer into its own stack. Later releases store
// these as a distance in words from the frame pointer, which no address is as small as.
func inFrame(r *vmstructs.Reader, fp target.Address, slot int) target.Address {
	const maxDistance = 1 << 20
	value := r.IntAt(wordAt(fp, slot), 8)
	if value != 0 && -maxDistance < value && value < maxDistance {
		return wordAt(fp, int(value))
	}
	return target.Address(value)
}

// inBlob reads a member that locates something in a blob, be it an address or an offset.
func inBlob(r *vmstructs.Reader, blob Blob, f vmstructs.Field) target.Address {
	if f.Width == 8 {
		return r.Pointer(blob.Address, f)
	}
	return blob.Address + target.Address(r.Int(blob.Address, f))
}

// Anchored returns the frame at which a thread left Java code.
func (u *Unwinder) Anchored(anchor Anchor) (Frame, error) {
	if anchor.SP == 0 {
		return Frame{}, nil
	}
	r := u.vm.Reader()
	if anchor.PC == 0 {
		anchor.PC = r.PointerAt(wordAt(anchor.SP, -1))
	}
	return u.frame(r, anchor.SP, anchor.FP, anchor.PC), r.Err()
}

func (u *Unwinder) frame(r *vmstructs.Reader, sp, fp, pc target.Address) Frame {
	pc = u.unsigned(pc)
	f := Frame{SP: sp, FP: fp, PC: pc}
	switch {
	case pc == u.callStubReturn:
		f.Kind = FrameEntry
	case u.interpreter.Contains(pc):
		f.Kind, f.Method = FrameInterpreted, r.PointerAt(wordAt(fp, u.slots.method))
	default:
		if f.Kind, f.Blob = FrameStub, u.blobAt(r, pc); !f.Blob.IsMethod() {
			if f.Blob.thaws() {
				f.Kind = FrameBarrier
			} else if f.Blob.isUpcall() {
				f.Kind = FrameEntry
			}
			break
		}
		f.Kind, f.Method = FrameCompiled, r.Pointer(f.Blob.Address, u.e.Method)
		// A frame that waits to be deoptimized returns to a handler, and keeps its real address in a slot.
		if pc == inBlob(r, f.Blob, u.e.Deoptimized) || u.e.DeoptHandle.Exists() && pc == inBlob(r, f.Blob, u.e.DeoptHandle) {
			f.PC = u.unsigned(r.PointerAt(sp + target.Address(r.Int(f.Blob.Address, u.e.OriginalPC))))
		}
	}
	return f
}

// unsigned removes the signature that arm64's pointer authentication puts above a return address.
func (u *Unwinder) unsigned(pc target.Address) target.Address {
	const addressMask = 1<<48 - 1
	if u.vm.Target.Arch() == target.ARM64 {
		return pc & addressMask
	}
	return pc
}

func (u *Unwinder) blobAt(r *vmstructs.Reader, pc target.Address) Blob {
	blob, known := u.blobs[pc]
	if !known {
		var err error
		if blob, err = u.Code.BlobAt(pc); err != nil {
			r.Corruptf("a Java frame returns to %v, which is not in generated code", pc)
			return Blob{}
		}
		u.blobs[pc] = blob
	}
	return blob
}

// Caller returns the frame that called f. Above an entry frame it skips the native code,
// to the Java frame that called that. Each frame lies above the one before, so a walk ends.
func (u *Unwinder) Caller(f Frame) (caller Frame, err error) {
	r := u.vm.Reader()
	switch f.Kind {
	case FrameEnd:
		return Frame{}, nil
	case FrameBarrier:
		r.Corruptf("the frames above %v belong to a continuation", f.SP)
	case FrameEntry:
		caller, err = u.Anchored(u.outerAnchor(r, f))
		r.Fail(err)
	case FrameInterpreted:
		caller = u.frame(r, inFrame(r, f.FP, u.slots.callerSP), r.PointerAt(f.FP), r.PointerAt(wordAt(f.FP, 1)))
	default:
		end := u.end(r, f)
		caller = u.frame(r, end, r.PointerAt(wordAt(end, -2)), r.PointerAt(wordAt(end, -1)))
	}
	if caller.Kind != FrameEnd && caller.SP <= f.SP {
		r.Corruptf("the frame at %v has no caller above it", f.SP)
	}
	return caller, r.Err()
}

// end returns the address just above a compiled or stub frame and its return address.
func (u *Unwinder) end(r *vmstructs.Reader, f Frame) target.Address {
	return u.repaired(r, f, wordAt(f.SP, int(r.Int(f.Blob.Address, u.e.FrameWords))))
}
