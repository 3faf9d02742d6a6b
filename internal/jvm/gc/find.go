package gc

import (
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Containing implements heap.Source. Stale bytes can look like a header, so it walks up to the address.
func (src *Source) Containing(a target.Address) (target.Address, target.Size, error) {
	missing := func(why string) (target.Address, target.Size, error) {
		return 0, 0, target.Errorf(heap.ErrNoSuch, "%v is not an object: %s", a, why)
	}
	spans, err := src.spans()
	if err != nil {
		return 0, 0, err
	}
	if a = src.canonical(a); !src.Bounds().Contains(a) {
		return missing("it lies outside the Java heap, " + src.Bounds().String())
	}
	i, inUse := slices.BinarySearchFunc(spans, a, span.Compare)
	if !inUse {
		return missing("that part of the heap is not in use")
	}
	find := src.startOfObject
	if spans[i].unwalkable {
		find = src.startByShape
	}
	start, err := find(spans[i], a)
	if err != nil {
		return 0, 0, err
	}
	if start == 0 {
		return missing("it lies in free or dead space")
	}
	return start, a.Sub(start), nil
}

// Holds reports whether an address lies in the heap, used or not. Under ZGC it may have any colour.
func (src *Source) Holds(a target.Address) bool { return src.Bounds().Contains(src.canonical(a)) }
