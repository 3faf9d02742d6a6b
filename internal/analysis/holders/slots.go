package holders

import (
	"cmp"
	"context"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// slot is a place for a reference that the instances of a class have in common. The elements of an array are one slot.
type slot struct {
	class *heap.Class
	kind  heap.EdgeKind
	// offset counts from the start of an element in an array. mirror is set for a static field.
	offset target.Size
	mirror target.Address
}

func slotOf(holder heap.Object, e heap.Edge) slot {
	s := slot{class: holder.Class, kind: e.Kind}
	switch {
	case e.Kind == heap.EdgeStatic:
		s.offset, s.mirror = e.Offset, holder.Address
	case e.Kind == heap.EdgeConservative || e.Kind == heap.EdgeClass:
	case s.class.Flat != nil:
		s.offset = (e.Offset - s.class.ArrayBase) % s.class.Flat.Size
	case !s.class.IsArray():
		s.offset = e.Offset
	}
	return s
}

func elementSize(ix *heap.Index, array *heap.Class) target.Size {
	if array.Flat != nil {
		return array.Flat.Size
	}
	return ix.Format.Oops.Size
}

// sighting is where one reference lies.
type sighting struct {
	holder target.Address
	offset target.Size
}

// sightings counts references, and keeps the first one of each of the lowest holders.
type sightings struct {
	references, objects int64
	lowest              []sighting
	last                target.Address
}

// add must be called in order of address. The holder 0 is no object.
func (s *sightings) add(at sighting, keep int) {
	if s.references++; at.holder == s.last {
		return
	}
	if s.objects, s.last = s.objects+1, at.holder; keep == 0 || len(s.lowest) < keep {
		s.lowest = append(s.lowest, at)
	}
}

// finder notes the edges of one holder after another that lead to an object.
type finder struct {
	to     target.Address
	keep   int
	slots  map[slot]*sightings
	holder heap.Object
	// Where there are millions, most are in the slot of the one before.
	recent slot
	found  *sightings
}

func (f *finder) visit(e heap.Edge) {
	if e.To != f.to {
		return
	}
	if s := slotOf(f.holder, e); s != f.recent {
		f.recent, f.found = s, entry(f.slots, s)
	}
	f.found.add(sighting{f.holder.Address, e.Offset}, f.keep)
}

// pieceLength is how many elements of an array one core takes at a time.
const pieceLength = 1 << 18

// slotsInArrays is slotsTo for some long arrays of references, each of which the cores share.
func slotsInArrays(ctx context.Context, ix *heap.Index, arrays []heap.Object, to target.Address, keep int) (map[slot]*sightings, error) {
	type piece struct {
		array heap.Object
		first int
		slots map[slot]*sightings
	}
	var pieces []piece
	slices.SortFunc(arrays, func(a, b heap.Object) int { return cmp.Compare(a.Address, b.Address) })
	for _, array := range arrays {
		for first := 0; first < array.Length; first += pieceLength {
			pieces = append(pieces, piece{array, first, map[slot]*sightings{}})
		}
	}
	err := heap.Each(ctx, len(pieces), func(_, i int) {
		p := pieces[i]
		f := finder{to: to, slots: p.slots, holder: p.array}
		ix.ElementEdges(p.array, p.first, min(p.first+pieceLength, p.array.Length), f.visit)
	})
	all := map[slot]*sightings{}
	for _, p := range pieces {
		for s, found := range p.slots {
			sum := entry(all, s)
			sum.add(found.lowest[0], keep)
			sum.references += found.references - 1
		}
	}
	return all, err
}

// slotsTo finds the references to an object in all others. It keeps some holders of each slot, or all if keep is 0.
func slotsTo(ctx context.Context, ix *heap.Index, to target.Address, keep int) (map[slot]*sightings, error) {
	byCore, long := make([]map[slot]*sightings, heap.Cores()), make([][]heap.Object, heap.Cores())
	err := ix.EachPart(ctx, func(core int, part heap.Part) {
		if byCore[core] == nil {
			byCore[core] = map[slot]*sightings{}
		}
		f := finder{to: to, keep: keep, slots: byCore[core]}
		visit := f.visit
		for f.holder = range ix.Objects(part) {
			if o := &f.holder; o.Length > pieceLength && o.Class.Element == heap.Reference && o.Class.Flat == nil {
				long[core] = append(long[core], *o)
			} else {
				ix.Edges(*o, visit)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	inArrays, err := slotsInArrays(ctx, ix, slices.Concat(long...), to, keep)
	all := map[slot]*sightings{}
	for _, slots := range append(byCore, inArrays) {
		for s, found := range slots {
			sum := entry(all, s)
			sum.references, sum.objects, sum.lowest = sum.references+found.references, sum.objects+found.objects, append(sum.lowest, found.lowest...)
		}
	}
	for _, sum := range all {
		slices.SortFunc(sum.lowest, func(a, b sighting) int { return cmp.Compare(a.holder, b.holder) })
		sum.lowest = firstOf(sum.lowest, keep)
	}
	return all, err
}

func entry[K comparable, V any](all map[K]*V, key K) *V {
	if all[key] == nil {
		all[key] = new(V)
	}
	return all[key]
}

// firstOf returns at most n items, or all if n is 0.
func firstOf[T any](items []T, n int) []T {
	if n == 0 {
		return items
	}
	return items[:min(n, len(items))]
}
