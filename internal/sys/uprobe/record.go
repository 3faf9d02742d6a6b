package uprobe

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/cilium/ebpf/asm"
	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/target"
)

// The start of a record in the ring. Values, texts, registers and stack follow.
const (
	atTime      = 0
	atThread    = 8
	atPoint     = 12
	atMissing   = 16
	atStackSize = 20
	atName      = 24
	atValues    = atName + nameSize

	nameSize = 16
)

const (
	// MaxValues bounds a Point's values. They and its texts each have one bit in the word that says what is missing.
	MaxValues = 24
	// maxTexts bounds a Point's texts.
	maxTexts = 32 - MaxValues
	// MaxText is how many bytes of a text are copied.
	MaxText = 256
	// MaxStack bounds Options.Stack.
	MaxStack target.Size = 256 << 10

	// A stack is copied in aligned chunks, so that its end spoils none of what lies before it.
	stackChunk = 1024
)

// layout is where the parts of a record lie. All records of one stream have the same.
type layout struct{ texts, registers, stack, size int32 }

func layoutOf(points []Point, options Options) (l layout, err error) {
	var values, texts int
	for _, p := range points {
		values, texts = max(values, len(p.Values)), max(texts, len(p.Texts))
	}
	if len(points) == 0 || values > MaxValues || texts > maxTexts || options.Stack > MaxStack {
		return l, fmt.Errorf("cannot record %d sites with %d values, %d texts and %d bytes of stack", len(points), values, texts, options.Stack)
	}
	l.texts = int32(atValues + values*wordSize)
	l.registers = l.texts + int32(texts*MaxText)
	l.stack = l.registers
	if options.Stack > 0 {
		l.stack += int32(len(savedRegisters) * wordSize)
	}
	l.size = l.stack + int32(options.Stack.AlignUp(stackChunk))
	return l, nil
}

// record is the register that points at the record being filled.
const record = asm.R7

func into(offset int32) asm.Instructions {
	return asm.Instructions{asm.Mov.Reg(asm.R1, record), asm.Add.Imm(asm.R1, offset)}
}

// capture fills in a point's values and texts. Each starts as missing, and its bit is cleared once it is there.
func (l layout) capture(index int, p Point) asm.Instructions {
	const missing = asm.R8
	code := asm.Instructions{asm.StoreImm(record, atPoint, int64(index), asm.Word)}
	// The bits are kept in the record, where the verifier does not follow each of their combinations.
	found := func(bit int, next string) {
		code = append(code, asm.LoadMem(missing, record, atMissing, asm.Word), asm.And.Imm32(missing, ^(int32(1)<<bit)),
			asm.StoreMem(record, atMissing, missing, asm.Word), Label(next))
	}
	var always int32
	for i, o := range p.Values {
		if !o.known {
			continue
		}
		next := fmt.Sprint("uprobe.value", index, ".", i)
		code = append(append(code, o.Fetch(asm.R0, next)...), asm.StoreMem(record, int16(atValues+i*wordSize), asm.R0, asm.DWord))
		if len(o.steps) > 0 {
			found(i, next)
		} else {
			always |= 1 << i
		}
	}
	for i, text := range p.Texts {
		next := fmt.Sprint("uprobe.text", index, ".", i)
		code = append(append(code, into(l.texts+int32(i*MaxText))...), asm.LoadMem(asm.R3, record, int16(atValues+text.Address*wordSize), asm.DWord))
		if text.Length == Terminated {
			code = append(code, asm.Mov.Imm(asm.R2, MaxText), asm.FnProbeReadUserStr.Call())
		} else {
			code = append(code, asm.LoadMem(asm.R2, record, int16(atValues+text.Length*wordSize), asm.DWord),
				asm.JLE.Imm(asm.R2, MaxText, next+".fits"), asm.Mov.Imm(asm.R2, MaxText),
				asm.FnProbeReadUser.Call().WithSymbol(next+".fits"))
		}
		code = append(code, asm.JSLT.Imm(asm.R0, 0, next))
		found(MaxValues+i, next)
	}
	return append(asm.Instructions{asm.StoreImm(record, atMissing, int64(^always), asm.Word)}, code...)
}

