package heap

import (
	"slices"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Find returns the object that starts at an address of unknown origin, or a hotspot.ErrNoSuch
// that says what is there instead. Stale bytes can look like a header, so it walks up to the address.
func (h *Heap) Find(a target.Address) Object {
	a = h.canonical(a)
	o := h.Containing(a)
	if o.err == nil && o.Address != a {
		return Object{err: target.Errorf(hotspot.ErrNoSuch, "%v is not an object: it is %d bytes into the %s at %v", a, a.Sub(o.Address), o.Class.SourceName(), o.Address)}
	}
	return o
}

// Containing returns the object whose bytes include an address, or a hotspot.ErrNoSuch.
func (h *Heap) Containing(a target.Address) Object {
	missing := func(why string) Object {
		return Object{err: target.Errorf(hotspot.ErrNoSuch, "%v is not an object: %s", a, why)}
	}
	spans, err := h.spans()
	if err != nil {
		return Object{err: err}
	}
	if a = h.canonical(a); !h.Bounds().Contains(a) {
		return missing("it lies outside the Java heap, " + h.Bounds().String())
	}
	i, inUse := slices.BinarySearchFunc(spans, a, span.Compare)
	if !inUse {
		return missing("that part of the heap is not in use")
	}
	find := h.startOfObject
	if spans[i].unwalkable {
		find = h.startByLooks
	}
	start, err := find(spans[i], a)
	if err != nil {
		return Object{err: err}
	}
	if start == 0 {
		return missing("it lies in free or dead space")
	}
	return h.At(start)
}

// Holds reports whether an address lies in the heap, used or not. Under ZGC it may have any colour.
func (h *Heap) Holds(a target.Address) bool { return h.Bounds().Contains(h.canonical(a)) }

// OffsetIn returns how far into an object an address lies that Containing has found it by.
func (h *Heap) OffsetIn(o Object, a target.Address) target.Size { return h.canonical(a).Sub(o.Address) }
