package holders

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// rootFinalizer is the kind of the garbage that is kept for its finalize method.
const rootFinalizer hotspot.RootKind = "finalizer"

// finalizers is two groups of roots, which a search fills with the referents that it meets. All Finalizer objects
// are in one linked list, so a path through them would lead any object back to the head of the queue.
type finalizers struct {
	queued, unqueued vertex
	// next is the offset of Reference.next, which the collector sets when it hands a reference over.
	next target.Size
}

func (g *graph) addFinalizers() {
	first := vertex(g.len())
	g.finalizers = finalizers{queued: first, unqueued: first + 1}
	g.virtuals = append(g.virtuals,
		virtual{kind: rootFinalizer, label: "the finalizer's queue", strength: byFinalizer},
		virtual{kind: rootFinalizer, label: "garbage that is not queued yet", strength: byFinalizer})
	for _, class := range g.classes {
		if class.Name == "java.lang.ref.FinalReference" {
			// Gather has read all fields.
			next, _ := g.view.VM.FindField(class, "next")
			g.finalizers.next = next.Offset
		}
	}
}

// awaitFinalizer adds the referent of a final reference to its group of roots.
func (g *graph) awaitFinalizer(reference heap.Node, referent vertex) {
	group := g.virtual(g.finalizers.unqueued)
	if at := g.finalizers.next; at != 0 && at+g.view.VM.Format.Oops.Size <= target.Size(len(reference.Data)) && g.set.Reference(reference.Data[at:]) != 0 {
		group = g.virtual(g.finalizers.queued)
	}
	group.holds = append(group.holds, referent)
}

// settleSoft adds to settled all that soft references keep, which no finalizer is waiting for.
func (r *retention) settleSoft() {
	var pending []vertex
	visit := func(v vertex) {
		if v != none && !r.settled.has(int32(v)) {
			r.settled.set(int32(v))
			pending = append(pending, v)
		}
	}
	for _, v := range r.softly {
		visit(v)
	}
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !r.isObject(v) {
			for _, to := range r.virtual(v).holds {
				visit(to)
			}
			continue
		}
		n := r.node(v)
		r.edges.Each(n, func(e heap.Edge) {
			if edgeStrength[e.Kind] <= bySoft {
				visit(r.end(n, e))
			}
		})
	}
}

// waiting returns the bytes that only the finalizer keeps, and the part of them that is in its queue.
func (g *graph) waiting(d dominators) (all, queued target.Size) {
	// The search opens that gate last, so it lies near the end.
	for p := len(d.Vertices) - 1; p > 0; p-- {
		switch d.Vertices[p] {
		case g.finalizers.queued:
			queued = d.Retained[p]
		case vertex(g.len() + finalizerGate):
			return d.Retained[p], queued
		}
	}
	return 0, 0
}
