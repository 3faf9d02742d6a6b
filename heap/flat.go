package heap

import (
	"iter"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// ErrFlat means that a value lies inside another object, where the caller needs a reference or a header.
var ErrFlat = target.Errorf(vmstructs.ErrUnsupported, "a flat value")

// place returns where an instance field lies.
func (o Object) place(f hotspot.Field) target.Address {
	if o.Flat != nil {
		return o.Address.Add(f.Offset - o.Flat.Payload)
	}
	return o.Address.Add(f.Offset)
}

func (h *Heap) flatAt(a target.Address, flat *hotspot.Flat) Object {
	if r := h.VM.Reader(); flat.Nullable && r.UintAt(a.Add(flat.NullMarker), 1) == 0 {
		return Object{err: r.Err()}
	}
	return Object{Address: a, Class: flat.Class, Size: flat.Size, Flat: flat, heap: h}
}

// Standalone returns the object, or an ErrFlat if it is only a part of another.
func (o Object) Standalone() (Object, error) {
	if o.Flat != nil {
		return Object{}, target.Errorf(ErrFlat, "this %s is a flat value, not an object: name its holder, or an object that it refers to", o.Class.Name)
	}
	return o, o.err
}

// IsFlatArray reports whether the object is an array whose elements are values themselves.
func (o Object) IsFlatArray() bool { return o.usable() == nil && o.Class.Flat != nil }

// FlatElement returns an element of a flat array.
func (o Object) FlatElement(i int) Object {
	if !o.IsFlatArray() || i < 0 || i >= o.Length {
		return Object{err: target.Errorf(hotspot.ErrNoSuch, "an array of length %d has no element %d", o.Length, i)}
	}
	return o.heap.flatAt(o.Address.Add(o.Class.ArrayBase+target.Size(i)*o.Class.Flat.Size), o.Class.Flat)
}

// referencesIn returns where a flat value holds references. Those of a null are null.
func (h *Heap) referencesIn(flat *hotspot.Flat) ([]target.Size, error) {
	inObject, err := h.VM.ReferenceOffsets(flat.Class)
	offsets := make([]target.Size, len(inObject))
	for i, at := range inObject {
		if offsets[i] = target.Size(at) - flat.Payload; target.Size(at) < flat.Payload || offsets[i]+h.VM.Format.Oops.Size > flat.Size {
			return nil, target.Errorf(vmstructs.ErrCorrupt, "a reference of a flat %s lies outside it", flat.Class.Name)
		}
	}
	return offsets, err
}

// flatReferences yields the offsets of the references in a flat array.
func (g *Graph) flatReferences(array node) iter.Seq[target.Size] {
	return func(yield func(target.Size) bool) {
		end := array.sizing.fixed + target.Size(len(g.elements(array)))
		for element := array.sizing.fixed; element < end; element += array.sizing.perUnit {
			for _, at := range array.inElement {
				if !yield(element + at) {
					return
				}
			}
		}
	}
}
