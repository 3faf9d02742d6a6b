package heap

import (
	"iter"
	"sync"

	"github.com/jsa-tools/jsa/target"
)

// Index is the objects of one Scope. What else it knows of them is computed when first asked for, and kept.
// It never changes otherwise, and several goroutines may read it at once.
type Index struct {
	*Graph
	Scope Scope
	// Conservative counts the objects that only conservatively found roots lead to, the frames of
	// virtual threads among them. Some of these may be garbage. Its Class is nil.
	Conservative Tally
	// Missing is the used bytes that the source does not hold.
	Missing target.Size
	// Broken counts the references that should lead to an object and do not. With any, the JVM
	// was stopped in the middle of a change, and what lies behind them is left out.
	Broken int64
	// MayHaveStale is set when, in a heap whose objects move while threads run, a thread's registers lead to broken
	// references or to what may be an old copy. Another stop would not have those in doubt.
	MayHaveStale bool

	// marks has a bit for each word of the image.
	marks  Bits[uint64]
	memory tables
	// tallies and mirrorOf are indexed by class number.
	tallies  []Tally
	mirrorOf []target.Address
	// unfinished counts the stretches whose end a sweep did not reach.
	unfinished int

	// weakly is the referents that a trace of the live objects has left aside, and live that index, in one of the scope Weak.
	weakly []target.Address
	live   *Index

	numbering func() (*Numbering, error)
	// lock guards holding and dominators.
	lock       sync.Mutex
	holding    *Holding
	dominators *Dominators
}

func (g *Graph) emptyIndex(scope Scope) *Index {
	ix := &Index{Graph: g, Scope: scope, Missing: g.image.missing, memory: tables{room: g.Room}, tallies: make([]Tally, len(g.loaded))}
	ix.marks = takeOrMake[uint64](&ix.memory, int(g.image.words/64+1))
	for i, class := range g.loaded {
		ix.tallies[i].Class = class
	}
	ix.numbering = sync.OnceValues(ix.number)
	return ix
}

func (ix *Index) findMirrors() {
	ix.mirrorOf = make([]target.Address, len(ix.tallies))
	for i, tally := range ix.tallies {
		if tally.Instances > 0 {
			ix.mirrorOf[i] = ix.Behind(tally.Class.Mirror)
		}
	}
}

func (ix *Index) clone(scope Scope) *Index {
	c := ix.emptyIndex(scope)
	c.Conservative, c.Broken, c.MayHaveStale, c.unfinished, c.mirrorOf = ix.Conservative, ix.Broken, ix.MayHaveStale, ix.unfinished, ix.mirrorOf
	copy(c.marks, ix.marks)
	copy(c.tallies, ix.tallies)
	return c
}

// Narrowest returns the index of the live objects if this one is of the scope Weak and an object is among those, and otherwise itself.
// What holds that object is the same in both, and questions that take the narrowest share what is computed.
func (ix *Index) Narrowest(a target.Address) *Index {
	if ix.live != nil && ix.live.Has(a) {
		return ix.live
	}
	return ix
}

// Without returns an index that lacks some objects, so that references to them read as null.
func (ix *Index) Without(addresses []target.Address) *Index {
	if len(addresses) == 0 {
		return ix
	}
	less := ix.clone(ix.Scope)
	for _, a := range addresses {
		if o, found := less.Object(a); found {
			less.marks.clear(ix.image.locate(a).word(a))
			less.tallies[o.Class.number].Instances--
			less.tallies[o.Class.number].Bytes -= o.Size
		}
	}
	return less
}

// Tallies counts the objects of each loaded class, by class number. The caller must not change the slice.
func (ix *Index) Tallies() []Tally { return ix.tallies }

// Total counts all the objects.
func (ix *Index) Total() (sum Tally) {
	for _, tally := range ix.tallies {
		sum.Instances += tally.Instances
		sum.Bytes += tally.Bytes
	}
	return sum
}

// Len returns the number of objects.
func (ix *Index) Len() int64 { return ix.Total().Instances }

// Damage says why objects may be missing, or is nil.
func (ix *Index) Damage() error {
	if ix.unfinished > 0 {
		return target.Errorf(ErrUnsettled, "%d places in the heap hold no object header", ix.unfinished)
	}
	if ix.Broken == 0 {
		return nil
	}
	return target.Errorf(ErrUnsettled, "%d references lead to no object", ix.Broken)
}

// Has reports whether an object of the index starts at an address.
func (ix *Index) Has(a target.Address) bool {
	in := ix.image.locate(a)
	return in != nil && ix.marks.Has(in.word(a))
}

// Object returns the object of the index that starts at an address.
func (ix *Index) Object(a target.Address) (o Object, found bool) {
	in := ix.image.locate(a)
	if in == nil || !ix.marks.Has(in.word(a)) {
		return Object{}, false
	}
	return ix.objectAt(in, a), true
}

// Last returns where the last object starts in a range of used memory, if any does.
func (ix *Index) Last(r target.Range) (a target.Address, found bool) {
	in := ix.image.locate(r.End)
	word, found := ix.marks.last(in.word(r.Start), in.word(r.End))
	return in.address(word), found
}

// Mirrors returns the address of the class that a java.lang.Class object of a Graph stands for. It is 0 for a primitive
// type, and for any other kind of object. The class need not be loaded: the heap may hold archived mirrors.
func (o Object) Mirrors() target.Address {
	if o.Class.role != mirrorRole {
		return 0
	}
	return o.heap.pointerIn(o.Class, o.data)
}

// Reference decodes the reference that starts p, which is part of an object's Bytes.
// It returns 0 for null, and for whatever is not in the index.
func (ix *Index) Reference(p []byte) target.Address { return ix.member(ix.reference(p)) }

// Through returns the object that the reference at an offset in another leads to, if the index has it.
func (ix *Index) Through(o Object, offset target.Size) (to Object, found bool) {
	return ix.Object(ix.reference(o.data[offset:]))
}

// Behind is like Reference, for a handle.
func (ix *Index) Behind(handle Handle) target.Address {
	a, _ := ix.inHandle(handle)
	return ix.member(a)
}

func (ix *Index) member(a target.Address) target.Address {
	if ix.Has(a) {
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
func (ix *Index) Parts(size target.Size) (parts []Part) {
	step := max(1, int(size/(64*wordSize)))
	for first := 0; first < len(ix.marks); first += step {
		parts = append(parts, Part{first, min(first+step, len(ix.marks))})
	}
	return parts
}

// Whole returns the one part that covers the heap.
func (ix *Index) Whole() Part { return Part{0, len(ix.marks)} }

// Objects yields the objects of a part in order of address.
func (ix *Index) Objects(p Part) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for in, a := range ix.places(p) {
			// Built in place: to copy what objectAt returns would take a quarter of a pass.
			class, data := ix.decode(in, a)
			if !yield(Object{Address: a, Class: class, Size: target.Size(len(data)), Length: class.length(data), data: data, origin: &ix.plain}) {
				return
			}
		}
	}
}

// places yields where they start.
func (ix *Index) places(p Part) iter.Seq2[*area, target.Address] {
	return func(yield func(*area, target.Address) bool) {
		areas := ix.image.from(uint64(p.first) * 64)
		for word := range ix.marks.Between(uint64(p.first)*64, uint64(p.end)*64) {
			for word >= areas[0].word(areas[0].End) {
				areas = areas[1:]
			}
			if !yield(&areas[0], areas[0].address(word)) {
				return
			}
		}
	}
}
