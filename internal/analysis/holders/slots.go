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

// slotsTo finds the references to an object in all others. It keeps some holders of each slot, or all if keep is 0.
func slotsTo(ctx context.Context, ix *heap.Index, to target.Address, keep int) (map[slot]*sightings, error) {
	byCore := make([]map[slot]*sightings, heap.Cores())
	err := ix.EachPart(ctx, func(core int, part heap.Part) {
		if byCore[core] == nil {
			byCore[core] = map[slot]*sightings{}
		}
		var holder heap.Object
		// Where there are millions, most are in the slot of the one before.
		var recent slot
		var found *sightings
		visit := func(e heap.Edge) {
			if e.To != to {
				return
			}
			if s := slotOf(holder, e); s != recent {
				recent, found = s, entry(byCore[core], s)
			}
			found.add(sighting{holder.Address, e.Offset}, keep)
		}
		for holder = range ix.Objects(part) {
			ix.Edges(holder, visit)
		}
	})
	all := map[slot]*sightings{}
	for _, slots := range byCore {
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
