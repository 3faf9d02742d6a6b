package hotspot

import (
	"golang.org/x/arch/arm64/arm64asm"

	"github.com/jsa-tools/jsa/target"
)

const arm64InstructionSize = 4

func isCallARM64(code []byte) bool {
	in, _ := arm64asm.Decode(code)
	return in.Op == arm64asm.BL || in.Op == arm64asm.BLR
}

// partialFrameARM64 is partialFrame for arm64. While a frame is built or removed, the return address is
// in the link register, and depth is how far above the stack pointer the caller's lies.
func (u *Unwinder) partialFrameARM64(method Blob, pc target.Address) (depth target.Size, partial bool) {
	const maxPrologue, maxEpilogue = 64, 8
	r := u.vm.Reader()
	size := target.Size(8 * r.Int(method.Address, u.e.FrameWords))
	complete := inBlob(r, method, u.e.CodeBegin) + target.Address(r.Int(method.Address, u.e.FrameComplete))
	at := func(i int) arm64asm.Inst {
		in, _ := arm64asm.Decode(r.Bytes(pc+target.Address(i*arm64InstructionSize), arm64InstructionSize))
		return in
	}
	setsSP := func(in arm64asm.Inst, op arm64asm.Op) bool {
		return in.Op == op && in.Args[0] == arm64asm.RegSP(arm64asm.SP)
	}

	if pc < complete {
		for i := range min(maxPrologue, int(complete.Sub(pc)/arm64InstructionSize)) {
			if in := at(i); setsSP(in, arm64asm.SUB) {
				// A large frame starts by pushing the two registers.
				if pushed, ok := at(i - 1).Args[2].(arm64asm.MemImmediate); ok && i == 0 && pushed.Mode == arm64asm.AddrPreIndex {
					return 2 * 8, true
				}
				return 0, true
			}
		}
		return size, true
	}
	// An epilogue loads the two registers, raises the stack pointer, polls for a safepoint and returns.
	for i := range maxEpilogue {
		switch in := at(i); {
		case in.Op == arm64asm.RET:
			return 0, true
		case setsSP(in, arm64asm.ADD), in.Op == arm64asm.LDP, in.Op == arm64asm.BL, in.Op == arm64asm.BLR, in.Op == arm64asm.BR, in.Op == 0:
			return 0, false
		case in.Op == arm64asm.B:
			if _, conditional := in.Args[0].(arm64asm.Cond); !conditional {
				return 0, false
			}
		}
	}
	return 0, false
}
