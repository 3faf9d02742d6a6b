package target

import "encoding/binary"

// VectorWords returns Registers.Vectors from any of the kernel's sets of floating-point state. Their layout
// differs between processors, but in all each register starts at a multiple of 16. Some other words come along.
func VectorWords(state []byte) (words []uint64) {
	const registerAlignment = 16
	for ; len(state) >= registerAlignment; state = state[registerAlignment:] {
		if word := binary.LittleEndian.Uint64(state); word != 0 {
			words = append(words, word)
		}
	}
	return words
}

// RegistersAt returns the set of a thread of which only the program counter and the stack pointer are known. The others are 0.
func RegistersAt(arch Arch, pc, sp Address) *Registers {
	at := registerPositions[arch]
	words := make([]uint64, max(at.pc, at.sp, at.fp)+1)
	words[at.pc], words[at.sp] = uint64(pc), uint64(sp)
	return NewRegisters(arch, words)
}
