package native

import "github.com/jsa-tools/jsa/target"

const wordSize = 8

// machine is what unwinding must know of an instruction set. Registers are given by their
// position in target.Registers.Words.
type machine struct {
	arch target.Arch
	// dwarf holds the position of each register, by its DWARF number.
	dwarf      []int
	pc, sp, fp int
	// link holds a call's return address, or is -1 if that is pushed.
	link int
	// addressMask removes the signature from a return address.
	addressMask uint64

	// sigreturn is the code to which a signal handler returns. The stack then holds the kernel's
	// siginfo_t at signalInfo, and at signalContext the interrupted registers, in the order of saved.
	sigreturn                 string
	signalInfo, signalContext target.Size
	saved                     []int
}

var machines = map[target.Arch]*machine{
	target.AMD64: {
		arch:  target.AMD64,
		dwarf: []int{10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16},
		pc:    16, sp: 19, fp: 4, link: -1, addressMask: 1<<64 - 1,
		sigreturn:  "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", // mov rax, 15; syscall
		signalInfo: 304, signalContext: 40,
		saved: []int{9, 8, 7, 6, 3, 2, 1, 0, 14, 13, 4, 5, 12, 10, 11, 19, 16},
	},
	target.ARM64: {
		arch:  target.ARM64,
		dwarf: inOrder(32),
		pc:    32, sp: 31, fp: 29, link: 30, addressMask: 1<<48 - 1,
		sigreturn:  "\x68\x11\x80\xd2\x01\x00\x00\xd4", // mov x8, 139; svc 0
		signalInfo: 0, signalContext: 312,
		saved: inOrder(33),
	},
}

func inOrder(n int) (positions []int) {
	for i := range n {
		positions = append(positions, i)
	}
	return positions
}

// registers returns a set in which only the three that a frame has are known.
func (m *machine) registers(pc, sp, fp target.Address) *target.Registers {
	words := make([]uint64, max(m.pc, m.sp)+1)
	words[m.pc], words[m.sp], words[m.fp] = uint64(pc)&m.addressMask, uint64(sp), uint64(fp)
	return target.NewRegisters(m.arch, words)
}
