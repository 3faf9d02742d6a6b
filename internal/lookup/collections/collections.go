// Package collections reads the JDK's lists, sets, queues and maps from their private fields.
// The JVM may be stopped in the middle of an update, so every walk is bounded and is checked
// against the size that the collection records.
package collections

import (
	"errors"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Kind is the interface that a collection is known by.
type Kind string

// The kinds. LinkedList counts as a list, and deques as queues.
const (
	List  Kind = "list"
	Set   Kind = "set"
	Queue Kind = "queue"
	Map   Kind = "map"
	// Values is what a map's values() returns.
	Values Kind = "collection"
)

// Entry is an element or a map's entry. An address of 0 is null, and only maps have a Key.
type Entry struct{ Key, Value target.Address }

// Collection is what a collection holds.
type Collection struct {
	Kind Kind
	// Base is the JDK class whose fields were read: the object's own, or a superclass.
	Base *heap.Class
	// Length is what size() would return. If AtLeast is set, the collection records no size
	// and was too long to count.
	Length  int
	AtLeast bool
	// Capacity is the number of elements or buckets in Storage, the backing array. Both are 0 without one.
	Capacity int
	Storage  target.Address
	// Entries are those asked for, in the iterator's order. Set.of and Map.of, whose
	// iterators start at random, come in the order of their tables.
	Entries []Entry
	// Doubt, if not empty, says how the collection contradicts itself.
	Doubt string
	// Exhausted is set when Entries is short because the Reader's allowance ran out.
	Exhausted bool
}

// Reader reads the collections of one moment of a heap.
type Reader struct {
	heap *heap.Heap
	// allowance is the work that is left, in array slots.
	allowance int
	// absent is ImmutableCollections.EMPTY, once it has been looked up.
	absent  *target.Address
	classes map[*heap.Class]recognition
	// nearest is nearestKnown, which the recipes cannot name, since it names them.
	nearest func(*heap.Class) (*heap.Class, recipe)
}

// NewReader returns a Reader that follows at most maxNodes linked nodes in all, or does as
// much work in scanning tables.
func NewReader(h *heap.Heap, maxNodes int) *Reader {
	return &Reader{heap: h, allowance: maxNodes * slotsPerNode, classes: map[*heap.Class]recognition{}, nearest: nearestKnown}
}

// Read returns the size of o and up to n entries from the index first on. It returns nil if o is
// no known collection, or wraps one that is not, or if only Java code could tell its elements.
// With n = 0 it walks only what records no size.
func (r *Reader) Read(o heap.Object, first, n int) (*Collection, error) {
	if o.Err() != nil || o.IsNull() {
		return nil, o.Err()
	}
	how, err := r.recognise(o.Class)
	if how.base == nil {
		return nil, err
	}
	w := &walk{Reader: r, first: first, want: n, Collection: Collection{Kind: how.kind, Base: how.base}}
	w.read(o)
	switch {
	case errors.Is(w.err, heap.ErrNoSuch), errors.Is(w.err, heap.ErrFlat):
		// A release with other fields, or a list over a flat array, is still shown truly as a plain object.
		return nil, nil
	case errors.Is(w.err, heap.ErrNull):
		w.doubt("a part of it is null")
	case w.err != nil:
		return nil, w.err
	}
	return &w.Collection, nil
}