func (l layout) copyStack() (code asm.Instructions) {
	const bottom, done = asm.R8, "uprobe.copied"
	if l.stack == l.registers {
		return nil
	}
	for i := range int16(len(savedRegisters)) {
		code = append(code, asm.LoadMem(asm.R0, asm.R6, i*wordSize, asm.DWord), asm.StoreMem(record, int16(l.registers)+i*wordSize, asm.R0, asm.DWord))
	}
	code = append(append(code, Register("rsp").Fetch(bottom, done)...), asm.And.Imm(bottom, -stackChunk), asm.StoreImm(record, atStackSize, 0, asm.Word))
	for at := int32(0); at < l.size-l.stack; at += stackChunk {
		code = append(append(code, into(l.stack+at)...), asm.Mov.Imm(asm.R2, stackChunk), asm.Mov.Reg(asm.R3, bottom), asm.Add.Imm(asm.R3, at),
			asm.FnProbeReadUser.Call(), asm.JNE.Imm(asm.R0, 0, done), asm.StoreImm(record, atStackSize, int64(at+stackChunk), asm.Word))
	}
	return append(code, Label(done))
}

// Event is one firing of a probe. It is valid only during the call that it is passed to.
type Event struct {
	// Point is the index of the point that fired.
	Point int
	// Time is on the clock of Now.
	Time time.Duration
	// Thread is the id inside the process's pid namespace.
	Thread int

	stream *Stream
	raw    []byte
}

// Now reads the clock that stamps events.
func Now() time.Duration { return clock(unix.CLOCK_MONOTONIC) }

func clock(id int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now) // the clocks that are asked for always exist
	return time.Duration(now.Nano())
}

func (e Event) word(at int) uint64 { return binary.LittleEndian.Uint64(e.raw[at:]) }
func (e Event) half(at int) uint32 { return binary.LittleEndian.Uint32(e.raw[at:]) }
func (e Event) has(bit int) bool   { return e.half(atMissing)&(1<<bit) == 0 }

// ThreadName returns the kernel's name for the thread, which has at most 15 bytes.
func (e Event) ThreadName() string { return unix.ByteSliceToString(e.raw[atName:][:nameSize]) }

// Value returns one of the point's values, unless it could not be read.
func (e Event) Value(i int) (value uint64, ok bool) {
	if !e.has(i) {
		return 0, false
	}
	return e.word(atValues + i*wordSize), true
}

// Text returns what was copied of one of the point's texts, and whether that is all of it.
func (e Event) Text(i int) (text string, whole bool) {
	t, copied := e.stream.points[e.Point].Texts[i], e.raw[int(e.stream.layout.texts)+i*MaxText:][:MaxText]
	if !e.has(t.Address) || !e.has(MaxValues+i) {
		return "", false
	}
	if t.Length == Terminated {
		text = unix.ByteSliceToString(copied)
		return text, len(text) < MaxText-1
	}
	length, ok := e.Value(t.Length)
	return string(copied[:min(length, MaxText)]), ok && length <= MaxText
}

// Stack returns the registers, and the bytes that lay from the stack pointer up. The stream must have been given Options.Stack.
func (e Event) Stack() (*target.Registers, []byte) {
	// A core's register set is pt_regs and then six segment registers.
	words, l := make([]uint64, len(savedRegisters)+6), e.stream.layout
	for i := range savedRegisters {
		words[i] = e.word(int(l.registers) + i*wordSize)
	}
	registers, copied := target.NewRegisters(target.AMD64, words), e.raw[l.stack:][:e.half(atStackSize)]
	return registers, copied[min(len(copied), int(registers.SP%stackChunk)):]
}
