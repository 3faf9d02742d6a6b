package inspect

import (
	"cmp"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/wellknown"
	"github.com/jsa-tools/jsa/target"
)

// Locals reads the values of any number of locals, within one budget.
type Locals struct {
	reader
	// known has each object read once, since most are passed from frame to frame.
	known map[target.Address]*Value
	// shared gives equal locals one Value, since threads in the same code have many.
	shared map[heap.Local]*Value
}

// NewLocals opens an object only as deep as the limits say, but always one that was scalar-replaced.
func NewLocals(h *heap.Heap, limits Limits) *Locals {
	return &Locals{reader: *newReader(h, limits, budgetFor(h)), known: map[target.Address]*Value{}, shared: map[heap.Local]*Value{}}
}

// Read gives a value even with an error: one that is unavailable for that reason. It must not be changed.
func (l *Locals) Read(local heap.Local) (*Value, error) {
	const mostShared = 1 << 14
	if v := l.shared[local]; v != nil {
		return v, nil
	} else if len(l.shared) == mostShared {
		clear(l.shared)
	}
	v := l.part(local, map[*heap.Replaced]bool{})
	if l.shared[local] = v; local.Slot != heap.NoSlot {
		v.Slot = new(local.Slot)
	}
	err := l.err
	l.err = nil
	return v, err
}

func (l *Locals) part(local heap.Local, opened map[*heap.Replaced]bool) (v *Value) {
	switch {
	case local.Unavailable != "":
		v = &Value{Kind: Unavailable, Type: className(local.Declared), Text: local.Unavailable}
	case local.Replaced != nil:
		v = l.replaced(local, opened)
	case local.Value.Type != heap.Reference:
		v = &Value{Kind: Primitive, Type: local.Value.Type.String(), Scalar: local.Value}
	case local.Value.Address() == 0:
		v = &Value{Kind: Null, Type: className(local.Declared)}
	default:
		v = new(*l.object(local.Declared, local.Value.Address()))
	}
	v.Name = local.Name
	return v
}

func (l *Locals) object(declared heap.Descriptor, a target.Address) *Value {
	if known := l.known[a]; known != nil {
		return known
	}
	earlier := l.err
	l.err, l.queue = nil, l.queue[:0]
	// The frame stands above the first level.
	v := l.reference(&pending{Value: &Value{}, depth: -1}, declared, l.heap.At(a))
	if l.drain(); l.err != nil {
		v = &Value{Kind: Unavailable, Type: className(declared), Text: l.err.Error()}
	}
	l.known[a], l.err = v, cmp.Or(earlier, l.err)
	return v
}

func (l *Locals) replaced(local heap.Local, opened map[*heap.Replaced]bool) *Value {
	o := local.Replaced
	v := &Value{Kind: Object, Type: o.Class.Name, Replaced: true}
	if o.Class.IsArray() {
		v.Kind, v.Length = Array, len(o.Parts)
	}
	scalar, isBox := local.Unboxed()
	switch known := l.wellknown.ReadReplaced(o, l.Text); {
	case isBox:
		v.Kind, v.Scalar = Box, scalar
	case known.Kind != wellknown.None && known.Kind != wellknown.Holder:
		v.Reading = &Reading{Kind: known.Kind, Text: known.String()}
	case opened[o]:
		v.Cut = CutCycle
	case known.Kind == wellknown.Holder:
		opened[o] = true
		v.Reading = &Reading{Kind: known.Kind, Holds: l.part(o.Part(heap.ValueField), opened)}
		v.Reading.Holds.Name = ""
	default:
		opened[o] = true
		parts := make([]*Value, len(o.Parts))
		for i, part := range o.Parts {
			parts[i] = l.part(part, opened)
		}
		if v.Kind == Array {
			v.Elements = parts
		} else {
			v.Fields = parts
		}
	}
	return v
}

// Shortfall says that the budget has cut some value, or is empty.
func (l *Locals) Shortfall() string {
	if !l.tree.overBudget {
		return ""
	}
	return "some values of locals were cut, as there are too many: pick fewer threads, or open fewer levels"
}
