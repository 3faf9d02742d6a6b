package hotspot

import "github.com/jsa-tools/jsa/heap"

// flow tells what a method's bytecode does with one slot. Unlike referenceLocals it errs on the side of knowing less.
type flow struct {
	// instructions is by bytecode index. It is nil for code that cannot be followed, and empty for a native method.
	instructions []instruction
	handlers     []handlerRow
	// initial is the types of the arguments, and written the slots that any instruction stores to.
	initial map[int]heap.BasicType
	written map[int]bool
	// before has the instructions that lead to each. It is made when first needed.
	before [][]int
	// read has the answers of isRead, since many threads ask the same.
	read map[[2]int]bool
	// steps bounds all searches together.
	steps int
}

const maxFlowSteps = 1 << 24

// computational returns the type by which bytecode loads and stores a value.
func computational(t heap.BasicType) heap.BasicType {
	switch t {
	case heap.Boolean, heap.Byte, heap.Char, heap.Short:
		return heap.Int
	}
	return t
}

func newFlow(code []byte, handlers []handlerRow, arguments []variable) *flow {
	f := &flow{instructions: make([]instruction, len(code)), handlers: handlers, initial: map[int]heap.BasicType{}, written: map[int]bool{}, read: map[[2]int]bool{}}
	for _, argument := range arguments {
		f.initial[argument.slot] = computational(argument.declared.Basic())
	}
	for at := 0; at < len(code); at += f.instructions[at].length {
		in := decodeInstruction(code, at)
		if in.length == 0 {
			return &flow{}
		}
		if f.instructions[at] = in; in.stores != 0 {
			f.written[in.local], f.written[in.local+slotsOf(in.stores)-1] = true, true
		}
	}
	return f
}

func (f *flow) starts(at int) bool {
	return 0 <= at && at < len(f.instructions) && f.instructions[at].length > 0
}

// next lists where the code goes on if an instruction throws nothing.
func (f *flow) next(at int) []int {
	in := f.instructions[at]
	if in.falls {
		return append(in.targets[:len(in.targets):len(in.targets)], at+in.length)
	}
	return in.targets
}

// search visits each instruction that visit leads to, and reports whether it got through them all.
func (f *flow) search(from int, visit func(at int, follow func(int)) (goOn bool)) bool {
	// Clearing that many marks takes about as long as a step.
	const marksPerStep = 256
	if f.steps += len(f.instructions) / marksPerStep; f.steps > maxFlowSteps {
		return false
	}
	seen, pending := make([]bool, len(f.instructions)), []int{}
	follow := func(at int) {
		if f.steps++; f.starts(at) && !seen[at] {
			seen[at], pending = true, append(pending, at)
		}
	}
	for follow(from); len(pending) > 0; {
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if f.steps += len(f.handlers); f.steps > maxFlowSteps || !visit(at, follow) {
			return false
		}
	}
	return f.starts(from) && f.steps <= maxFlowSteps
}

// typeAt returns the type that every way to an instruction leaves in a slot, or 0. The collector updates just those references.
func (f *flow) typeAt(bci, slot int) heap.BasicType {
	if !f.written[slot] {
		return f.initial[slot]
	}
	if f.before == nil {
		f.before = make([][]int, len(f.instructions))
		for at := range f.instructions {
			for _, to := range f.next(at) {
				if f.starts(to) {
					f.before[to] = append(f.before[to], at)
				}
			}
		}
	}
	var found heap.BasicType
	agrees := func(t heap.BasicType) bool {
		if found == 0 {
			found = t
		}
		return t != 0 && t == found
	}
	agreed := f.search(bci, func(at int, follow func(int)) bool {
		for _, h := range f.handlers {
			for thrower := int(h.Start); int(h.Handler) == at && thrower < int(h.End) && f.steps <= maxFlowSteps; thrower++ {
				follow(thrower)
			}
		}
		for _, previous := range f.before[at] {
			switch in := f.instructions[previous]; {
			case in.stores == 0 || slot < in.local || slot >= in.local+slotsOf(in.stores):
				follow(previous)
			case slot != in.local || !agrees(in.stores):
				return false
			}
		}
		return at != 0 || agrees(f.initial[slot])
	})
	if !agreed {
		return 0
	}
	return found
}

// isRead reports whether some way on from an instruction is known to read a slot's present value.
func (f *flow) isRead(bci, slot int) bool {
	read, known := f.read[[2]int{bci, slot}]
	if known || !f.starts(bci) {
		return read
	}
	f.search(bci, func(at int, follow func(int)) bool {
		for _, h := range f.handlers {
			if int(h.Start) <= at && at < int(h.End) {
				follow(int(h.Handler))
			}
		}
		in := f.instructions[at]
		if read = in.loads && in.local == slot; in.stores == 0 || in.local != slot {
			for _, to := range f.next(at) {
				follow(to)
			}
		}
		return !read
	})
	f.read[[2]int{bci, slot}] = read
	return read
}
