package collections

import (
	"math/bits"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Layout is a recipe with offsets for names, for a pass over a whole heap. A field that it lacks has the offset 0.
type Layout struct {
	// Array is the backing array. Inner is the map in which a set keeps its elements.
	Array, Inner target.Size
	// Subclass is set where the class adds to the JDK's, so that its objects may have other uses.
	Subclass bool

	size, head, tail, base, cells target.Size
	needs                         func(size int64) int64
}

// LayoutOf returns nil unless a class is one of the common collections, or keeps its elements as one does.
func LayoutOf(c *heap.Class) (*Layout, error) {
	base, how := nearestKnown(c)
	// From JDK 9 on, a Properties has moved its elements out of its Hashtable.
	if !how.measured || how.read != nil && how.inner != "" && base.Has(how.inner) {
		return nil, nil
	}
	// Up to JDK 7, a ConcurrentHashMap is made of segments.
	if how.cells != "" && base.Has("segments") {
		return nil, nil
	}
	if own, err := overrides(c, base); own || err != nil {
		return nil, err
	}
	at := heap.Offsets{Of: base}
	l := &Layout{
		Subclass: c != base || how.read != nil && how.inner != "", needs: how.needs,
		Array: at.Find(how.array, heap.Reference), size: at.Find(how.size, heap.Int),
		head: at.Find(how.head, heap.Int), tail: at.Find(how.tail, heap.Int),
		base: at.Find(how.base, heap.Long), cells: at.Find(how.cells, heap.Reference),
	}
	if how.read == nil {
		l.Inner = at.Find(how.inner, heap.Reference)
	}
	return l, at.Err
}

// Needs returns the length of the shortest array for a size. It is for a Layout with an Array.
func (l *Layout) Needs(size int64) int64 { return l.needs(size) }

func exactly(size int64) int64 { return size }
func oneMore(size int64) int64 { return size + 1 }

// buckets is for the default load factor, 3/4.
func buckets(size int64) int64 { return powerOfTwo((4*size + 2) / 3) }

// pairedBuckets has a slot for each key and each value, and is at most two thirds full.
func pairedBuckets(size int64) int64 { return 2 * powerOfTwo(size+(size+1)/2) }

func powerOfTwo(atLeast int64) int64 { return 1 << bits.Len64(uint64(atLeast-1)) }

// maxCells bounds the cells of a counter, whose array grows only to the number of processors.
const maxCells = 1 << 14

// Size returns what size() would of an object of an index, or a negative number if that cannot be told.
// capacity is the length of its array.
func (l *Layout) Size(ix *heap.Index, o heap.Object, capacity int64) int64 {
	number := func(offset target.Size, t heap.BasicType) int64 { return heap.PrimitiveIn(o.Bytes()[offset:], t).Int() }
	switch {
	case l.size != 0:
		return number(l.size, heap.Int)
	case l.head != 0 && capacity > 0:
		return (number(l.tail, heap.Int) - number(l.head, heap.Int) + capacity) % capacity
	case l.base == 0:
		return -1
	}
	sum := number(l.base, heap.Long)
	if cells, found := ix.Through(o, l.cells); found {
		values, _ := cells.Elements(0, maxCells)
		for _, v := range values {
			count, _ := ix.At(v.Address()).Int("value")
			sum += count
		}
	}
	return sum
}
