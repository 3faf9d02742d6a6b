package hotspot

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// locationTypes say what a location holds.
type locationTypes struct {
	Dead      vmstructs.Constant `vm:"Location::invalid"`
	Word      vmstructs.Constant `vm:"Location::normal"`
	IntInLong vmstructs.Constant `vm:"Location::int_in_long"`
	Long      vmstructs.Constant `vm:"Location::lng"`
	Double    vmstructs.Constant `vm:"Location::dbl"`
	Reference vmstructs.Constant `vm:"Location::oop"`
}

func (f *frameValues) compiled(v variable) heap.Local {
	if f.site.method.Access&heap.AccessNative != 0 {
		return heap.Local{Unavailable: whyNative}
	}
	if f.list == nil {
		r := f.vm.Reader()
		list := f.valuesOf(r, f.frame, f.scope)
		if r.Err() != nil {
			return f.failed(r.Err())
		}
		f.list = list
	}
	t := v.declared.Basic()
	if i := v.slot + slotsOf(t) - 1; i < len(f.list.values) {
		return f.value(f.list.values[i], t)
	}
	return heap.Local{Unavailable: whyDropped}
}

// value reads what the compiler describes, if that is of the expected type.
func (f *frameValues) value(v *debugValue, t heap.BasicType) heap.Local {
	switch {
	case v.tag == tagLocation:
		return f.located(v.number, t)
	case t != heap.Reference:
		if v.tag == tagInt && slotsOf(t) == 1 || (v.tag == tagLong || v.tag == tagDouble) && slotsOf(t) == 2 {
			return heap.Local{Value: heap.PrimitiveOf(t, v.number)}
		}
	case v.tag == tagConstant:
		word, copied := f.constant(v)
		if !copied {
			return heap.Local{Unavailable: whyNotCopied}
		}
		return f.reference(word, false)
	case v.tag == tagObject, v.tag == tagBox:
		return f.object(v)
	case v.tag == tagMerge:
		return f.merged(v)
	}
	return heap.Local{Unavailable: whyUntyped}
}

func (f *frameValues) constant(v *debugValue) (word uint64, copied bool) {
	if v.number == 0 {
		return 0, true
	}
	r := vmstructs.NewReader(f.Still, f.vm.Format.AddressSize)
	return r.UintAt(wordAt(f.list.constants, int(v.number)-1), 8), r.Err() == nil
}

func (f *frameValues) located(location uint64, t heap.BasicType) heap.Local {
	r := f.vm.Reader()
	e, types := &f.vm.scope(r).Location, &f.e.Types
	holds, place := int64(location)&e.TypeMask.Value, vmRegister(location>>uint64(e.OffsetShift.Value))
	fits := holds == types.Word.Value || holds == types.IntInLong.Value
	if t == heap.Reference {
		fits = holds == types.Reference.Value || holds == e.Narrow.Value
	} else if slotsOf(t) == 2 {
		fits = holds == types.Long.Value || holds == types.Double.Value
	}
	if holds == types.Dead.Value {
		return heap.Local{Unavailable: whyDropped}
	} else if !fits {
		return heap.Local{Unavailable: whyUntyped}
	}
	word, saved := uint64(0), true
	if int64(location)&e.InRegister.Value == 0 {
		word = r.UintAt(f.frame.SP.Add(4*target.Size(place)), 8)
	} else {
		word, saved = f.register(r, place)
	}
	oops := &f.vm.Format.Oops
	switch {
	case r.Err() != nil:
		return f.failed(r.Err())
	case !saved:
		return heap.Local{Unavailable: whyInRegister}
	case t != heap.Reference:
		return heap.Local{Value: heap.PrimitiveOf(t, word)}
	case holds == e.Narrow.Value || f.frame.narrow:
		word = uint64(oops.Decode(heap.Narrow(word)))
	case oops.Enabled && word == uint64(oops.Base):
		// Code that has decoded a null, and not yet tested it.
		word = 0
	}
	return f.reference(word, !f.frame.frozen)
}

// register finds a register's value. Only the frame pointer survives a call, unless a stub has saved others.
func (f *frameValues) register(r *vmstructs.Reader, register vmRegister) (word uint64, saved bool) {
	if f.callee != nil {
		// Not every stub has a map.
		if slot, saved := f.scanner.oopMap(f.vm.Reader(), *f.callee).saved[register]; saved {
			return r.UintAt(f.scanner.slotAddress(*f.callee, slot), 8), true
		}
	}
	return uint64(f.frame.FP), uint32(register) == f.scanner.fpRegister()
}

func (f *frameValues) merged(v *debugValue) heap.Local {
	selector := f.value(v.selector, heap.Int)
	if selector.Unavailable != "" {
		return selector
	}
	chosen := v.allocated
	if i := selector.Value.Int(); 0 <= i && i < int64(len(v.parts)) {
		chosen = v.parts[i]
	} else if i != -1 {
		return heap.Local{Unavailable: whyUnknownForm}
	}
	if chosen.tag == tagMerge {
		return heap.Local{Unavailable: whyUnknownForm}
	}
	return f.value(chosen, heap.Reference)
}

func (f *frameValues) object(v *debugValue) heap.Local {
	if known := f.replaced[v]; known != nil {
		return heap.Local{Replaced: known}
	}
	if v.class.tag != tagConstant || v.class.number == 0 {
		return heap.Local{Unavailable: whyUnknownForm}
	}
	mirror, copied := f.constant(v.class)
	if !copied {
		return heap.Local{Unavailable: whyNotCopied}
	}
	class, err := f.referent(mirror, false).Mirrored()
	if err != nil {
		return f.failed(err)
	} else if class == nil {
		return heap.Local{Unavailable: whyUnknownForm}
	}
	parts, order, err := f.partsOf(class, len(v.parts))
	if err != nil {
		return f.failed(err)
	}
	described := 0
	for _, part := range parts {
		described += slotsOf(part.Declared.Basic())
	}
	if described != len(v.parts) {
		return heap.Local{Unavailable: whyUnknownForm}
	}
	if f.replaced == nil {
		f.replaced = map[*debugValue]*heap.Replaced{}
	}
	object, next := &heap.Replaced{Class: class, Parts: parts}, 0
	f.replaced[v] = object
	for _, i := range order {
		part := parts[i]
		t := part.Declared.Basic()
		next += slotsOf(t)
		parts[i] = f.value(v.parts[next-1], t)
		parts[i].Name, parts[i].Slot, parts[i].Declared = part.Name, heap.NoSlot, part.Declared
	}
	return heap.Local{Replaced: object}
}

// partsOf names the parts of a scalar-replaced object, and says in which order the compiler gives their values.
func (f *frameValues) partsOf(class *heap.Class, values int) (parts []heap.Local, order []int, _ error) {
	if class.IsArray() {
		for i := range values / slotsOf(class.Element) {
			parts, order = append(parts, heap.Local{Declared: heap.Descriptor(class.Name[1:])}), append(order, i)
		}
		return parts, order, nil
	}
	fields, err := class.InstanceFields()
	fields = slices.DeleteFunc(fields, func(field heap.Field) bool { return field.Injected })
	for i, field := range fields {
		if field.Flat != nil {
			return nil, nil, err
		}
		parts, order = append(parts, heap.Local{Name: field.Name, Declared: field.Type}), append(order, i)
	}
	if f.vm.Version.Feature < sinceReplacedInDeclaredOrder {
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(fields[a].Offset, fields[b].Offset) })
	}
	return parts, order, err
}
