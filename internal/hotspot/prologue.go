package hotspot

import (
	"bytes"

	"golang.org/x/arch/x86/x86asm"

	"github.com/jsa-tools/jsa/internal/target"
)

// partialFrame reports whether x86-64 code at pc is building or removing its frame, and if so how
// far above the stack pointer the return address lies. It looks at what the next instructions will do to the stack.
func (u *Unwinder) partialFrame(method Blob, pc target.Address) (depth target.Size, partial bool) {
	const lookAhead, maxEpilogue = 128, 6
	r := u.vm.Reader()
	size := target.Size(8 * r.Int(method.Address, u.e.FrameWords))
	complete := inBlob(r, method, u.e.CodeBegin) + target.Address(r.Int(method.Address, u.e.FrameComplete))
	code := r.Bytes(pc, min(lookAhead, method.Address.Add(method.Size).Sub(pc)))

	if pc < complete {
		toCome := target.Size(8)
		for at := pc; at < complete && len(code) > 0; {
			in := decodeX86(code)
			if immediate, ok := in.Args[1].(x86asm.Imm); in.Op == x86asm.SUB && in.Args[0] == x86asm.RSP && ok {
				toCome += target.Size(immediate)
			} else if in.Op == x86asm.PUSH {
				toCome += 8
			}
			code, at = code[in.Len:], at.Add(target.Size(in.Len))
		}
		return size - min(size, toCome), toCome > 8
	}
	// An epilogue raises the stack pointer, pops rbp, polls for a safepoint and returns.
	for n := 0; n < maxEpilogue && len(code) > 0; n++ {
		in := decodeX86(code)
		switch code = code[in.Len:]; {
		case in.Op == x86asm.RET:
			return depth, true
		case in.Op == x86asm.POP:
			depth += 8
		case in.Op == x86asm.CALL, in.Op == x86asm.JMP, in.Op == x86asm.LEAVE, in.Op == 0, in.Args[0] == x86asm.RSP && in.Op != x86asm.CMP:
			return 0, false
		}
	}
	return 0, false
}

// decodeX86 always advances. x86asm gives a wrong length, and no error, for these two instructions.
func decodeX86(code []byte) x86asm.Inst {
	for _, known := range []string{"\xf3\x0f\x1e\xfa" /* endbr64 */, "\xc5\xf8\x77" /* vzeroupper */} {
		if bytes.HasPrefix(code, []byte(known)) {
			return x86asm.Inst{Op: x86asm.NOP, Len: len(known)}
		}
	}
	in, err := x86asm.Decode(code, 64)
	if err != nil {
		return x86asm.Inst{Len: 1}
	}
	return in
}
