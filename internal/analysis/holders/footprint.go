package holders

import (
	"cmp"
	"context"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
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

// Measure finds the footprint of the query's object, with the top classes, or all if top is 0.
func Measure(ctx context.Context, jvm *attach.JVM, q Query, top int) (Footprint, error) {
	return analyse(ctx, jvm, q, true, func(v *attach.View, set *heap.Reachable) (Footprint, error) {
		o, err := q.find(v, set)
		if err != nil {
			return Footprint{}, err
		}
		if !set.Has(o.Address) {
			return Footprint{}, notStrong(o.Address)
		}
		g, err := newGraph(v, set)
		if err != nil {
			return Footprint{}, err
		}
		d, err := g.dominate(q.Progress)
		if err != nil {
			return Footprint{}, err
		}
		start := vertex(g.numbers.Of(o.Address))
		retained := d.retainedBy(start, g.len())
		if !retained.has(int32(start)) {
			v.Note("the object is not strongly reachable, so it retains nothing")
		}
		f := Footprint{Address: o.Address, Class: o.Class.Name, SourceClass: o.Class.SourceName()}
		for i, share := range g.shares(start, retained) {
			if share.Objects > 0 {
				f.Classes = append(f.Classes, ClassShare{g.classes[i].Name, g.classes[i].SourceName(), share})
				f.Share = Share{f.Objects + share.Objects, f.Reachable + share.Reachable, f.RetainedObjects + share.RetainedObjects, f.Retained + share.Retained}
			}
		}
		slices.SortStableFunc(f.Classes, func(a, b ClassShare) int {
			return cmp.Or(cmp.Compare(b.Reachable, a.Reachable), cmp.Compare(a.Name, b.Name))
		})
		if top > 0 && len(f.Classes) > top {
			f.Classes, f.LeftOut = f.Classes[:top], len(f.Classes)-top
		}
		return f, nil
	})
}

// retainedBy returns the vertices that v dominates, itself included.
func (d dominators) retainedBy(v vertex, vertices int) bitset {
	retained, top := newBitset(vertices), d.placeOf(v)
	if top < 0 {
		return retained
	}
	places := newBitset(len(d.Vertices))
	for p := top; int(p) < len(d.Vertices); p++ {
		if p == top || places.has(int32(d.Dominators[p])) {
			places.set(int32(p))
			retained.set(int32(d.Vertices[p]))
		}
	}
	return retained
}

// shares counts what start reaches, by class number. It enters a class only if start retains it,
// since through a class and its loader any object reaches most of the heap.
func (g *graph) shares(start vertex, retained bitset) []Share {
	shares, seen, pending := make([]Share, len(g.classes)), newBitset(g.len()), []vertex{start}
	seen.set(int32(start))
	visit := func(v vertex) {
		if !seen.has(int32(v)) {
			seen.set(int32(v))
			pending = append(pending, v)
		}
	}
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		own := retained.has(int32(v))
		if !g.isObject(v) {
			for _, to := range g.virtual(v).holds {
				if own {
					visit(to)
				}
			}
			continue
		}
		n := g.node(v)
		if !own && v != start && isMirror(n) {
			continue
		}
		share, size := &shares[n.ClassNumber()], target.Size(len(n.Data))
		share.Objects, share.Reachable = share.Objects+1, share.Reachable+size
		if own {
			share.RetainedObjects, share.Retained = share.RetainedObjects+1, share.Retained+size
		}
		g.edges.Each(n, func(e heap.Edge) {
			if to := g.end(n, e); to != none && (edgeStrength[e.Kind] <= byStack || e.Kind == heap.EdgeFinal && retained.has(int32(to))) {
				visit(to)
			}
		})
	}
	return shares
}
