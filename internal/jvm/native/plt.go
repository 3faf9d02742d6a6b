package native

import (
	"github.com/go-delve/delve/pkg/dwarf/frame"
	"golang.org/x/arch/arm64/arm64asm"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// pltRow returns the rules for an entry of arm64's procedure linkage table, for which the linker writes none, or nil elsewhere.
// An entry only jumps on. The first ends like the others, but has pushed two registers.
func (m *machine) pltRow(r *vmstructs.Reader, pc target.Address) *row {
	if m.arch != target.ARM64 {
		return nil
	}
	const instructionSize, entryLength = 4, 4
	at := func(i int) arm64asm.Inst {
		in, _ := arm64asm.Decode(r.Bytes(pc+target.Address(i*instructionSize), instructionSize))
		return in
	}
	for i := 0; i > -entryLength; i-- {
		if at(i).Op == arm64asm.ADRP && at(i+1).Op == arm64asm.LDR && at(i+2).Op == arm64asm.ADD &&
			at(i+3).Op == arm64asm.BR && at(i + 3).Args[0] == arm64asm.X17 && at(i-1).Op != arm64asm.STP && r.Err() == nil {
			return &row{CFA: frame.DWRule{Rule: frame.RuleCFA, Reg: uint64(m.sp)}, RetAddrReg: uint64(m.link)}
		}
	}
	return nil
}
