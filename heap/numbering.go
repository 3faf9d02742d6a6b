package heap

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/jsa-tools/jsa/target"
)

// Numbering gives the objects of a set the numbers from 0 up, in order of address.
// It takes 4 bytes for each 512 of used heap, and half a byte for each object.
type Numbering struct {
	set *Reachable
	// before counts the objects ahead of each word of the mark bitmap.
	before []int32
	// samples locates every sampleStep-th object, and ends with the end of the bitmap.
	samples []sample
}

// sample indexes the mark bitmap and the areas.
type sample struct{ marks, area int }

const sampleStep = 32

// Number numbers the objects. It refuses a set with more than an int32 can count.
func (r *Reachable) Number() (*Numbering, error) {
	if n := r.Len(); n > math.MaxInt32 {
		return nil, fmt.Errorf("the heap has %d objects, and no more than %d can be analysed", n, math.MaxInt32)
	}
	n := &Numbering{r, make([]int32, len(r.marks)), make([]sample, 0, r.Len()/sampleStep+2)}
	areas, area, count := r.graph.image.areas, 0, 0
	for i, marked := range r.marks {
		n.before[i] = int32(count)
		for count += bits.OnesCount64(marked); len(n.samples)*sampleStep < count; {
			for uint64(i)*64 >= areas[area].word(areas[area].End) {
				area++
			}
			n.samples = append(n.samples, sample{i, area})
		}
	}
	n.samples = append(n.samples, sample{marks: len(r.marks) - 1})
	return n, nil
}

// Of returns the number of the object at an address, or -1 if the set has none there.
func (n *Numbering) Of(a target.Address) int32 {
	in := n.set.graph.image.locate(a)
	if in == nil {
		return -1
	}
	word := in.word(a)
	if !n.set.marks.has(word) {
		return -1
	}
	return n.before[word/64] + int32(bits.OnesCount64(n.set.marks[word/64]&(1<<(word%64)-1)))
}

// First returns the number of a part's first object. The others follow in the order of Nodes.
func (n *Numbering) First(p Part) int32 { return n.before[p.first] }

// Node returns the object with a number, which must be below Len. A pass over all objects is quicker with Nodes.
func (n *Numbering) Node(number int32) Node {
	near := n.samples[number/sampleStep]
	i := near.marks
	for last := n.samples[number/sampleStep+1].marks; i < last; {
		if middle := (i + last + 1) / 2; n.before[middle] <= number {
			i = middle
		} else {
			last = middle - 1
		}
	}
	marked := n.set.marks[i]
	for range number - n.before[i] {
		marked &= marked - 1
	}
	word := uint64(i)*64 + uint64(bits.TrailingZeros64(marked))
	areas := n.set.graph.image.areas[near.area:]
	for word >= areas[0].word(areas[0].End) {
		areas = areas[1:]
	}
	return n.set.graph.export(&areas[0], areas[0].address(word))
}
