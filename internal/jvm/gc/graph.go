package gc

import (
	"errors"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Retain reads what following a reference takes beside the objects, so that a capture holds it. It returns the used memory.
func (src *Source) Retain() ([]target.Range, error) {
	r := src.Reader()
	used, err := src.Used()
	r.Fail(err)
	if z := src.coloured(); z != nil {
		z.retain(r)
	}
	return used, r.Err()
}

// Frozen is all that it takes, beside the bytes of the used heap, to follow references at large: classes, roots and
// forwarding. It is read while the JVM is stopped, and used afterwards on a copy. It implements heap.Guesser.
type Frozen struct {
	// Roots says which could not be read. With any such, a trace is partial.
	Roots *hotspot.Roots

	source    *Source
	collector collector
	spans     []span
	used      []target.Range
	loaders   []heap.LoaderRoots
	archive   target.Range
	stale     staleThreads
}

// Freeze reads a stopped JVM's classes and roots. The weak roots are many, and only an index of the scope heap.Weak needs them.
func (src *Source) Freeze(weakRoots bool) (*Frozen, error) {
	f := &Frozen{source: src}
	var err error
	if f.collector, err = src.collector(); err != nil {
		return nil, err
	}
	if f.spans, err = src.spans(); err != nil {
		return nil, err
	}
	if _, err = src.mirrors(); err != nil {
		return nil, err
	}
	if f.Roots, err = src.Roots(weakRoots); err != nil {
		return nil, err
	}
	if f.archive, err = src.Archive(); err != nil {
		return nil, err
	}
	classes, err := src.Heap.Classes()
	if err != nil {
		return nil, err
	}
	if f.loaders, err = src.Loaders(classes); err != nil {
		return nil, err
	}
	if z, ok := f.collector.(*generationalZGC); ok {
		f.stale = z.staleThreads(f.Roots.Sets)
	}
	f.used, err = src.Retain()
	return f, err
}

// ToCopy lists, in ascending order, the memory that a copy must hold: the used heap, and the parts of G1's mark bitmap that a sweep reads.
func (f *Frozen) ToCopy() []target.Range {
	ranges := slices.Clone(f.used)
	for _, s := range f.spans {
		if s.marks != nil {
			ranges = append(ranges, s.marks.bytesFor(s.Range))
		}
	}
	return target.Merge(ranges)
}

// Graph gets at the heap's bytes, which the target must hold by now.
//
// A copy lacks the CDS classes that are not loaded, over whose objects a walk has to step. Their layout never changes,
// so it is read from archived, which may be the running JVM.
func (f *Frozen) Graph(archived *hotspot.VM) (*heap.Graph, error) {
	viewer, ok := f.source.Target.(target.Viewer)
	if !ok {
		return nil, errors.New("a trace needs a capture of the heap, not the running JVM")
	}
	if err := f.Roots.Finish(); err != nil {
		return nil, err
	}
	contents := heap.Contents{Used: f.used, Bytes: viewer, Roots: f.Roots.Sets, Loaders: f.loaders, Archive: f.archive, Guesser: f}
	if contents.Moving = !Walkable(f.source.Collector); !contents.Moving {
		contents.Sweep = func(g *heap.Graph, visit func(heap.Object) bool) int { return f.sweep(g, archived, visit) }
	}
	return heap.NewGraph(f.source.Heap, contents)
}
