package stack

import (
	"slices"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// stacks is the Java threads of one stop, each with its registers and the part of its stack that is in use.
type stacks struct {
	threads   []hotspot.Thread
	registers []*target.Registers
	used      []target.Range
}

func readStacks(v *attach.View) (s stacks, err error) {
	if s.threads, err = v.VM.Threads(); err != nil {
		return s, err
	}
	if s.registers, err = v.VM.Registers(s.threads); err != nil {
		return s, err
	}
	for i, t := range s.threads {
		s.used = append(s.used, pagesInUse(t, s.registers[i]))
	}
	return s, nil
}

// pagesInUse takes in native frames, and the red zone below the stack pointer.
func pagesInUse(t hotspot.Thread, registers *target.Registers) target.Range {
	const redZone = 128
	sp := t.Anchor.SP
	if registers != nil && t.Stack.Contains(registers.SP) {
		sp = registers.SP
	}
	if !t.Stack.Contains(sp) {
		return target.Range{}
	}
	return t.Stack.Intersect(target.Range{Start: (sp - redZone) &^ (pageSize - 1), End: t.Stack.End})
}

func (s stacks) deeperThan(size target.Size) []target.Range {
	return slices.DeleteFunc(slices.Clone(s.used), func(r target.Range) bool { return r.Size() <= size })
}

// record reads the stacks, so that a capture of the heap has them whole. Its search for roots has read only the Java frames.
// A page that cannot be read is reported by the walk that needs it.
func (s stacks) record(v *attach.View) {
	var word [1]byte
	for _, used := range s.used {
		for at := used.Start; at < used.End; at += pageSize {
			if v.VM.Target.Read(word[:], at) != nil {
				break
			}
		}
	}
}
