package holders

import (
	"cmp"
	"context"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Share is what an object reaches, itself included, and the part of that which it alone keeps alive.
type Share struct {
	Objects         int64       `json:"objects"`
	Reachable       target.Size `json:"reachable_bytes"`
	RetainedObjects int64       `json:"retained_objects"`
	Retained        target.Size `json:"retained_bytes"`
}

func (s *Share) add(more Share) {
	*s = Share{s.Objects + more.Objects, s.Reachable + more.Reachable, s.RetainedObjects + more.RetainedObjects, s.Retained + more.Retained}
}

// ClassShare is the Share of one class.
type ClassShare struct {
	Name       string `json:"name"`
	SourceName string `json:"-"`
	Share
}

// Footprint is the Share of one object.
type Footprint struct {
	Address     target.Address `json:"address"`
	Class       string         `json:"class"`
	SourceClass string         `json:"-"`
	Share
	// Classes has the most reachable bytes first.
	Classes []ClassShare `json:"classes"`
	LeftOut int          `json:"left_out"`
}

// FootprintIn finds the footprint of the query's object, with the top classes, or all if top is 0.
func FootprintIn(ctx context.Context, ix *heap.Index, q Query, top int) (Footprint, error) {
	o, err := q.find(ix)
	if err != nil {
		return Footprint{}, err
	}
	if !ix.Has(o.Address) {
		return Footprint{}, notStrong(o.Address)
	}
	ix = ix.Narrowest(o.Address)
	d, err := ix.Dominators(ctx, q.Progress)
	if err != nil {
		return Footprint{}, err
	}
	start := d.VertexAt(o.Address)
	shares, err := sharesOf(ctx, d, start)
	if err != nil {
		return Footprint{}, err
	}
	if !d.InTree(start) {
		ix.Note("the object is not strongly reachable, so it retains nothing")
	}
	f := Footprint{Address: o.Address, Class: o.Class.Name, SourceClass: o.Class.SourceName()}
	for i, share := range shares {
		if class := ix.Tallies()[i].Class; share.Objects > 0 {
			f.Classes = append(f.Classes, ClassShare{class.Name, class.SourceName(), share})
			f.add(share)
		}
	}
	slices.SortStableFunc(f.Classes, func(a, b ClassShare) int {
		return cmp.Or(cmp.Compare(b.Reachable, a.Reachable), cmp.Compare(a.Name, b.Name))
	})
	if top > 0 && len(f.Classes) > top {
		f.Classes, f.LeftOut = f.Classes[:top], len(f.Classes)-top
	}
	return f, nil
}

// sharesOf counts what start reaches, by class number. It enters a class only if start retains it,
// since through a class and its loader any object reaches most of the heap.
func sharesOf(ctx context.Context, d *heap.Dominators, start heap.Vertex) ([]Share, error) {
	retained, err := d.RetainedBy(ctx, start)
	if err != nil {
		return nil, err
	}
	own, err := d.TallyOf(ctx, retained)
	if err != nil {
		return nil, err
	}
	from := []heap.Vertex{start}
	if retained.Has(start) {
		if from, err = d.Beyond(ctx, retained, heap.ByStack); err != nil {
			return nil, err
		}
	}
	seen, cores := retained, make([][]Share, heap.Cores())
	for _, v := range from {
		seen.Set(v)
	}
	for i := range cores {
		cores[i] = make([]Share, len(own))
	}
	follow := func(_, to heap.Vertex, kind heap.EdgeKind) bool {
		return kind.Strength() <= heap.ByStack && seen.Claim(to)
	}
	err = heap.Walk(ctx, d.Holding, [][]heap.Vertex{from}, follow, func(core int, v *heap.Visit[struct{}]) bool {
		if v.Class == nil || v.Vertex != start && v.Class.Name == heap.MirrorClass {
			return false
		}
		cores[core][v.Class.Number()].add(Share{Objects: 1, Reachable: v.Size})
		return true
	})
	shares := make([]Share, len(own))
	for i, tally := range own {
		shares[i] = Share{tally.Instances, tally.Bytes, tally.Instances, tally.Bytes}
		for _, beyond := range cores {
			shares[i].add(beyond[i])
		}
	}
	return shares, err
}
