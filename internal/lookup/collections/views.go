package collections

import (
	"slices"

	"github.com/jsa-tools/jsa/heap"
)

// part reads some entries of the collection behind a view.
func (w *walk) part(o object, first, n int) Collection {
	inner := &walk{Reader: w.Reader, first: first, want: n, depth: w.depth + 1, values: w.values, err: w.err, Collection: Collection{Kind: w.Kind}}
	inner.read(o)
	w.fail(inner.err)
	if w.Exhausted = w.Exhausted || inner.Exhausted; inner.Doubt != "" {
		w.doubt("%s", inner.Doubt)
	}
	return inner.Collection
}

// asPlainObject gives up on a view whose elements cannot be told without running Java code.
func (w *walk) asPlainObject() { w.fail(heap.ErrNoSuch) }

// whole reads a view that has all of a collection, in its order or in reverse.
func (w *walk) whole(o object, reverse bool) {
	if !reverse {
		w.depth++
		w.read(o)
		return
	}
	all := w.part(o, 0, 0)
	if all.AtLeast {
		w.asPlainObject()
	}
	w.Length = all.Length
	if n := min(w.want, w.Length-w.first); n > 0 {
		// A walk that ended early lacks just the entries that should come first.
		if entries := w.part(o, w.Length-w.first-n, n).Entries; len(entries) == n {
			slices.Reverse(entries)
			w.Entries = entries
		}
	}
}

func reverseOf(field string) func(*walk, object) {
	return func(w *walk, o object) { w.whole(w.ref(o, field), true) }
}

// linkedView reads the keys or values of a LinkedHashMap, which since JDK 21 can be reversed.
func (w *walk) linkedView(o object) {
	w.whole(w.ref(o, outer), o.Has("reversed") && w.number(o, "reversed") != 0)
}

// A range of a sorted map has its bounds as keys, which only the map's comparator can place.
func treeRange(reverse bool) func(*walk, object) {
	return func(w *walk, o object) {
		if w.number(o, "fromStart") == 0 || w.number(o, "toEnd") == 0 {
			w.asPlainObject()
		}
		w.whole(w.ref(o, "m"), reverse)
	}
}

func (w *walk) skipListRange(o object) {
	if w.address(o, "lo") != 0 || w.address(o, "hi") != 0 {
		w.asPlainObject()
	}
	w.whole(w.ref(o, "m"), w.number(o, "isDescending") != 0)
}

func (w *walk) subList(o object) {
	// The field that its offset counts in has had three names.
	var list object
	for _, name := range []string{"root", "l", outer} {
		if o.Has(name) {
			list = w.ref(o, name)
			break
		}
	}
	if list.IsNull() || w.isStale(o, list) {
		w.asPlainObject()
		return
	}
	offset, size := w.number(o, "offset"), w.number(o, "size")
	if offset < 0 || size < 0 {
		w.doubt("it records %d elements from the index %d", size, offset)
		return
	}
	inner := w.part(list, offset+w.first, max(min(w.want, size-w.first), 0))
	if w.Length, w.Entries = size, inner.Entries; offset+size > inner.Length {
		w.doubt("it records %d elements from the index %d, in a list of %d", size, offset, inner.Length)
	}
}

// isStale reports whether a list has changed behind its sub-list, whose every method then throws.
func (w *walk) isStale(sub, list object) bool {
	if base, _ := w.nearest(list.Class); base != nil {
		list = list.As(base.Name)
	}
	if sub.Has("expectedArray") {
		return w.address(sub, "expectedArray") != w.address(list, "array")
	}
	return sub.Has("modCount") && w.number(sub, "modCount") != w.number(list, "modCount")
}

func (w *walk) copies(o object) {
	element := w.address(o, "element")
	w.Length = max(w.number(o, "n"), 0)
	for len(w.Entries) < min(w.want, w.Length-w.first) && w.spend(1) {
		w.Entries = append(w.Entries, Entry{Value: element})
	}
}
