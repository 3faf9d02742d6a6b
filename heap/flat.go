package heap

import (
	"iter"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// Flat describes an instance of a value class that lies in a field or an array element, with no header.
type Flat struct {
	Class *Class
	// Size is what the field or element takes.
	Size target.Size
	// Payload is the offset, in an object of Class, that the first of those bytes stands for.
	Payload target.Size
	// NullMarker is where among them a Nullable value has a byte that is 0 for null.
	NullMarker target.Size
	Nullable   bool
}

// ErrFlat means that a value lies inside another object, where the caller needs a reference or a header.
var ErrFlat = target.Errorf(target.ErrUnsupported, "a flat value")

// IsFlat reports whether this is a value that lies inside another object. It has no header, and no reference leads to its Address.
func (o Object) IsFlat() bool { return o.origin != nil && o.flat != nil }

// offsetOf returns where an instance field lies, from the Address on.
func (o Object) offsetOf(f Field) target.Size {
	if o.flat != nil {
		return f.Offset - o.flat.Payload
	}
	return f.Offset
}

func (h *Heap) flatAt(a target.Address, flat *Flat) Object {
	if flat.Nullable {
		if marker, err := h.read(a.Add(flat.NullMarker), 1); err != nil {
			return Failed(err)
		} else if marker == 0 {
			return Object{}
		}
	}
	return Object{Address: a, Class: flat.Class, Size: flat.Size, origin: &origin{heap: h, flat: flat}}
}

// Standalone returns the object, or an ErrFlat if it is only a part of another.
func (o Object) Standalone() (Object, error) {
	if o.IsFlat() {
		return Object{}, target.Errorf(ErrFlat, "this %s is a flat value, not an object: name its holder, or an object that it refers to", o.Class.Name)
	}
	return o, o.Err()
}

// IsFlatArray reports whether the object is an array whose elements are values themselves.
func (o Object) IsFlatArray() bool { return o.usable() == nil && o.Class.Flat != nil }

// FlatElement returns an element of a flat array.
func (o Object) FlatElement(i int) Object {
	if !o.IsFlatArray() || i < 0 || i >= o.Length {
		return Failed(target.Errorf(ErrNoSuch, "an array of length %d has no element %d", o.Length, i))
	}
	return o.heap.flatAt(o.Address.Add(o.Class.ArrayBase+target.Size(i)*o.Class.Flat.Size), o.Class.Flat)
}

// referencesIn returns where a flat value holds references. Those of a null are null.
func (h *Heap) referencesIn(flat *Flat) ([]target.Size, error) {
	inObject, err := flat.Class.References()
	offsets := make([]target.Size, len(inObject))
	for i, at := range inObject {
		if offsets[i] = target.Size(at) - flat.Payload; target.Size(at) < flat.Payload || offsets[i]+h.Format.Oops.Size > flat.Size {
			return nil, target.Errorf(target.ErrCorrupt, "a reference of a flat %s lies outside it", flat.Class.Name)
		}
	}
	return offsets, err
}

// flatReferences yields the offsets of the references in a flat array.
func (s *shape) flatReferences(array []byte) iter.Seq[target.Size] {
	return func(yield func(target.Size) bool) {
		end := s.sizing.Fixed + target.Size(len(s.elements(array)))
		for element := s.sizing.Fixed; element < end; element += s.sizing.PerUnit {
			for _, at := range s.inElement {
				if !yield(element + at) {
					return
				}
			}
		}
	}
}

// HasValueClasses reports whether any value class is loaded. With --enable-preview some of the JDK's own always are.
func (h *Heap) HasValueClasses() (bool, error) {
	classes, err := h.Classes()
	return slices.ContainsFunc(classes, func(c *Class) bool { return c.Value }), err
}
