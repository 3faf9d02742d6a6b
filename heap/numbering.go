package heap

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/jsa-tools/jsa/target"
)

// Numbering gives the objects of an index the numbers from 0 up, in order of address.
// It takes 4 bytes for each 512 of used heap, and half a byte for each object.
type Numbering struct {
	index *Index
	// before counts the objects ahead of each word of the mark bitmap, and ends with their number.
	before []int32
	// samples locates every sampleStep-th object, and ends with the end of the bitmap.
	samples []sample
}

// sample indexes the mark bitmap and the areas.
type sample struct{ marks, area int }

const sampleStep = 32

// Numbering numbers the objects. It refuses more than an int32 can count.
func (ix *Index) Numbering() (*Numbering, error) { return ix.numbering() }

func (ix *Index) number() (*Numbering, error) {
	if n := ix.Len(); n > math.MaxInt32 {
		return nil, fmt.Errorf("the heap has %d objects, and no more than %d can be analysed", n, math.MaxInt32)
	}
	n := &Numbering{ix, takeOrMake[int32](&ix.memory, len(ix.marks)+1), make([]sample, 0, ix.Len()/sampleStep+2)}
	areas, area, count := ix.image.areas, 0, 0
	for i, marked := range ix.marks {
		n.before[i] = int32(count)
		for count += bits.OnesCount64(marked); len(n.samples)*sampleStep < count; {
			for uint64(i)*64 >= areas[area].word(areas[area].End) {
				area++
			}
			n.samples = append(n.samples, sample{i, area})
		}
	}
	n.before[len(ix.marks)] = int32(count)
	n.samples = append(n.samples, sample{marks: len(ix.marks) - 1})
	return n, nil
}

// Of returns the number of the object at an address, or -1 if the index has none there.
func (n *Numbering) Of(a target.Address) int32 {
	in := n.index.image.locate(a)
	if in == nil {
		return -1
	}
	word := in.word(a)
	if !n.index.marks.Has(word) {
		return -1
	}
	return n.index.marks.rank(n.before, word)
}

// First returns the number of a part's first object. The others follow in the order of Objects.
func (n *Numbering) First(p Part) int32 { return n.before[p.first] }

// Object returns the object with a number, which must be below the index's Len. A pass over all objects is quicker with Objects.
func (n *Numbering) Object(number int32) Object { return n.index.objectAt(n.locate(number)) }

func (n *Numbering) locate(number int32) (*area, target.Address) {
	near := n.samples[number/sampleStep]
	i := near.marks
	for last := n.samples[number/sampleStep+1].marks; i < last; {
		if middle := (i + last + 1) / 2; n.before[middle] <= number {
			i = middle
		} else {
			last = middle - 1
		}
	}
	marked := n.index.marks[i]
	for range number - n.before[i] {
		marked &= marked - 1
	}
	word := uint64(i)*64 + uint64(bits.TrailingZeros64(marked))
	areas := n.index.image.areas[near.area:]
	for word >= areas[0].word(areas[0].End) {
		areas = areas[1:]
	}
	return &areas[0], areas[0].address(word)
}
