package heap

import (
	"fmt"
	"math"
	"math/bits"
	"sort"

	"github.com/jsa-tools/jsa/target"
)

// Numbering gives the objects of a set the numbers from 0 up, in order of address.
// It takes 4 bytes for each 512 of used heap.
type Numbering struct {
	set *Reachable
	// before counts the objects ahead of each word of the mark bitmap.
	before []int32
}

// Number numbers the objects. It refuses a set with more than an int32 can count.
func (r *Reachable) Number() (*Numbering, error) {
	if n := r.Len(); n > math.MaxInt32 {
		return nil, fmt.Errorf("the heap has %d objects, and no more than %d can be analysed", n, math.MaxInt32)
	}
	before, count := make([]int32, len(r.marks)), 0
	for i, marked := range r.marks {
		before[i] = int32(count)
		count += bits.OnesCount64(marked)
	}
	return &Numbering{r, before}, nil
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

// Node returns the object with a number, which must be below Len. It searches, so a pass over all objects should use Nodes.
func (n *Numbering) Node(number int32) Node {
	i := sort.Search(len(n.before), func(i int) bool { return n.before[i] > number }) - 1
	marked := n.set.marks[i]
	for range number - n.before[i] {
		marked &= marked - 1
	}
	word := uint64(i)*64 + uint64(bits.TrailingZeros64(marked))
	in := &n.set.graph.image.from(word)[0]
	return n.set.graph.export(in, in.address(word))
}
