package hotspot

import (
	"encoding/binary"

	"github.com/jsa-tools/jsa/heap"
)

// localSet is a set of a method's local variables. Those past the 64th are always in it.
type localSet uint64

const allLocals = ^localSet(0)

func (s localSet) has(local int) bool { return local >= 64 || s>>local&1 != 0 }

// The opcodes that change the flow or the locals, from the JVM specification. The last ones are
// among those that HotSpot rewrites others to, in JDK 8u92 to 25.
const (
	opILoad, opALoad, opILoad0, opALoad3   = 21, 25, 26, 45
	opIStore, opAStore                     = 54, 58
	opIStore0, opAStore3                   = 59, 78
	opIinc                                 = 132
	opIfEq, opIfACmpNe, opGoto             = 153, 166, 167
	opTableSwitch, opLookupSwitch          = 170, 171
	opIReturn, opReturn, opAThrow          = 172, 177, 191
	opWide, opIfNull, opIfNonNull, opGotoW = 196, 198, 199, 200

	opLinearSwitch, opBinarySwitch, opFinalizingReturn = 228, 229, 232
	opFastALoad0, opFastILoad, opFastICALoad           = 220, 224, 226
	opSharedALoad0, opSharedILoad                      = 236, 237
)

// opLengths has a digit for each opcode: its length, or 0 where that varies or where the analysis
// gives up (jsr, ret, breakpoint). A rewritten pair of instructions counts as its first.
const opLengths = "" +
	"11111111111111112323322222" + // 0: constants, pushes, ldc, loads with an index
	"1111111111111111111111111111" + // 26: short loads, array loads
	"22222" + // 54: stores with an index
	"1111111111111111111111111111111111111111111111111111111111111111111111111" + // 59: short stores, array stores, stack, arithmetic
	"3" + "11111111111111111111" + // 132: iinc, conversions, comparisons
	"333333333333333" + "0000" + "111111" + // 153: branches; jsr, ret, switches; returns
	"3333333" + "55" + "323" + "11" + "33" + "11" + // 178: fields and calls; new; arraylength, athrow; casts; monitors
	"0" + "4" + "33" + "5" + "00" + // 196: wide, multianewarray, null tests, goto_w; jsr_w, breakpoint
	"33333333333333333" + "1111" + "222" + "3" + "00" + "23" + "1" + "3" + "3312" // 203: HotSpot's own

// instruction is what the analysis needs of one.
type instruction struct {
	length int
	// targets is where it can jump; falls is set if it can go on to the next.
	targets []int
	falls   bool
	// local is the slot that it loads, or in which it stores a value of some type.
	local  int
	loads  bool
	stores heap.BasicType
}

// referenceLocals returns, for each bytecode index, the locals that can hold a reference that the
// collector keeps up to date: those to which every path there has last stored one. It errs on the
// side of more, and returns nil for code that it cannot follow.
func referenceLocals(code []byte, exceptions exceptionFlow, parameters int) []localSet {
	instructions := make([]instruction, len(code))
	for at := 0; at < len(code); at += instructions[at].length {
		if instructions[at] = decodeInstruction(code, at); instructions[at].length == 0 {
			return nil
		}
	}
	sets, reached := make([]localSet, len(code)), make([]bool, len(code))
	for i := range sets {
		sets[i] = allLocals
	}
	if len(code) > 0 && parameters < 64 {
		sets[0] = 1<<parameters - 1
	}
	// Code that is not reached is a handler that nothing is known to throw to.
	for entry := range instructions {
		if instructions[entry].length == 0 || reached[entry] {
			continue
		}
		reached[entry] = true
		for pending := []int{entry}; len(pending) > 0; {
			at := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			in := instructions[at]
			after, next := sets[at], in.targets
			if in.stores == heap.Reference {
				after |= 1 << in.local
			} else if in.stores != 0 {
				after &^= (1<<slotsOf(in.stores) - 1) << in.local
			}
			if in.falls {
				next = append(next, at+in.length)
			}
			for i, to := range append(next, exceptions.from(code, at)...) {
				if i == len(next) {
					after = sets[at]
				}
				if to < 0 || to >= len(code) || instructions[to].length == 0 {
					return nil
				}
				if !reached[to] || sets[to]&after != sets[to] {
					sets[to], reached[to], pending = sets[to]&after, true, append(pending, to)
				}
			}
		}
	}
	return sets
}

// decodeInstruction gives the length 0 for an instruction that is unknown or cut off.
func decodeInstruction(code []byte, at int) instruction {
	in := instruction{falls: true}
	operand := func(offset, width int) int {
		var bytes [4]byte
		copy(bytes[:width], code[min(at+offset, len(code)):])
		return int(int32(binary.BigEndian.Uint32(bytes[:]))) >> (32 - 8*width)
	}
	store := func(op, local int) {
		in.local, in.stores = local, [...]heap.BasicType{heap.Int, heap.Long, heap.Float, heap.Double, heap.Reference}[op-opIStore]
	}
	op := int(code[at])
	if op < len(opLengths) {
		in.length = int(opLengths[op] - '0')
	}
	switch {
	case opILoad <= op && op <= opALoad, op == opIinc, opFastILoad <= op && op <= opFastICALoad, op == opSharedILoad:
		in.local, in.loads = operand(1, 1)&0xFF, true
	case opILoad0 <= op && op <= opALoad3:
		in.local, in.loads = (op-opILoad0)%4, true
	case opFastALoad0 <= op && op < opFastILoad, op == opSharedALoad0:
		in.loads = true
	case opIStore <= op && op <= opAStore:
		store(op, operand(1, 1)&0xFF)
	case opIStore0 <= op && op <= opAStore3:
		store(opIStore+(op-opIStore0)/4, (op-opIStore0)%4)
	case op == opWide:
		widened := operand(1, 1) & 0xFF
		switch in.local, in.loads = operand(2, 2)&0xFFFF, widened <= opALoad || widened == opIinc; {
		case widened == opIinc:
			in.length = 6
		case widened <= opAStore:
			if in.length = 4; widened >= opIStore {
				store(widened, in.local)
			}
		}
	case opIfEq <= op && op <= opGoto, op == opIfNull, op == opIfNonNull:
		in.targets, in.falls = []int{at + operand(1, 2)}, op != opGoto
	case op == opGotoW:
		in.targets, in.falls = []int{at + operand(1, 4)}, false
	case opIReturn <= op && op <= opReturn, op == opAThrow, op == opFinalizingReturn:
		in.falls = false
	case op == opTableSwitch, op == opLookupSwitch, op == opLinearSwitch, op == opBinarySwitch:
		// After padding comes the default. A table then has two bounds and offsets; a lookup has a count and pairs.
		table := 4 - at%4
		cases, stride, size := operand(table+4, 4), 8, 8
		if op == opTableSwitch {
			cases, stride, size = operand(table+8, 4)-cases+1, 4, 12
		}
		if cases < 0 || cases > len(code)/stride {
			return instruction{}
		}
		in.length, in.targets, in.falls = table+size+cases*stride, []int{at + operand(table, 4)}, false
		for i := range cases {
			in.targets = append(in.targets, at+operand(table+12+i*stride, 4))
		}
	}
	if at+in.length > len(code) {
		return instruction{}
	}
	return in
}
