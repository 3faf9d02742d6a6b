package hotspot

import (
	"iter"

	"github.com/jsa-tools/jsa/internal/target"
	"github.com/jsa-tools/jsa/internal/vmstructs"
)

// Top returns a thread's innermost Java frame. A thread that runs Java code has no anchor, and may
// have been stopped with a frame half built. Its frame is then the first guess from which the
// whole stack can be walked, and is Interrupted: its line is approximate, and a call may be missing above it.
func (u *Unwinder) Top(t Thread, registers *target.Registers) (Frame, error) {
	if t.Anchor.SP != 0 {
		f, err := u.Anchored(t.Anchor)
		// A thread writes its anchor one word at a time.
		if !t.State.running() || err == nil && u.leadsToEnd(f, t) {
			return f, err
		}
	} else if t.State != ThreadInJava {
		return Frame{}, nil
	}
	if registers == nil {
		return Frame{}, target.Errorf(vmstructs.ErrCorrupt, "the thread is running Java code, and gave no registers")
	}
	for guess := range u.guesses(registers, t.Stack) {
		if !u.Code.Contains(u.unsigned(guess.PC)) || !t.Stack.Contains(guess.SP) {
			continue
		}
		r := u.vm.Reader()
		f := u.frame(r, guess.SP, guess.FP, guess.PC)
		f.Interrupted, f.bytecode = true, guess.bytecode
		if r.Err() == nil && f.Kind != FrameStub && u.leadsToEnd(f, t) {
			return f, nil
		}
	}
	return Frame{}, target.Errorf(vmstructs.ErrCorrupt, "the thread was stopped at %v, from where its frames cannot be found", registers.PC)
}

func (u *Unwinder) leadsToEnd(f Frame, t Thread) bool {
	if f.Kind == FrameInterpreted && (f.FP < f.SP || !t.Stack.Contains(f.FP)) {
		return false
	}
	var err error
	u.scratch, _, err = u.Walk(u.scratch[:0], f, t.Stack)
	return err == nil
}

// The positions in target.Registers.Words of the registers that HotSpot gives a meaning.
const (
	amd64R13, amd64RBX, amd64RAX = 2, 5, 10
	arm64Bytecode, arm64Link     = 22, 30
	// A caller's stack pointer is passed to the interpreter in x13, and in later releases in x19.
	arm64X13, arm64X19 = 13, 19
)

// guesses yields where the innermost whole frame may be, the likeliest first. A guess that skips
// frames only shortens the stack, but one from stale words could falsify it, so scanning comes last.
func (u *Unwinder) guesses(regs *target.Registers, stack target.Range) iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		at := func(a target.Address, words int) target.Address { return u.vm.Reader().PointerAt(wordAt(a, words)) }
		// returnAt is the caller of code whose return address lies in a slot.
		returnAt := func(slot, fp target.Address) Frame { return Frame{SP: wordAt(slot, 1), FP: fp, PC: at(slot, 0)} }
		register := func(i int) target.Address { return target.Address(regs.Words[min(i, len(regs.Words)-1)]) }
		amd64, here := u.vm.Target.Arch() == target.AMD64, Frame{SP: regs.SP, FP: regs.FP, PC: regs.PC}

		var first []Frame
		switch blob, _ := u.Code.BlobAt(regs.PC); {
		case u.interpreter.Contains(regs.PC):
			if here.bytecode = register(arm64Bytecode); amd64 {
				here.bytecode = register(amd64R13)
			}
			built := regs.SP <= wordAt(regs.FP, u.slots.monitors)
			if built && inFrame(u.vm.Reader(), regs.FP, u.slots.lastSP) == 0 {
				first = append(first, here)
			}
			// Between a call and the callee's frame, and again on return, a compiled caller is known only to registers.
			pcs, sps := []target.Address{register(amd64RAX), register(amd64R13), at(regs.SP, 0)}, []target.Address{register(amd64R13), register(amd64RBX)}
			if !amd64 {
				pcs, sps = []target.Address{u.unsigned(register(arm64Link))}, []target.Address{register(arm64X13), register(arm64X19)}
			}
			for _, pc := range pcs {
				for _, sp := range sps {
					if !u.interpreter.Contains(pc) && sp >= regs.SP {
						first = append(first, Frame{SP: sp, FP: regs.FP, PC: pc})
					}
				}
			}
			if built {
				first = append(first, here)
			} else {
				first = append(first, Frame{SP: sps[0], FP: at(regs.FP, 0), PC: at(regs.FP, 1)}, Frame{SP: at(regs.FP, u.slots.callerSP), FP: at(regs.FP, 0), PC: at(regs.FP, 1)})
			}
		case blob.IsMethod() && amd64:
			if depth, partial := u.partialFrame(blob, regs.PC); partial {
				slot := regs.SP.Add(depth)
				first = append(first, returnAt(slot, at(slot, -1)), returnAt(slot, regs.FP))
				if depth == 0 {
					first = first[1:]
				}
			} else {
				first = append(first, here)
			}
		case blob.IsMethod():
			if depth, partial := u.partialFrameARM64(blob, regs.PC); partial {
				first = append(first, Frame{SP: regs.SP.Add(depth), FP: regs.FP, PC: register(arm64Link)})
			} else {
				first = append(first, here)
			}
		}
		if amd64 {
			first = append(first, returnAt(regs.SP, regs.FP))
		} else {
			first = append(first, Frame{SP: regs.SP, FP: regs.FP, PC: register(arm64Link)})
		}
		// Stubs and most of libjvm keep a chain of frame pointers.
		const maxLinks, maxScanned = 16, 2048
		for fp, n := regs.FP, 0; n < maxLinks && fp >= regs.SP && stack.Contains(fp); fp, n = at(fp, 0), n+1 {
			if first = append(first, returnAt(wordAt(fp, 1), at(fp, 0))); u.Code.Contains(u.unsigned(at(fp, 1))) {
				break
			}
		}
		for _, f := range first {
			if !yield(f) {
				return
			}
		}
		for slot := regs.SP &^ 7; slot < min(stack.End, wordAt(regs.SP, maxScanned)); slot = wordAt(slot, 1) {
			if !yield(returnAt(slot, at(slot, -1))) || !yield(returnAt(slot, regs.FP)) {
				return
			}
		}
	}
}
