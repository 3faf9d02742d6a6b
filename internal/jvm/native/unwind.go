package native

import (
	"encoding/binary"
	"slices"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"github.com/go-delve/delve/pkg/dwarf/op"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Frame is one call in a mixed stack. It is native unless Java or Stub is set.
type Frame struct {
	PC target.Address
	// Java is the method that is called, and Stub the name of other code that the JVM has generated.
	Java *hotspot.Activation
	Stub string
	// Interrupted is set where PC is the next instruction to run, and not a return address.
	Interrupted bool
	// Uncertain is set where the frame was found with no table to vouch for it.
	Uncertain bool
	// Signal is set on the frame that the kernel puts between a handler and the code that it interrupted.
	Signal *Signal
	// LeftOut is how many frames a Cut stands for, or 0 where the rest of the stack was not counted.
	LeftOut int
}

// Signal is one whose handler has not returned.
type Signal struct {
	Number, Code int
	// Address is that of the fault, for the signals that have one, and PC the instruction that was interrupted.
	Address, PC target.Address
}

// instruction lies in the frame's function even if a call was the last thing in it.
func (f Frame) instruction() target.Address {
	if f.Interrupted || f.Signal != nil {
		return f.PC
	}
	return f.PC - 1
}

// Unwind appends the native frames from a thread's registers on, reading its stack from mem.
// It ends at the first address for which generated, which may be nil, is true, and returns the
// registers there. It returns nil at the end of the stack, or where no caller can be found.
func (l *Libraries) Unwind(frames []Frame, mem target.Memory, regs *target.Registers, generated func(target.Address) bool) ([]Frame, *target.Registers) {
	return l.unwind(frames, mem, regs, true, generated)
}

func (l *Libraries) unwind(frames []Frame, mem target.Memory, regs *target.Registers, interrupted bool, generated func(target.Address) bool) ([]Frame, *target.Registers) {
	isJava := func(pc target.Address) bool { return generated != nil && generated(pc) }
	f, run := Frame{Interrupted: interrupted}, frameRun{frames: frames}
	for {
		if run.count == maxSteps {
			return append(run.ends(), Frame{Stub: Cut}), nil
		}
		if f.PC = regs.PC; isJava(f.PC) {
			return run.ends(), regs
		}
		r, next := vmstructs.NewReader(mem, wordSize), Frame{}
		var caller *target.Registers
		if signal := l.machine.sigreturn; string(l.reader().Bytes(f.PC, target.Size(len(signal)))) == signal {
			caller, f.Signal = l.machine.beforeSignal(r, regs)
			next.Interrupted = true
		} else if rules := l.rowAt(f.instruction()); rules != nil {
			regs, next.Uncertain = l.withFramePointer(mem, regs, rules, f.instruction(), isJava)
			caller = l.machine.follow(rules, r, mem, regs)
		} else {
			caller, next.Uncertain = l.machine.guess(r, regs, f.Interrupted && l.at(f.PC) == nil), true
		}
		run.add(f)
		// A handler may run on a stack of its own, and only a function that calls nothing can do without a frame.
		if caller == nil || r.Err() != nil || f.Signal == nil && (caller.PC == 0 || caller.SP < regs.SP || caller.SP == regs.SP && !f.Interrupted) {
			break
		}
		if next.Uncertain && l.at(caller.PC) == nil && !isJava(caller.PC) {
			break
		}
		regs, f = caller, next
	}
	return run.ends(), nil
}

func (m *machine) beforeSignal(r *vmstructs.Reader, regs *target.Registers) (*target.Registers, *Signal) {
	const number, code, address = 0, 8, 16 // in siginfo_t
	words := slices.Clone(regs.Words)
	for i, word := range r.Words(regs.SP.Add(m.signalContext), len(m.saved)) {
		words[m.saved[i]] = word
	}
	before, info := target.NewRegisters(m.arch, words), regs.SP.Add(m.signalInfo)
	return before, &Signal{Number: int(r.IntAt(info+number, 4)), Code: int(r.IntAt(info+code, 4)), Address: r.PointerAt(info + address), PC: before.PC}
}

// guess follows the frame pointer or, after a call that led nowhere, takes the return address of that call.
func (m *machine) guess(r *vmstructs.Reader, regs *target.Registers, wildCall bool) *target.Registers {
	switch {
	case !wildCall:
		return m.linked(r, regs.FP)
	case m.link >= 0:
		return m.registers(target.Address(regs.Words[m.link]), regs.SP, regs.FP)
	}
	return m.registers(r.PointerAt(regs.SP), regs.SP+wordSize, regs.FP)
}

// linked returns the caller of a frame that keeps the last frame pointer, and above it the return address.
func (m *machine) linked(r *vmstructs.Reader, fp target.Address) *target.Registers {
	return m.registers(r.PointerAt(fp+wordSize), fp+2*wordSize, r.PointerAt(fp))
}

// follow applies a row of the tables. It returns nil for a thread's first function.
func (m *machine) follow(rules *row, r *vmstructs.Reader, mem target.Memory, regs *target.Registers) *target.Registers {
	value := func(dwarf uint64) uint64 {
		if dwarf >= uint64(len(m.dwarf)) {
			r.Corruptf("an unwind rule names register %d", dwarf)
			return 0
		}
		return regs.Words[m.dwarf[dwarf]]
	}
	// The canonical frame address is the caller's stack pointer.
	var cfa target.Address
	if rules.CFA.Rule == frame.RuleExpression {
		cfa = m.evaluate(r, regs, rules.CFA.Expression)
	} else {
		cfa = target.Address(value(rules.CFA.Reg) + uint64(rules.CFA.Offset))
	}
	words := slices.Clone(regs.Words)
	for dwarf, position := range m.dwarf {
		// Delve reports a register that an epilogue has restored as undefined, so that means unchanged.
		switch rule := rules.Regs[uint64(dwarf)]; rule.Rule {
		case frame.RuleOffset:
			// The rule outlasts the epilogue's pop, and the kernel's copy of a stack has nothing below the stack pointer.
			if at := cfa + target.Address(rule.Offset); at >= regs.SP || mem.Read(make([]byte, wordSize), at) == nil {
				words[position] = r.UintAt(at, wordSize)
			}
		case frame.RuleValOffset:
			words[position] = uint64(cfa) + uint64(rule.Offset)
		case frame.RuleRegister:
			words[position] = value(rule.Reg)
		case frame.RuleExpression:
			words[position] = r.UintAt(m.evaluate(r, regs, rule.Expression), wordSize)
		}
	}
	if rules.RetAddrReg >= uint64(len(m.dwarf)) {
		return nil
	}
	pc := words[m.dwarf[rules.RetAddrReg]] & m.addressMask
	if rules.Regs[rules.RetAddrReg].Rule == frame.RuleUndefined && pc == uint64(regs.PC) {
		return nil
	}
	words[m.pc], words[m.sp] = pc, uint64(cfa)
	return target.NewRegisters(m.arch, words)
}

func (m *machine) evaluate(r *vmstructs.Reader, regs *target.Registers, expression []byte) target.Address {
	defer func() {
		if recover() != nil {
			r.Corruptf("a damaged unwind expression")
		}
	}()
	var known []*op.DwarfRegister
	for _, position := range m.dwarf {
		known = append(known, op.DwarfRegisterFromUint64(regs.Words[position]))
	}
	result, _, err := op.ExecuteStackProgram(*op.NewDwarfRegisters(0, known, binary.LittleEndian, 0, 0, 0, 0), expression, wordSize,
		func(p []byte, a uint64) (int, error) {
			return copy(p, r.Bytes(target.Address(a), target.Size(len(p)))), r.Err()
		})
	r.Fail(err)
	return target.Address(result)
}
