package hotspot

import (
	"errors"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// The moments at which a running thread's frames are not all on its stack. Each is an ErrUnsettled.
var (
	// errRebuilding has the values of some frames in memory from malloc, where no scan finds them.
	errRebuilding = target.Errorf(heap.ErrUnsettled, "it was exchanging compiled and interpreted frames")
	// errRemounting has them between the stack and a chunk whose bounds no longer, or do not yet, include them.
	errRemounting  = target.Errorf(heap.ErrUnsettled, "it was moving a virtual thread's frames between its stack and the heap")
	errNoRegisters = target.Errorf(heap.ErrUnsettled, "it was running Java code, and gave no registers")
)

// NativeUnwinder steps through C and C++ frames.
type NativeUnwinder interface {
	// Prepare does, before a stop, what would make the first Leave slow.
	Prepare()
	// Leave returns the registers at the first address for which generated is true, or nil if the
	// stack ends before one. sure is false if an unwind table was missing on the way.
	Leave(mem target.Memory, regs *target.Registers, generated func(target.Address) bool) (in *target.Registers, sure bool)
}

// Top returns a thread's innermost Java frame, from which a walk gives all the others.
//
// A thread that waits has left that frame in its anchor. One that runs can be stopped with a frame half
// built, and what is found is then Interrupted: its line is approximate, and it may be just before a
// call or just after one. Unless the frame is proved to be the innermost, the error is an ErrUnsettled,
// and comes with the best guess, if there is one.
func (u *Unwinder) Top(t Thread, registers *target.Registers) (Frame, error) {
	if !t.State.running() {
		return u.Anchored(t.Anchor)
	}
	var doubt error
	if t.Anchor.SP != 0 {
		f, err := u.Anchored(t.Anchor)
		// A thread writes its anchor one word at a time.
		if err == nil {
			doubt = u.inTransit(t, f)
		}
		if err == nil && doubt != errRebuilding && u.leadsToEnd(f, t) { //nolint:errorlint // It is never wrapped.
			return f, doubt
		}
	}
	if registers == nil || !t.Stack.Contains(registers.SP) {
		if t.State != ThreadInJava && t.Anchor.SP == 0 {
			return Frame{}, nil
		}
		return Frame{}, errNoRegisters
	}
	// The JVM clears the anchor a moment before it calls Java, and restores it a moment after. The handler
	// of a crash changes the state. So only the native frames can show that there are no Java frames.
	in, sure := registers, true
	if native := !u.Code.Contains(registers.PC); native && u.vm.Native == nil {
		in, sure = nil, false
	} else if native {
		in, sure = u.vm.Native.Leave(u.vm.mem, registers, u.Code.Contains)
	}
	if in == nil && t.Anchor.SP == 0 && (sure || t.State != ThreadInJava) {
		return Frame{}, nil
	} else if in == nil {
		in, sure = registers, false
	}
	if doubt == nil {
		doubt = u.inTransitAt(in)
	}
	f, proved := u.interrupted(t, in)
	if doubt == nil && f.Kind == FrameCompiled && u.entersContinuation(f) {
		doubt = errRemounting
	}
	if doubt == nil && (!proved || !sure) {
		doubt = target.Errorf(heap.ErrUnsettled, "it was stopped at %v, from where its top frames cannot be told", registers.PC)
	}
	return f, doubt
}

// deoptimizes reports whether a blob is one of those that take a compiled frame off the stack and put interpreted ones in its place.
func (b Blob) deoptimizes() bool {
	return b.Name == "DeoptimizationBlob" || b.Name == "UncommonTrapBlob"
}

// thaws reports whether a blob has the stubs that bring a virtual thread's frames from the heap.
func (b Blob) thaws() bool { return strings.Contains(b.Name, "continuation") }

// inTransit judges the anchor of a running thread. Both deoptimization and freezing set it, and then move frames
// in calls that no safepoint can interrupt.
func (u *Unwinder) inTransit(t Thread, anchored Frame) error {
	switch {
	case anchored.Blob.deoptimizes() && t.State == ThreadInJava:
		return errRebuilding
	case anchored.Kind == FrameBarrier, anchored.Kind == FrameCompiled && u.entersContinuation(anchored):
		return errRemounting
	}
	return nil
}

// inTransitAt judges the generated code that a thread is in.
func (u *Unwinder) inTransitAt(regs *target.Registers) error {
	blob, _ := u.Code.BlobAt(regs.PC)
	switch {
	case blob.deoptimizes(), u.replacesFrame(blob, regs):
		return errRebuilding
	case blob.thaws():
		return errRemounting
	}
	return nil
}

// replacesFrame reports whether a thread is between an interpreted frame and the compiled code that takes over its
// loop. The locals pass through a buffer, which that code reads and then frees in its first call.
func (u *Unwinder) replacesFrame(in Blob, regs *target.Registers) bool {
	const ordinaryEntry = -1
	r := u.vm.Reader()
	forLoop := func(b Blob) bool { return b.Name == "nmethod" && r.Int(b.Address, u.e.EntryBCI) != ordinaryEntry }
	if !u.interpreter.Contains(regs.PC) {
		return forLoop(in) && u.beforeFirstCall(in, r.Pointer(in.Address, u.e.LoopEntry), regs.PC)
	}
	// The interpreter keeps that code's address in one of these while it removes its frame.
	for _, i := range u.roles().callerSP {
		if b, err := u.Code.BlobAt(register(regs, i)); err == nil && b.Address == register(regs, i) && forLoop(b) {
			return true
		}
	}
	return false
}

func (u *Unwinder) entersContinuation(f Frame) bool {
	if f.Blob.Name == "nmethod" {
		return false
	}
	method, err := u.vm.MethodAt(f.Method)
	return err == nil && Activation{Method: method}.EntersContinuation()
}

// leadsToEnd reports whether a frame is what it seems. No run of stale words is as long as the one that it checks.
func (u *Unwinder) leadsToEnd(f Frame, t Thread) bool {
	const enough, enoughOfCopy = 1024, 16
	if f.Kind == FrameEnd || f.Kind == FrameInterpreted && (f.FP < f.SP || !t.Stack.Contains(f.FP)) {
		return false
	}
	var err error
	for n := 0; n < enough && f.Kind != FrameEnd && err == nil; n++ {
		if f.Kind == FrameBarrier {
			f, err = u.Carrier(f)
		} else {
			u.scratch, f, err = u.step(u.scratch[:0], f, t.Stack)
		}
		if n >= enoughOfCopy && errors.Is(err, ErrBeyondCopy) {
			return true
		}
	}
	return err == nil
}

// Unsettled returns why the frames of some thread cannot all be told at this stop, or nil.
func (vm *VM) Unsettled() error {
	threads, err := vm.Threads()
	if err != nil {
		return err
	}
	registers, err := vm.Registers(threads)
	if err != nil {
		return err
	}
	u, err := vm.Unwinder()
	if errors.Is(err, target.ErrUnsupported) {
		return nil
	}
	for i := 0; i < len(threads) && err == nil; i++ {
		if threads[i].State.running() {
			_, err = u.Top(threads[i], registers[i])
		}
	}
	return err
}
