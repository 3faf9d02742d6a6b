package heap

import (
	"context"
	"runtime"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// retention is the graph as the dominator tree sees it. Stacks and finalizers retain only what nothing
// stronger does: otherwise a thread that is passing through a map would split it, and take a piece.
// The search is depth-first, so each lies behind a gate that opens when all that is stronger has been seen.
type retention struct {
	*Holding
	// extra holds the successors of the gates, and then of one vertex for each thread's stack.
	extra [][]Vertex
	open  Strength
	// seen is what has been expanded, and settled what had been when the last gate opened.
	seen, settled Bits[Vertex]
	// borrowed is the settled objects that a stack leads to.
	borrowed Bits[Vertex]
	before   [gates]Bits[Vertex]
	// softly is the referents of the soft references that have been seen.
	softly []Vertex
}

const (
	rootGate = iota
	jvmGate
	stackGate
	finalizerGate
	gates
)

// gateStrength is that of the roots behind each gate.
var gateStrength = [gates]Strength{ByName, ByJVM, ByStack, ByFinalizer}

func newRetention(g *Holding) *retention {
	r := &retention{Holding: g, extra: make([][]Vertex, gates), open: ByVirtualThread}
	first, stacks := Vertex(g.Order()), map[target.Address]int{}
	// The search takes the last successor first.
	r.extra[rootGate] = []Vertex{first + finalizerGate, first + stackGate, first + jvmGate}
	for i, group := range g.groups {
		above := slices.Index(gateStrength[:], group.Strength)
		switch {
		case group.Kind == "" || above < 0:
			continue
		case group.Strength == ByStack:
			if stacks[group.Thread] == 0 {
				stacks[group.Thread] = len(r.extra)
				r.extra[stackGate] = append(r.extra[stackGate], first+Vertex(len(r.extra)))
				r.extra = append(r.extra, nil)
			}
			above = stacks[group.Thread]
		}
		r.extra[above] = append(r.extra[above], g.objects+Vertex(i))
	}
	r.seen, r.borrowed = NewBits[Vertex](r.Len()), NewBits[Vertex](r.Len())
	return r
}

func (r *retention) Len() int { return r.Order() + len(r.extra) }

func (r *retention) Expand(v Vertex, successors []Vertex) ([]Vertex, target.Size) {
	r.seen.Set(v)
	first, size := len(successors), target.Size(0)
	switch gate := int(v) - r.Order(); {
	case r.IsObject(v):
		n := r.ObjectOf(v)
		successors, size = r.follow(n, successors), n.Size
	case gate < 0:
		successors = append(successors, r.GroupOf(v).Holds...)
	default:
		if gate > rootGate && gate < gates {
			r.before[gate] = slices.Clone(r.seen)
		}
		if gate == stackGate || gate == finalizerGate {
			r.open, r.settled = gateStrength[gate], r.before[gate]
		}
		if gate == finalizerGate && r.hasFinalizable() {
			r.settleSoft()
		}
		successors = append(successors, r.extra[gate]...)
	}
	if r.settled == nil {
		return successors, size
	}
	kept := successors[:first]
	for _, to := range successors[first:] {
		if !r.settled.Has(to) {
			kept = append(kept, to)
		} else if r.open == ByStack {
			r.borrowed.Set(to)
		}
	}
	return kept, size
}

func (r *retention) follow(n Object, successors []Vertex) []Vertex {
	if element := n.Class.Element; element != 0 && element != Reference && r.Lasts(n.Class) {
		return successors
	}
	first := len(successors)
	r.Edges(n, func(e Edge) {
		switch to := r.End(n.Class, e); {
		case to == NoVertex:
		case e.Kind == EdgeSoft:
			r.softly = append(r.softly, to)
		case e.Kind.Strength() <= r.open:
			successors = append(successors, to)
		case e.Kind == EdgeFinal:
			r.awaitFinalizer(n, to)
		}
	})
	// The search needs no stack for a list if it takes each node's link last.
	if own := successors[first:]; len(own) > 1 && !n.Class.IsArray() {
		for i, to := range own {
			if r.IsObject(to) && !r.seen.Has(to) && r.ObjectOf(to).Class == n.Class {
				own[0], own[i] = own[i], own[0]
				break
			}
		}
	}
	return successors
}

// Dominators is a dominator tree of the objects that are held more than softly. Its root is no vertex of the Holding.
type Dominators struct {
	*Holding
	*Tree
	// borrowed is the places at or below which a stack refers to something.
	borrowed Bits[Place]
	// before holds the vertices that were reached before each gate opened.
	before [gates]Bits[Vertex]
}

// DominatorsPerByte is the memory that Dominators, and searches after it, take for each byte of used heap:
// 40 bytes for each object, which is seldom under 32 bytes on average.
const DominatorsPerByte = 40.0 / 32

// Dominators computes the tree, the first time that it is asked.
func (ix *Index) Dominators(ctx context.Context, progress Progress) (*Dominators, error) {
	ix.dominatorsLock.Lock()
	defer ix.dominatorsLock.Unlock()
	if ix.dominators != nil {
		return ix.dominators, nil
	}
	g, err := ix.holding()
	if err != nil {
		return nil, err
	}
	r, stage := newRetention(g), progress.Start(ctx, "finding holders", 2*int64(g.objects))
	defer stage.End()
	tree, err := buildTree(r, Vertex(g.Order()+rootGate), stage)
	if err != nil {
		return nil, err
	}
	d := &Dominators{g, tree, NewBits[Place](len(tree.Vertices)), r.before}
	for p := Place(len(tree.Vertices) - 1); p > 0; p-- {
		if r.borrowed.Has(tree.Vertices[p]) || d.borrowed.Has(p) {
			d.borrowed.Set(p)
			d.borrowed.Set(tree.Parents[p])
		}
	}
	// What comes next takes the room of the working memory.
	runtime.GC()
	ix.dominators = d
	return d, nil
}

// gateOf returns the gate behind which a vertex was found.
func (d *Dominators) gateOf(v Vertex) (gate int) {
	for gate+1 < gates && !d.before[gate+1].Has(v) {
		gate++
	}
	return gate
}

// PlaceOf returns -1 for a vertex that is not in the tree.
func (d *Dominators) PlaceOf(v Vertex) Place { return Place(slices.Index(d.Vertices, v)) }

// AlsoOnStack reports whether a thread's stack refers to something at or below a place, which something stronger holds.
func (d *Dominators) AlsoOnStack(p Place) bool { return d.borrowed.Has(p) }

// RetainedBy returns the vertices that v dominates, itself included.
func (d *Dominators) RetainedBy(v Vertex) Bits[Vertex] {
	retained, top := NewBits[Vertex](d.Order()), d.PlaceOf(v)
	if top < 0 {
		return retained
	}
	places := NewBits[Place](len(d.Vertices))
	for p := top; int(p) < len(d.Vertices); p++ {
		if p == top || places.Has(d.Parents[p]) {
			places.Set(p)
			retained.Set(d.Vertices[p])
		}
	}
	return retained
}
