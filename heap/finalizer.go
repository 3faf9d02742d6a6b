package heap

import (
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// finalizers is two groups of roots, which the search fills with the referents that nothing stronger holds. All Finalizer
// objects are in one linked list, so a path through them would lead any object back to the head of the queue.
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

// awaitFinalizer puts the referents of some final references in their groups of roots.
func (g *Holding) awaitFinalizer(referents []waitingExit) {
	for _, e := range referents {
		if g.strengths[e.to] != NotHeld {
			continue
		}
		group, reference := g.GroupOf(g.finalizers.unqueued), g.ObjectOf(e.from)
		if at := g.finalizers.next; at != 0 && at+g.Format.Oops.Size <= reference.Size && g.Reference(reference.data[at:]) != 0 {
			group = g.GroupOf(g.finalizers.queued)
		}
		group.Holds = append(group.Holds, g.junctions[e.to])
	}
	for _, v := range []Vertex{g.finalizers.queued, g.finalizers.unqueued} {
		slices.Sort(g.GroupOf(v).Holds)
		g.listExitsOf(v)
	}
}

// IsFinalizerQueue reports whether a vertex is the group of what a collection has handed to the finalizer.
func (g *Holding) IsFinalizerQueue(v Vertex) bool { return v == g.finalizers.queued }

// Finalizable returns the bytes that only the finalizer keeps, and the part of them that is in its queue.
func (d *Dominators) Finalizable() (all, queued target.Size) {
	top := d.junctionsBelow(d.Root())
	for _, v := range d.below[top.first:top.end] {
		if d.StrengthOf(v) == ByFinalizer {
			all += d.Retained(v)
		}
	}
	return all, d.Retained(d.finalizers.queued)
}
