package heap

import (
	"iter"
	"math/bits"
	"sort"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Node is an object of a Reachable. It is valid for as long as the copy of the heap is.
type Node struct {
	Address target.Address
	// Data is exactly the object's bytes, from its header on. It must not be changed.
	Data  []byte
	shape *shape
}

// Class returns the object's class.
func (n Node) Class() *hotspot.Class { return n.shape.class }

// ClassNumber returns the index of the object's class in Reachable.Tallies.
func (n Node) ClassNumber() int { return n.shape.number }

// Length returns the number of elements of an array, and 0 for any other object.
func (n Node) Length() int {
	if !n.shape.class.IsArray() {
		return 0
	}
	return int(uint32(load(n.Data, n.shape.sizing.countAt)))
}

// Mirrors returns the address of the Klass that a java.lang.Class object stands for. It is 0 for
// a primitive type, and for any other kind of object.
func (n Node) Mirrors() target.Address {
	if n.shape.role != mirrorRole {
		return 0
	}
	return target.Address(load(n.Data, n.shape.roleField))
}

// Classes lists all loaded classes, whether or not the set holds their mirrors.
func (r *Reachable) Classes() []*hotspot.Class { return r.graph.classes }

// Tallies counts the objects of each class that can have any, by class number.
func (r *Reachable) Tallies() []Tally {
	tallies := make([]Tally, len(r.tallies))
	for i, tally := range r.tallies {
		tallies[i] = Tally{r.graph.shapes.all[i].class, tally.Instances, tally.Bytes}
	}
	return tallies
}

// Len returns the number of objects.
func (r *Reachable) Len() int64 { return r.total().Instances }

// Has reports whether an object of the set starts at an address.
func (r *Reachable) Has(a target.Address) bool {
	in := r.graph.image.locate(a)
	return in != nil && r.marks.has(in.word(a))
}

// Node returns the object of the set that starts at an address.
func (r *Reachable) Node(a target.Address) (n Node, found bool) {
	in := r.graph.image.locate(a)
	if in == nil || !r.marks.has(in.word(a)) {
		return Node{}, false
	}
	return r.graph.export(in, a), true
}

func (g *Graph) export(in *area, a target.Address) Node {
	n := g.nodeAt(in, a)
	return Node{a, n.data, n.shape}
}

// Remove takes an object out of the set, so that references to it read as null.
// It must come before Number, and never runs beside another method.
func (r *Reachable) Remove(a target.Address) {
	if n, found := r.Node(a); found {
		r.marks.clear(r.graph.image.locate(a).word(a))
		r.tallies[n.shape.number].Instances--
		r.tallies[n.shape.number].Bytes -= target.Size(len(n.Data))
	}
}

// Reference decodes the reference that starts p, which is part of a Node's Data.
// It returns 0 for null, and for whatever is not in the set.
func (r *Reachable) Reference(p []byte) target.Address { return r.member(r.graph.reference(p)) }

// InSlot is like Reference, for a slot outside the heap that was read in the stop.
func (r *Reachable) InSlot(slot hotspot.OopSlot) target.Address {
	if slot == 0 {
		return 0
	}
	return r.member(r.graph.resolve(uint64(r.graph.heap.VM.Reader().PointerAt(target.Address(slot)))))
}

func (r *Reachable) member(a target.Address) target.Address {
	if r.Has(a) {
		return a
	}
	return 0
}

// Part is a stretch of the heap. An object belongs to the part in which it starts.
type Part struct {
	// first and end index the mark bitmap.
	first, end int
}

// Parts cuts the used heap into stretches of about one size, in order of address.
// Different goroutines may read them at once.
func (r *Reachable) Parts(size target.Size) (parts []Part) {
	step := max(1, int(size/(64*wordSize)))
	for first := 0; first < len(r.marks); first += step {
		parts = append(parts, Part{first, min(first+step, len(r.marks))})
	}
	return parts
}

// Whole returns the one part that covers the heap.
func (r *Reachable) Whole() Part { return Part{0, len(r.marks)} }

// Nodes yields the objects of a part in order of address.
func (r *Reachable) Nodes(p Part) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		areas := r.graph.image.from(uint64(p.first) * 64)
		for i := p.first; i < p.end; i++ {
			for marked := r.marks[i]; marked != 0; marked &= marked - 1 {
				word := uint64(i)*64 + uint64(bits.TrailingZeros64(marked))
				for word >= areas[0].word(areas[0].End) {
					areas = areas[1:]
				}
				if !yield(r.graph.export(&areas[0], areas[0].address(word))) {
					return
				}
			}
		}
	}
}

// from returns the areas from the one that holds a word on.
func (im *image) from(word uint64) []area {
	return im.areas[sort.Search(len(im.areas)-1, func(i int) bool { return word < im.areas[i].word(im.areas[i].End) }):]
}

func (a *area) address(word uint64) target.Address {
	return a.Start.Add(target.Size(word-a.firstWord) * wordSize)
}
