package native

import (
	"golang.org/x/arch/arm64/arm64asm"
	"golang.org/x/arch/x86/x86asm"

	"github.com/jsa-tools/jsa/target"
)

// Instruction disassembles the instruction at pc, as GNU tools write it. It is empty if there is none to read.
func Instruction(t target.Target, pc target.Address) string {
	// The longest instruction has 15 bytes, but a shorter one may end its mapping.
	code := make([]byte, 15)
	for len(code) > 0 && t.Read(code, pc) != nil {
		code = code[:len(code)-1]
	}
	if t.Arch() == target.ARM64 {
		if in, err := arm64asm.Decode(code); err == nil {
			return arm64asm.GNUSyntax(in)
		}
	} else if in, err := x86asm.Decode(code, 8*int(t.Arch().PointerSize())); err == nil && in.Op != 0 {
		return x86asm.GNUSyntax(in, uint64(pc), nil)
	}
	return ""
}
