package heap

import (
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// finalizers is two groups of roots, which a search fills with the referents that it meets. All Finalizer objects
// are in one linked list, so a path through them would lead any object back to the head of the queue.
type finalizers struct {
	queued, unqueued Vertex
	// next is the offset of Reference.next, which the collector sets when it hands a reference over.
	next target.Size
}

func (g *Holding) addFinalizers() {
	first := Vertex(g.Order())
	g.finalizers = finalizers{queued: first, unqueued: first + 1}
	g.groups = append(g.groups,
		Group{Kind: RootFinalizer, About: "the finalizer's queue", Strength: ByFinalizer},
		Group{Kind: RootFinalizer, About: "garbage that is not queued yet", Strength: ByFinalizer})
	if class, _ := g.BootClass("java.lang.ref.FinalReference"); class != nil {
		next, _ := class.Field("next")
		g.finalizers.next = next.Offset
	}
}

// awaitFinalizer adds the referent of a final reference to its group of roots.
func (g *Holding) awaitFinalizer(reference Object, referent Vertex) {
	group := g.GroupOf(g.finalizers.unqueued)
	if at := g.finalizers.next; at != 0 && at+g.Format.Oops.Size <= reference.Size && g.Reference(reference.data[at:]) != 0 {
		group = g.GroupOf(g.finalizers.queued)
	}
	group.Holds = append(group.Holds, referent)
}

// hasFinalizable reports whether some final reference has a referent that no root holds.
func (r *retention) hasFinalizable() bool {
	unsettled := func(v Vertex) bool { return !r.settled.Has(v) }
	return slices.ContainsFunc(r.GroupOf(r.finalizers.queued).Holds, unsettled) || slices.ContainsFunc(r.GroupOf(r.finalizers.unqueued).Holds, unsettled)
}

// settleSoft adds to settled all that soft references keep, which no finalizer is waiting for.
func (r *retention) settleSoft() {
	var pending []Vertex
	visit := func(v Vertex) {
		if v != NoVertex && !r.settled.Has(v) {
			r.settled.Set(v)
			pending = append(pending, v)
		}
	}
	for _, v := range r.softly {
		visit(v)
	}
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !r.IsObject(v) {
			for _, to := range r.GroupOf(v).Holds {
				visit(to)
			}
			continue
		}
		n := r.ObjectOf(v)
		r.Edges(n, func(e Edge) {
			if e.Kind.Strength() <= BySoft {
				visit(r.End(n.Class, e))
			}
		})
	}
}

// IsFinalizable reports whether only the finalizer keeps a vertex of the tree.
func (d *Dominators) IsFinalizable(v Vertex) bool { return d.gateOf(v) == finalizerGate }

// IsFinalizerQueue reports whether a vertex is the group of what a collection has handed to the finalizer.
func (d *Dominators) IsFinalizerQueue(v Vertex) bool { return v == d.finalizers.queued }

// Finalizable returns the bytes that only the finalizer keeps, and the part of them that is in its queue.
func (d *Dominators) Finalizable() (all, queued target.Size) {
	// The search opens that gate last, so it lies near the end.
	for p := len(d.Vertices) - 1; p > 0; p-- {
		switch d.Vertices[p] {
		case d.finalizers.queued:
			queued = d.Retained[p]
		case Vertex(d.Order() + finalizerGate):
			return d.Retained[p], queued
		}
	}
	return 0, 0
}
