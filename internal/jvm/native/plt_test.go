package native

import (
	"encoding/binary"
	"testing"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

func TestAnEntryOfThePLTReturnsThroughTheLinkRegister(t *testing.T) {
	const adrp, ldr, add, br, stp, nop = 0x90007db0, 0xf9405611, 0x9102a210, 0xd61f0220, 0xa9bf7bf0, 0xd503201f
	const firstEntry, end = 12, 20
	words := []uint32{nop, nop, nop, nop, stp, adrp, ldr, add, br, nop, nop, nop, adrp, ldr, add, br, adrp, ldr, add, br, nop, nop, nop, nop}
	code, m := hotspot.StackCopy{Start: 0x10000}, machines[target.ARM64]
	for _, word := range words {
		code.Bytes = binary.LittleEndian.AppendUint32(code.Bytes, word)
	}
	for i := 4; i <= end; i++ {
		r, regs := vmstructs.NewReader(code, wordSize), m.registers(code.Start+target.Address(4*i), 0x8000, 0x8040)
		regs.Words[m.link] = 0x5000
		rules := m.pltRow(r, regs.PC)
		if (rules != nil) != (firstEntry <= i && i < end) {
			t.Errorf("instruction %d has the rules %+v", i, rules)
		} else if rules != nil {
			if caller := m.follow(rules, r, code, regs); caller.PC != 0x5000 || caller.SP != regs.SP || caller.FP != regs.FP {
				t.Errorf("instruction %d has the caller %+v", i, caller)
			}
		}
	}
}
