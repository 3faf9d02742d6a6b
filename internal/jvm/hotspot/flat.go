package hotspot

import (
	"math/bits"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// flatLayout is HotSpot's LayoutKind, which it does not export.
type flatLayout uint32

const (
	nullFreeLayout flatLayout = 2 + iota
	nullFreeAtomicLayout
	nullableAtomicLayout
	nullableLayout
)

// valueEntries exist from JDK 28 on. There an array of objects never has the class that Java names, but
// a refinement of it, which holds either references or flat values.
type valueEntries struct {
	Kind           vmstructs.Field    `vm:"Klass::_kind,optional" kind:"integer"`
	ValueKind      vmstructs.Constant `vm:"Klass::KlassKind::ValueKlassKind,optional"`
	ReferenceArray vmstructs.Constant `vm:"Klass::KlassKind::RefArrayKlassKind,optional"`
	FlatArray      vmstructs.Constant `vm:"Klass::KlassKind::FlatArrayKlassKind,optional"`
}

func (e *valueEntries) is(r *vmstructs.Reader, klass target.Address, kind vmstructs.Constant) bool {
	return kind.Exists() && r.Int(klass, e.Kind) == kind.Value
}

// nextRefinement follows the list of an array class's refinements. Its link is not exported, but follows the bottom class.
func (e *klassEntries) nextRefinement(r *vmstructs.Reader, klass target.Address) target.Address {
	if !e.Values.ReferenceArray.Exists() || isPrimitiveArray(int32(r.Int(klass, e.Layout))) {
		return 0
	}
	return r.PointerAt(e.BottomClass.In(klass).Add(e.BottomClass.Width))
}

type flatEntries struct {
	Members    vmstructs.Field `vm:"InstanceKlass::_adr_value_klass_members" kind:"pointer"`
	Payload    vmstructs.Field `vm:"ValueKlass::Members::_payload_offset" kind:"integer"`
	NullMarker vmstructs.Field `vm:"ValueKlass::Members::_null_marker_offset" kind:"integer"`
	// The class of each flat field is in an array that is indexed like the field table.
	Infos      vmstructs.Field `vm:"InstanceKlass::_value_field_layout_info_array" kind:"pointer"`
	FirstInfo  vmstructs.Field `vm:"Array<ValueFieldLayoutInfo>::_data" kind:"struct"`
	InfoSize   target.Size     `vm:"ValueFieldLayoutInfo"`
	FieldClass vmstructs.Field `vm:"ValueFieldLayoutInfo::_klass" kind:"pointer"`
	// The layout of a flat array is not exported. It is the first member that its class adds.
	ElementClass vmstructs.Field `vm:"ObjArrayKlass::_element_klass" kind:"pointer"`
	ArrayLayout  target.Size     `vm:"ObjArrayKlass"`
}

// maxFlatNesting bounds the values within values.
const maxFlatNesting = 64

// flat works out a layout from the fields of the value class. It returns nil once r has failed. The caller holds the cache's lock.
func (vm *VM) flat(r *vmstructs.Reader, k *klassEntries, e *flatEntries, klass target.Address, layout flatLayout, depth int) *heap.Flat {
	class := vm.class(r, k, klass, depth+1)
	if class == nil || !class.Value || depth > maxFlatNesting {
		r.Corruptf("a flat value has no valid class at %v", klass)
		return nil
	}
	if layout < nullFreeLayout || layout > nullableLayout {
		r.Fail(target.Errorf(target.ErrUnsupported, "a flat %s has the unknown layout %d", class.Name, layout))
	}
	members := r.Pointer(klass, e.Members)
	flat := &heap.Flat{Class: class, Payload: target.Size(r.Uint(members, e.Payload)), Nullable: layout >= nullableAtomicLayout}
	cover := func(offset, size target.Size) target.Size {
		if offset < flat.Payload || offset+size > class.InstanceSize {
			r.Corruptf("a part of a flat %s lies outside it", class.Name)
		}
		flat.Size = max(flat.Size, offset+size-flat.Payload)
		return offset - flat.Payload
	}
	// Even a value without fields takes a byte.
	cover(flat.Payload, 1)
	for c := class; c != nil; c = c.Super {
		for _, f := range vm.fields(r, k, c, depth+1) {
			if !f.IsStatic() {
				cover(f.Offset, vm.Format.FieldSize(f))
			}
		}
	}
	if flat.Nullable {
		flat.NullMarker = cover(target.Size(r.Uint(members, e.NullMarker)), 1)
	}
	if layout == nullFreeAtomicLayout || layout == nullableAtomicLayout {
		flat.Size = nextPowerOfTwo(flat.Size)
	}
	if r.Err() != nil {
		return nil
	}
	return flat
}

func nextPowerOfTwo(n target.Size) target.Size { return 1 << bits.Len64(uint64(n-1)) }

// flatField describes the field with an index in a class's table. The table's own word on the null marker checks the layout.
func (vm *VM) flatField(r *vmstructs.Reader, k *klassEntries, holder *heap.Class, index int, record fieldRecord, depth int) *heap.Flat {
	e := bind[flatEntries](vm, r)
	info := e.FirstInfo.In(r.Pointer(holder.Address, e.Infos)).Add(target.Size(index) * e.InfoSize)
	flat := vm.flat(r, k, &e, r.Pointer(info, e.FieldClass), record.layout, depth)
	if flat != nil && (flat.Nullable != (record.nullMarker != 0) || flat.Nullable && record.offset+flat.NullMarker != record.nullMarker) {
		r.Corruptf("a flat field of %s does not have the layout that its table gives", holder.Name)
	}
	return flat
}

// flatElement describes the elements of a flat array class. The size that the class gives them checks the layout.
func (vm *VM) flatElement(r *vmstructs.Reader, k *klassEntries, array target.Address, size target.Size, depth int) *heap.Flat {
	e := bind[flatEntries](vm, r)
	flat := vm.flat(r, k, &e, r.Pointer(array, e.ElementClass), flatLayout(r.UintAt(array.Add(e.ArrayLayout), 4)), depth)
	if flat == nil {
		return nil
	}
	if flat.Size = nextPowerOfTwo(flat.Size); flat.Size != size {
		r.Corruptf("a flat array of %s has elements of %d bytes instead of %d", flat.Class.Name, size, flat.Size)
	}
	return flat
}
