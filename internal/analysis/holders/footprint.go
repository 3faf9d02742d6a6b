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
	d, err := ix.Dominators(ctx, q.Progress)
	if err != nil {
		return Footprint{}, err
	}
	start, stage := d.VertexAt(o.Address), heap.Watch(ctx)
	retained := d.RetainedBy(start)
	if !retained.Has(start) {
		ix.Note("the object is not strongly reachable, so it retains nothing")
	}
	f := Footprint{Address: o.Address, Class: o.Class.Name, SourceClass: o.Class.SourceName()}
	for i, share := range shares(stage, d.Holding, start, retained) {
		if class := ix.Tallies()[i].Class; share.Objects > 0 {
			f.Classes = append(f.Classes, ClassShare{class.Name, class.SourceName(), share})
			f.Share = Share{f.Objects + share.Objects, f.Reachable + share.Reachable, f.RetainedObjects + share.RetainedObjects, f.Retained + share.Retained}
		}
	}
	slices.SortStableFunc(f.Classes, func(a, b ClassShare) int {
		return cmp.Or(cmp.Compare(b.Reachable, a.Reachable), cmp.Compare(a.Name, b.Name))
	})
	if top > 0 && len(f.Classes) > top {
		f.Classes, f.LeftOut = f.Classes[:top], len(f.Classes)-top
	}
	return f, stage.Err()
}

// shares counts what start reaches, by class number. It enters a class only if start retains it,
// since through a class and its loader any object reaches most of the heap.
func shares(stage *heap.Stage, g *heap.Holding, start heap.Vertex, retained heap.Bits[heap.Vertex]) []Share {
	shares, seen, pending := make([]Share, len(g.Tallies())), heap.NewBits[heap.Vertex](g.Order()), []heap.Vertex{start}
	seen.Set(start)
	visit := func(v heap.Vertex) {
		if !seen.Has(v) {
			seen.Set(v)
			pending = append(pending, v)
		}
	}
	for len(pending) > 0 && stage.Step() {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		own := retained.Has(v)
		if !g.IsObject(v) {
			for _, to := range g.GroupOf(v).Holds {
				if own {
					visit(to)
				}
			}
			continue
		}
		n := g.ObjectOf(v)
		if !own && v != start && n.Class.Name == heap.MirrorClass {
			continue
		}
		share, size := &shares[n.Class.Number()], n.Size
		share.Objects, share.Reachable = share.Objects+1, share.Reachable+size
		if own {
			share.RetainedObjects, share.Retained = share.RetainedObjects+1, share.Retained+size
		}
		g.Edges(n, func(e heap.Edge) {
			if to := g.End(n.Class, e); to != heap.NoVertex && (e.Kind.Strength() <= heap.ByStack || e.Kind == heap.EdgeFinal && retained.Has(to)) {
				visit(to)
			}
		})
	}
	return shares
}
