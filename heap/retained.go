package heap

import (
	"context"
	"slices"
)

// RetainedBy returns the vertices that an object dominates, itself included. Each climbs until it meets one whose answer is known.
func (d *Dominators) RetainedBy(ctx context.Context, top Vertex) (Bits[Vertex], error) {
	retained, outside := NewBits[Vertex](d.Order()), NewBits[Vertex](d.Order())
	if !d.InTree(top) {
		return retained, GaveUp(ctx)
	}
	retained.Set(top)
	return retained, d.eachVertices(ctx, func(_ int, first, end Vertex) {
		for v := first; v < end; v++ {
			known := v
			for known != NoVertex && !retained.IsClaimed(known) && !outside.IsClaimed(known) {
				known = d.Dominator(known)
			}
			side := outside
			if known != NoVertex && retained.IsClaimed(known) {
				side = retained
			}
			for at := v; at != known && side.Claim(at); {
				at = d.Dominator(at)
			}
		}
	})
}

// Beyond lists the other vertices that those which an object dominates lead to, along edges of at least a strength.
func (d *Dominators) Beyond(ctx context.Context, retained Bits[Vertex], weakest Strength) ([]Vertex, error) {
	// Each of them has another referrer, so it is a junction.
	leaving, beyond := slices.Clone(d.leaving), NewBits[Vertex](d.Order())
	for i := range leaving {
		leaving[i] &= retained[i]
	}
	err := d.scan(ctx, leaving, Watch(ctx), func(_ int, links []link) {
		for _, l := range links {
			if !retained.Has(l.to) && l.kind.Strength() <= weakest {
				beyond.Claim(l.to)
			}
		}
	})
	for i, group := range d.groups {
		for _, v := range group.Holds {
			if retained.Has(d.objects+Vertex(i)) && !retained.Has(v) {
				beyond.Set(v)
			}
		}
	}
	return slices.Collect(beyond.Between(0, Vertex(d.Order()))), err
}

// TallyOf counts some objects by class number.
func (g *Holding) TallyOf(ctx context.Context, objects Bits[Vertex]) ([]Tally, error) {
	counts := make([][]count, Cores())
	err := g.EachPart(ctx, func(core int, p Part) {
		v, end := g.VerticesOf(p)
		if !objects.hasAny(v, end) {
			return
		} else if counts[core] == nil {
			counts[core] = make([]count, len(g.tallies))
		}
		for in, a := range g.places(p) {
			if v++; objects.Has(v - 1) {
				class, data := g.decode(in, a)
				counts[core][class.number].add(data)
			}
		}
	})
	tallies := make([]Tally, len(g.tallies))
	for _, own := range counts {
		addCounts(tallies, own)
	}
	return tallies, err
}
