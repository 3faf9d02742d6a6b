package native

import (
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"golang.org/x/arch/x86/x86asm"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// withFramePointer supplies the frame pointer where the rules need it and it is not known: a thread that
// was left asleep gives only its stack pointer. It is uncertain unless it lies where the function's prologue puts it.
func (l *Libraries) withFramePointer(mem target.Memory, regs *target.Registers, rules *row, pc target.Address, isJava func(target.Address) bool) (_ *target.Registers, uncertain bool) {
	const maxSearch, alignment = 1 << 16, 16
	m := l.machine
	if regs.FP != 0 || rules.CFA.Rule == frame.RuleExpression || rules.CFA.Reg >= uint64(len(m.dwarf)) || m.dwarf[rules.CFA.Reg] != m.fp {
		return regs, false
	}
	r := vmstructs.NewReader(mem, wordSize)
	expected := regs.SP.Add(l.belowFramePointer(pc))
	for fp := expected &^ (alignment - 1); fp < expected+maxSearch && r.Err() == nil; fp += alignment {
		// A frame pointer leads to its caller's, and to the return address.
		if to := m.linked(r, fp).PC; isJava(to) || l.rowAt(to-1) != nil {
			return m.registers(regs.PC, regs.SP, fp), fp != expected
		}
	}
	return regs, false
}

// belowFramePointer returns the room that a function's prologue takes once it has set its frame pointer.
// On arm64 that is mostly none.
func (l *Libraries) belowFramePointer(pc target.Address) (size target.Size) {
	const maxPrologue, endbr64 = 256, "\xf3\x0f\x1e\xfa"
	if l.machine.arch != target.AMD64 {
		return 0
	}
	r := l.reader()
	start, _ := l.at(pc).index.entryFor(r, pc)
	code := []byte(strings.TrimPrefix(string(r.Bytes(start, min(pc.Sub(start), maxPrologue))), endbr64))
	for linked := false; len(code) > 0; {
		in, err := x86asm.Decode(code, 8*wordSize)
		if err != nil || linked && in.Op == x86asm.CALL {
			break
		}
		amount, immediate := in.Args[1].(x86asm.Imm)
		switch {
		case in.Op == x86asm.MOV && in.Args[0] == x86asm.RBP && in.Args[1] == x86asm.RSP:
			linked = true
		case !linked:
		case in.Op == x86asm.PUSH:
			size += wordSize
		case in.Op == x86asm.SUB && in.Args[0] == x86asm.RSP && immediate && amount > 0:
			size += target.Size(amount)
		}
		code = code[in.Len:]
	}
	return size
}
