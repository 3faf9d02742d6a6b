package uprobe

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cilium/ebpf/asm"

	"github.com/jsa-tools/jsa/target"
)

const wordSize = 8

// savedRegisters is the kernel's struct pt_regs, which a program gets as its context.
var savedRegisters = []string{"r15", "r14", "r13", "r12", "rbp", "rbx", "r11", "r10", "r9", "r8",
	"rax", "rcx", "rdx", "rsi", "rdi", "orig_rax", "rip", "cs", "eflags", "rsp", "ss"}

// Operand says where a value is when a probe fires. The zero value is one that cannot be found.
type Operand struct {
	known, inRegister bool
	// start is a constant, or the register's offset in the context.
	start int64
	steps []step
	// size is that of the result, which is extended to 64 bits.
	size   target.Size
	signed bool
}

// step adds an offset and then, unless size is 0, reads that many bytes there.
type step struct {
	offset int32
	size   target.Size
}

// Constant is a value that is always the same.
func Constant(value int64) Operand { return Operand{known: true, start: value, size: wordSize} }

// Register is a whole register, by any of its names, such as "rdi" or "r8d". At a site, "rip" is the site's address.
func Register(name string) Operand {
	i := slices.Index(savedRegisters, fullName(name))
	return Operand{known: i >= 0, inRegister: true, start: int64(i * wordSize), size: wordSize}
}

// Argument is one of the first six integer arguments, counted from 0, at a function's entry. In C++ the first is "this".
func Argument(i int) Operand { return Register([]string{"rdi", "rsi", "rdx", "rcx", "r8", "r9"}[i]) }

func fullName(name string) string {
	if len(name) > 1 && name[0] == 'r' && name[1] <= '9' {
		return strings.TrimRight(name, "dwb")
	}
	for _, stem := range []string{"ax", "bx", "cx", "dx", "si", "di", "bp", "sp"} {
		if name == stem || name == "e"+stem || name == strings.TrimSuffix(stem, "x")+"l" {
			return "r" + stem
		}
	}
	return name
}

// Known reports whether the operand can be fetched.
func (o Operand) Known() bool { return o.known }

// Size returns the width of the value.
func (o Operand) Size() target.Size { return o.size }

// Signed reports whether the value is a signed number.
func (o Operand) Signed() bool { return o.signed }

// Load is the unsigned number of 1, 2, 4 or 8 bytes at an offset from where o points.
func (o Operand) Load(offset, size target.Size) Operand {
	o.steps = append(slices.Clip(o.steps), step{int32(offset), size})
	return o.As(size, false)
}

// Plus is the address at an offset from where o points.
func (o Operand) Plus(offset target.Size) Operand {
	o.steps = append(slices.Clip(o.steps), step{offset: int32(offset)})
	return o.As(wordSize, false)
}

// Below is the address at an offset before where o points.
func (o Operand) Below(offset target.Size) Operand { return o.Plus(-offset) }

// As is the low 1, 2, 4 or 8 bytes of o.
func (o Operand) As(size target.Size, signed bool) Operand {
	o.size, o.signed = size, signed
	o.known = o.known && slices.Contains([]target.Size{1, 2, 4, 8}, size)
	return o
}

var operandSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(-?)([1248])@(?:%(\w+)|\$(-?\w+)|(-?\w+)?\(%(\w+)\))$`)
})

// parseOperand reads a note's "-4@%ecx", "1@$1" or "8@-88(%rbp)". Any other form gives an unknown operand.
func parseOperand(text string) Operand {
	m := operandSyntax().FindStringSubmatch(text)
	if m == nil {
		return Operand{}
	}
	signed, size, register, constant, displacement, base := m[1] != "", target.Size(m[2][0]-'0'), m[3], m[4], m[5], m[6]
	switch {
	case register != "":
		return Register(register).As(size, signed)
	case constant != "":
		if value, err := strconv.ParseInt(constant, 0, 64); err == nil {
			return Constant(value).As(size, signed)
		}
	case base != "rip":
		if offset, err := strconv.ParseInt(displacement, 0, 32); err == nil || displacement == "" {
			return Register(base).Load(target.Size(offset), size).As(size, signed)
		}
	}
	return Operand{}
}

// Scratch is how many bytes at the top of a program's stack the fragments of this package overwrite.
const Scratch = wordSize

// Fetch returns instructions that put the value in dst, or jump to the label fail if memory cannot be
// read: a program cannot have a page brought in. They need the context in R6, and overwrite R0 to R5. The operand must be Known.
func (o Operand) Fetch(dst asm.Register, fail string) asm.Instructions {
	code := asm.Instructions{asm.LoadImm(dst, o.start, asm.DWord)}
	if o.inRegister {
		code[0] = asm.LoadMem(dst, asm.R6, int16(o.start), asm.DWord)
	}
	for _, s := range o.steps {
		code = append(code, asm.Add.Imm(dst, s.offset))
		if s.size > 0 {
			code = append(code,
				asm.Mov.Reg(asm.R3, dst),
				asm.Mov.Imm(asm.R1, 0), asm.StoreMem(asm.RFP, -Scratch, asm.R1, asm.DWord),
				asm.Mov.Reg(asm.R1, asm.RFP), asm.Add.Imm(asm.R1, -Scratch),
				asm.Mov.Imm(asm.R2, int32(s.size)),
				asm.FnProbeReadUser.Call(), asm.JNE.Imm(asm.R0, 0, fail),
				asm.LoadMem(dst, asm.RFP, -Scratch, asm.DWord))
		}
	}
	if unused := int32(wordSize-o.size) * 8; unused > 0 {
		down := asm.RSh
		if o.signed {
			down = asm.ArSh
		}
		code = append(code, asm.LSh.Imm(dst, unused), down.Imm(dst, unused))
	}
	return code
}
