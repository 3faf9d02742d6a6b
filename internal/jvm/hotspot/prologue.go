package hotspot

import (
	"bytes"
	"encoding/binary"
	"iter"

	"golang.org/x/arch/x86/x86asm"

	"github.com/jsa-tools/jsa/target"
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

// calledBefore returns the target of the x86-64 call that returns to pc, or 0 if it has no fixed one.
func (u *Unwinder) calledBefore(pc target.Address) target.Address {
	// A far call is "mov r10, imm64; call r10".
	const near, nearSize, loadFar, callFar, farSize = 0xe8, 5, "\x49\xba", "\x41\xff\xd2", 13
	switch code := u.vm.Reader().Bytes(pc-farSize, farSize); {
	case bytes.HasPrefix(code, []byte(loadFar)) && bytes.HasSuffix(code, []byte(callFar)):
		return target.Address(binary.LittleEndian.Uint64(code[len(loadFar):]))
	case code != nil && code[farSize-nearSize] == near:
		return pc + target.Address(int32(binary.LittleEndian.Uint32(code[farSize-nearSize+1:])))
	}
	return 0
}

// followsCall reports whether the instruction before pc calls a fixed address or, on arm64, any.
func (u *Unwinder) followsCall(pc target.Address) bool {
	if !u.isAMD64() {
		return isCallARM64(u.vm.Reader().Bytes(pc-arm64InstructionSize, arm64InstructionSize))
	}
	return u.calledBefore(pc) != 0
}

// branches yields the place and the target of each x86-64 conditional jump over a long distance in a range of code.
// It does not know where instructions start, so now and then it yields other bytes, with a target that is far off.
func (u *Unwinder) branches(code target.Range) iter.Seq2[target.Address, target.Address] {
	const escape, jump, conditionBits, size, longest = 0x0f, 0x80, 0xf, 6, 1 << 14
	return func(yield func(at, to target.Address) bool) {
		if !u.isAMD64() || code.Size() > longest {
			return
		}
		for at, rest := code.Start, u.vm.Reader().Bytes(code.Start, code.Size()); len(rest) >= size; at, rest = at+1, rest[1:] {
			if rest[0] == escape && rest[1]&^conditionBits == jump && !yield(at, at+size+target.Address(int32(binary.LittleEndian.Uint32(rest[2:])))) {
				return
			}
		}
	}
}

// beforeFirstCall reports whether the code of a method that starts at entry has made no call when it reaches pc.
func (u *Unwinder) beforeFirstCall(method Blob, entry, pc target.Address) bool {
	const longest = 1 << 14
	if pc < entry || pc.Sub(entry) > longest {
		return false
	}
	// A prologue may call the collector's entry barrier.
	r := u.vm.Reader()
	complete := inBlob(r, method, u.e.CodeBegin) + target.Address(r.Int(method.Address, u.e.FrameComplete))
	for at, code := entry, r.Bytes(entry, pc.Sub(entry)); len(code) > 0; {
		isCall, size := isCallARM64(code), min(arm64InstructionSize, len(code))
		if u.isAMD64() {
			in := decodeX86(code)
			isCall, size = in.Op == x86asm.CALL, in.Len
		}
		if at, code = at.Add(target.Size(size)), code[size:]; isCall && at > complete && !u.callsStub(at) {
			return false
		}
	}
	return true
}

func (u *Unwinder) callsStub(returnAddress target.Address) bool {
	return u.isAMD64() && u.Code.Contains(u.calledBefore(returnAddress))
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
