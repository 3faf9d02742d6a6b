package hotspot

import (
	"iter"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// registerRoles gives the positions in target.Registers.Words of the registers that the interpreter gives a meaning.
type registerRoles struct {
	bytecode int
	// Between a call and the callee's frame, and again on return, the caller is known only to some of these.
	callerPC, callerSP []int
}

const (
	amd64R13, amd64RBX, amd64RAX = 2, 5, 10
	arm64Link                    = 30
)

var (
	amd64Roles = registerRoles{bytecode: amd64R13, callerPC: []int{amd64RAX, amd64R13}, callerSP: []int{amd64R13, amd64RBX}}
	// A caller's stack pointer is passed in x13, and in later releases in x19.
	arm64Roles = registerRoles{bytecode: 22, callerPC: []int{arm64Link}, callerSP: []int{13, 19}}
)

func (u *Unwinder) isAMD64() bool { return u.vm.Target.Arch() == target.AMD64 }

func (u *Unwinder) roles() registerRoles {
	if u.isAMD64() {
		return amd64Roles
	}
	return arm64Roles
}

func register(regs *target.Registers, i int) target.Address {
	return target.Address(regs.Words[min(i, len(regs.Words)-1)])
}

// guess is where the innermost whole frame may be.
type guess struct {
	sp, fp, pc target.Address
	// exact is set if pc must be where a Java call returns to.
	exact bool
	// proves is set if no Java frame can lie between this one and the stack pointer.
	proves bool
}

// interrupted returns the frame at the first guess from which the stack can be walked, or a FrameEnd.
func (u *Unwinder) interrupted(t Thread, regs *target.Registers) (f Frame, proved bool) {
	for g := range (guesser{u, regs, t.Stack}).all {
		if !u.Code.Contains(u.unsigned(g.pc)) || !t.Stack.Contains(g.sp) || g.sp < regs.SP {
			continue
		}
		r := u.vm.Reader()
		f := u.frame(r, g.sp, g.fp, g.pc)
		if f.Interrupted = !g.exact; g.pc == regs.PC {
			f.bytecode = register(regs, u.roles().bytecode)
		}
		const frameAlignment = 16
		if r.Err() != nil || f.Kind == FrameStub || f.Kind == FrameCompiled && f.SP%frameAlignment != 0 || !u.leadsToEnd(f, t) {
			continue
		}
		f.Interrupted = true
		return f, g.proves
	}
	return Frame{}, false
}

// guesser knows where each kind of generated code keeps its caller.
type guesser struct {
	*Unwinder
	regs  *target.Registers
	stack target.Range
}

// searchedWords is more than a stub takes that saves every vector register.
const searchedWords = 2048

func (g guesser) at(a target.Address, words int) target.Address {
	return g.vm.Reader().PointerAt(wordAt(a, words))
}

// here is the frame that the registers themselves describe.
func (g guesser) here() guess {
	return guess{sp: g.regs.SP, fp: g.regs.FP, pc: g.regs.PC, proves: true}
}

// returnAt gives the callers of code whose return address lies in a slot: it has saved their frame pointer, or has not changed it.
func (g guesser) returnAt(slot target.Address, exact, proves bool) []guess {
	caller := guess{sp: wordAt(slot, 1), fp: g.regs.FP, pc: g.at(slot, 0), exact: exact, proves: proves}
	if slot == g.regs.SP {
		return []guess{caller}
	}
	saved := caller
	saved.fp = g.at(slot, -1)
	return []guess{saved, caller}
}

// all yields the guesses that would be a proof, the likeliest first, and then any return address on the stack.
func (g guesser) all(yield func(guess) bool) {
	blob, _ := g.Code.BlobAt(g.regs.PC)
	var first []guess
	switch {
	case g.interpreter.Contains(g.regs.PC):
		first = g.inInterpreter()
	case blob.IsMethod():
		first = g.inMethod(blob)
	case blob.isFrameless():
		first = append(g.leaf(), g.betweenFrames()...)
	case blob.Address != 0:
		first = g.inStub(blob)
	}
	for _, next := range first {
		if !yield(next) {
			return
		}
	}
	if !g.aboveSaved(blob, yield) {
		return
	}
	for slot := range g.returnAddresses(g.regs.SP, searchedWords) {
		for _, next := range g.returnAt(slot, false, false) {
			if !yield(next) {
				return
			}
		}
	}
}

// isFrameless reports whether a blob's code only finds the callee, or moves its arguments, and then jumps to it.
func (b Blob) isFrameless() bool {
	return strings.Contains(b.Name, "adapters") || b.Name == "vtable chunks" || b.Name == "InlineCacheBuffer"
}

// returnAddresses yields those among some slots that point into generated code.
func (g guesser) returnAddresses(from target.Address, words int) iter.Seq[target.Address] {
	return func(yield func(target.Address) bool) {
		r := g.vm.Reader()
		for slot := from &^ 7; slot < min(g.stack.End, wordAt(from, words)); slot = wordAt(slot, 1) {
			if word := r.PointerAt(slot); r.Err() != nil {
				r = g.vm.Reader()
			} else if g.Code.Contains(g.unsigned(word)) && !yield(slot) {
				return
			}
		}
	}
}

// leaf gives the caller of code that has not moved the stack pointer.
func (g guesser) leaf() []guess {
	if g.isAMD64() {
		return g.returnAt(g.regs.SP, true, true)
	}
	return []guess{{sp: g.regs.SP, fp: g.regs.FP, pc: register(g.regs, arm64Link), exact: true, proves: true}}
}

func (g guesser) inInterpreter() []guess {
	sp, fp := g.regs.SP, g.regs.FP
	switch {
	case fp < sp || !g.stack.Contains(fp):
		return g.betweenFrames()
	case sp > wordAt(fp, g.slots.monitors):
		// The frame is being built, and has its link already.
		inRegister := guess{sp: register(g.regs, g.roles().callerSP[0]), fp: g.at(fp, 0), pc: g.at(fp, 1), exact: true, proves: true}
		inSlot := inRegister
		inSlot.sp = g.at(fp, g.slots.callerSP)
		return append([]guess{inRegister, inSlot}, g.betweenFrames()...)
	case inFrame(g.vm.Reader(), fp, g.slots.lastSP) == 0:
		// The frame has made no call.
		return append([]guess{g.here()}, g.betweenFrames()...)
	}
	return g.betweenFrames()
}

// betweenFrames gives the callers of a method that has no frame yet, or none any more.
func (g guesser) betweenFrames() (callers []guess) {
	sp, fp := g.regs.SP, g.regs.FP
	pcs := []target.Address{g.at(sp, 0)}
	for _, i := range g.roles().callerPC {
		pcs = append(pcs, g.unsigned(register(g.regs, i)))
	}
	for _, pc := range pcs {
		for _, i := range g.roles().callerSP {
			if !g.interpreter.Contains(pc) {
				callers = append(callers, guess{sp: register(g.regs, i), fp: fp, pc: pc, exact: true, proves: true})
			}
		}
	}
	// Compiled code may leave the frame pointer alone, so it is the caller's only if no compiled frame lies below.
	if g.stack.Contains(fp) && sp <= wordAt(fp, g.slots.monitors) {
		caller := guess{sp: sp, fp: fp, pc: g.interpreter.Start, proves: true}
		for slot := range g.returnAddresses(sp, int(fp.Sub(sp)/8)) {
			if pc := g.unsigned(g.at(slot, 0)); !g.interpreter.Contains(pc) {
				return callers
			}
		}
		callers = append(callers, caller)
	}
	return callers
}

func (g guesser) inMethod(method Blob) []guess {
	pc, sp := g.regs.PC, g.regs.SP
	if !g.isAMD64() {
		if depth, partial := g.partialFrameARM64(method, pc); partial {
			return []guess{{sp: sp.Add(depth), fp: g.regs.FP, pc: register(g.regs, arm64Link), exact: true, proves: true}}
		}
		return append([]guess{g.here()}, g.leaf()...)
	}
	if depth, partial := g.partialFrame(method, pc); partial {
		return g.returnAt(sp.Add(depth), true, true)
	}
	// On the way to a handler or a stub, code may have removed its frame without a return.
	guesses := append([]guess{g.here()}, g.leaf()...)
	// Code that compares strings keeps one word below the frame.
	return append(guesses, guess{sp: wordAt(sp, 1), fp: g.regs.FP, pc: pc, proves: true})
}

// aboveSaved guesses that a method is in the slow path of a collector's barrier, which saves registers below the frame.
func (g guesser) aboveSaved(method Blob, yield func(guess) bool) bool {
	if !g.isAMD64() || !method.IsMethod() {
		return true
	}
	if _, partial := g.partialFrame(method, g.regs.PC); partial {
		return true
	}
	size := g.end(g.vm.Reader(), Frame{Blob: method})
	for slot := range g.returnAddresses(g.regs.SP+size, searchedWords) {
		if !yield(guess{sp: wordAt(slot, 1) - size, fp: g.regs.FP, pc: g.regs.PC}) {
			return false
		}
	}
	return true
}

// inStub gives the callers of a stub, which may use the frame pointer for anything.
func (g guesser) inStub(stub Blob) (callers []guess) {
	if !g.isAMD64() {
		// There the frame pointer is kept, and stubs are called through the link register.
		link := g.returnAt(wordAt(g.regs.FP, 1), false, true)[0]
		return []guess{{sp: g.regs.SP, fp: g.regs.FP, pc: register(g.regs, arm64Link), proves: true}, link}
	}
	// A call whose target is the stub made no frame between the two.
	for slot := range g.returnAddresses(g.regs.SP, searchedWords) {
		if callee, err := g.Code.BlobAt(g.calledBefore(g.at(slot, 0))); err == nil && (callee == stub || callee.isRoutines() && stub.isRoutines()) {
			callers = append(callers, g.returnAt(slot, false, true)...)
		}
	}
	// Others are jumped to, as when an exception leaves a frame, and push no more than this before they call out.
	const pushed = 4
	for slot := range g.returnAddresses(g.regs.SP, pushed) {
		callers = append(callers, g.returnAt(slot, true, true)...)
	}
	return callers
}

// isRoutines reports whether a blob holds many stubs, as those of intrinsics, which may jump to one another.
func (b Blob) isRoutines() bool { return strings.HasPrefix(b.Name, "StubRoutines") }
