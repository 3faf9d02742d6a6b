package target

// RegistersAt returns the set of a thread of which only the program counter and the stack pointer are known. The others are 0.
func RegistersAt(arch Arch, pc, sp Address) *Registers {
	at := registerPositions[arch]
	words := make([]uint64, max(at.pc, at.sp, at.fp)+1)
	words[at.pc], words[at.sp] = uint64(pc), uint64(sp)
	return NewRegisters(arch, words)
}
