package holders

import (
	"runtime"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/dominator"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

type place = dominator.Place

// retention is the graph as the dominator tree sees it. Stacks and finalizers retain only what nothing
// stronger does: otherwise a thread that is passing through a map would split it, and take a piece.
// The search is depth-first, so each lies behind a gate that opens when all that is stronger has been seen.
type retention struct {
	*graph
	// extra holds the successors of the gates, and then of one vertex for each thread's stack.
	extra [][]vertex
	open  strength
	// seen is what has been expanded, and settled what had been when the last gate opened.
	seen, settled bitset
	// borrowed is the settled objects that a stack leads to.
	borrowed bitset
	before   [gates]bitset
	// softly is the referents of the soft references that have been seen.
	softly []vertex
}

const (
	rootGate = iota
	jvmGate
	stackGate
	finalizerGate
	gates
)

// gateStrength is that of the roots behind each gate.
var gateStrength = [gates]strength{byName, byJVM, byStack, byFinalizer}

func newRetention(g *graph) *retention {
	r := &retention{graph: g, extra: make([][]vertex, gates), open: byVirtualThread}
	first, stacks := vertex(g.len()), map[int]int{}
	// The search takes the last successor first.
	r.extra[rootGate] = []vertex{first + finalizerGate, first + stackGate, first + jvmGate}
	for i, group := range g.virtuals {
		above := slices.Index(gateStrength[:], group.strength)
		switch {
		case group.kind == "" || above < 0:
			continue
		case group.strength == byStack:
			if stacks[group.stack] == 0 {
				stacks[group.stack] = len(r.extra)
				r.extra[stackGate] = append(r.extra[stackGate], first+vertex(len(r.extra)))
				r.extra = append(r.extra, nil)
			}
			above = stacks[group.stack]
		}
		r.extra[above] = append(r.extra[above], g.objects+vertex(i))
	}
	r.seen, r.borrowed = newBitset(r.Len()), newBitset(r.Len())
	return r
}

func (r *retention) Len() int { return r.len() + len(r.extra) }

func (r *retention) Expand(v vertex, successors []vertex) ([]vertex, target.Size) {
	r.seen.set(int32(v))
	first, size := len(successors), target.Size(0)
	switch gate := int(v) - r.len(); {
	case r.isObject(v):
		n := r.node(v)
		successors, size = r.follow(n, successors), target.Size(len(n.Data))
	case gate < 0:
		successors = append(successors, r.virtual(v).holds...)
	default:
		if gate > rootGate && gate < gates {
			r.before[gate] = slices.Clone(r.seen)
		}
		if gate == stackGate || gate == finalizerGate {
			r.open, r.settled = gateStrength[gate], r.before[gate]
		}
		if gate == finalizerGate && slices.ContainsFunc(r.virtual(r.finalizers.unqueued).holds, func(v vertex) bool { return !r.settled.has(int32(v)) }) {
			r.settleSoft()
		}
		successors = append(successors, r.extra[gate]...)
	}
	if r.settled == nil {
		return successors, size
	}
	kept := successors[:first]
	for _, to := range successors[first:] {
		if !r.settled.has(int32(to)) {
			kept = append(kept, to)
		} else if r.open == byStack {
			r.borrowed.set(int32(to))
		}
	}
	return kept, size
}

func (r *retention) follow(n heap.Node, successors []vertex) []vertex {
	if element := n.Class().Element; element != 0 && element != hotspot.Reference && r.lasting[n.ClassNumber()] {
		return successors
	}
	first := len(successors)
	r.edges.Each(n, func(e heap.Edge) {
		switch to := r.end(n, e); {
		case to == none:
		case e.Kind == heap.EdgeSoft:
			r.softly = append(r.softly, to)
		case edgeStrength[e.Kind] <= r.open:
			successors = append(successors, to)
		case e.Kind == heap.EdgeFinal:
			r.awaitFinalizer(n, to)
		}
	})
	// The search needs no stack for a list if it takes each node's link last.
	if own := successors[first:]; len(own) > 1 && !n.Class().IsArray() {
		for i, to := range own {
			if r.isObject(to) && !r.seen.has(int32(to)) && r.node(to).Class() == n.Class() {
				own[0], own[i] = own[i], own[0]
				break
			}
		}
	}
	return successors
}

// dominators is a dominator tree of the objects.
type dominators struct {
	*dominator.Tree
	// borrowed is the places at or below which a stack refers to something.
	borrowed bitset
	// before holds the vertices that were reached before each gate opened.
	before [gates]bitset
}

func (g *graph) dominate(progress Progress) (dominators, error) {
	r := newRetention(g)
	meter := progress.start("finding holders", 2*int64(g.objects))
	defer meter.Clear()
	tree, err := dominator.Build(r, vertex(g.len()+rootGate), meter.Add)
	if err != nil {
		return dominators{}, err
	}
	d := dominators{tree, newBitset(len(tree.Vertices)), r.before}
	for p := int32(len(tree.Vertices) - 1); p > 0; p-- {
		if r.borrowed.has(int32(tree.Vertices[p])) || d.borrowed.has(p) {
			d.borrowed.set(p)
			d.borrowed.set(int32(tree.Dominators[p]))
		}
	}
	// What comes next takes the room of the working memory.
	runtime.GC()
	return d, nil
}

// gateOf returns the gate behind which a vertex was found.
func (d dominators) gateOf(v vertex) (gate int) {
	for gate+1 < gates && !d.before[gate+1].has(int32(v)) {
		gate++
	}
	return gate
}

// placeOf returns -1 for a vertex that is not strongly held.
func (d dominators) placeOf(v vertex) place { return place(slices.Index(d.Vertices, v)) }
