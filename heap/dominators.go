package heap

import (
	"context"
	"math/bits"
	"slices"
)

// Dominators is a dominator tree of the objects that are held more than softly. It is safe for concurrent use.
//
// Stacks and finalizers retain only what nothing stronger does: otherwise a thread that is passing through a map
// would split it, and take a piece. So an edge counts only within one tier.
type Dominators struct {
	*Holding
	// dominators is indexed by junction, and has NoVertex for the root and for what is not in the tree.
	dominators []Vertex
	sums       sums
	// summed is set once the sums are whole. A fault in a mapped file may have ended them with no error.
	summed bool
	// borrowed is the vertices at or below which a stack refers to something.
	borrowed Bits[Vertex]
	// above is the vertices that are the dominator of a junction. The nth has those from starts[n] on in below.
	above       Bits[Vertex]
	aboveBefore []int32
	starts      []int32
	below       []Vertex
}

type tier uint8

const (
	noTier tier = iota
	rootTier
	stackTier
	finalizerTier
)

var tiers = [NotHeld + 1]tier{ByName: rootTier, ByContext: rootTier, ByJVM: rootTier, ByVirtualThread: rootTier, ByStack: stackTier, ByFinalizer: finalizerTier}

// TablesPerByte is what a Holding and its Dominators take from the Room for each byte of used heap:
// about 20 bytes for each object, which is seldom under 32 bytes on average.
const TablesPerByte = 20.0 / 32

// HoldingPerByte is what they, and a walk, take from Go's heap: the numbering, and some bits for each object.
const HoldingPerByte = 1.0 / 24

// Dominators computes the tree, the first time that it is asked.
func (ix *Index) Dominators(ctx context.Context, progress Progress) (*Dominators, error) {
	g, err := ix.Holding(ctx, progress)
	if err != nil {
		return nil, err
	}
	ix.lock.Lock()
	defer ix.lock.Unlock()
	if ix.dominators != nil && ix.dominators.summed {
		return ix.dominators, nil
	}
	stage := progress.Start(ctx, "finding holders", junctionSteps*int64(len(g.junctions))+int64(g.objects))
	defer stage.End()
	if ix.dominators == nil {
		d := &Dominators{Holding: g, borrowed: NewBits[Vertex](g.Order())}
		if err := d.findDominators(ctx, stage); err != nil {
			return nil, err
		}
		// The sizes take the room of the exits, so this much is kept even if they fail.
		g.exits.memory.release()
		g.exits, ix.dominators = exitTable{}, d
	}
	if err := ix.dominators.addUp(ctx, stage); err != nil {
		return nil, err
	}
	ix.dominators.summed = true
	return ix.dominators, nil
}

// junctionSteps is about how many steps of its stage findDominators takes for each junction.
const junctionSteps = 5

func (d *Dominators) findDominators(ctx context.Context, stage *Stage) (err error) {
	kept, work := &tables{room: d.Room}, tables{room: d.Room}
	defer kept.releaseIf(&err)
	defer work.release()
	lent, err := d.separateTiers(ctx)
	if err != nil {
		return err
	}
	tree, err := buildTree(&d.exits, d.junctionAt(d.Root()), &work, stage)
	if err != nil {
		return err
	}
	if d.dominators = take[Vertex](kept, len(d.junctions)); kept.err != nil {
		return kept.err
	}
	if err := d.refine(tree, stage); err != nil {
		return err
	}
	for j := range lent.Between(0, junction(len(d.junctions))) {
		for v := d.junctions[j]; v != NoVertex && d.borrowed.Claim(v); {
			v = d.Dominator(v)
		}
	}
	return d.listJunctions(kept)
}

// separateTiers makes idle the exits that retain nothing. It returns the junctions that a stack refers to, and something stronger holds.
func (d *Dominators) separateTiers(ctx context.Context) (Bits[junction], error) {
	lent, root := NewBits[junction](len(d.junctions)), d.junctionAt(d.Root())
	return lent, eachRun(ctx, len(d.junctions), func(_ int, first, end junction) {
		for j := first; j < end; j++ {
			exits, own := d.exits.of(j), tiers[d.strengths[j]]
			for i := range exits {
				e := &exits[i]
				other := tiers[d.strengths[e.to]]
				holds := e.strength <= ByStack || e.strength == ByFinalizer && own == finalizerTier
				e.idle = other == noTier || j != root && (other != own || !holds)
				if holds && own == stackTier && other == rootTier {
					lent.Claim(e.to)
				}
			}
		}
	})
}

// listJunctions sorts the junctions by their dominators.
func (d *Dominators) listJunctions(kept *tables) error {
	d.above = NewBits[Vertex](d.Order())
	for _, v := range d.dominators {
		if v != NoVertex {
			d.above.Set(v)
		}
	}
	d.aboveBefore = make([]int32, len(d.above)+1)
	for i, word := range d.above {
		d.aboveBefore[i+1] = d.aboveBefore[i] + int32(bits.OnesCount64(word))
	}
	d.starts, d.below = take[int32](kept, int(d.aboveBefore[len(d.above)])+1), take[Vertex](kept, len(d.junctions))
	if kept.err != nil {
		return kept.err
	}
	for _, v := range d.dominators {
		if v != NoVertex {
			d.starts[d.above.rank(d.aboveBefore, v)]++
		}
	}
	for i := 1; i < len(d.starts); i++ {
		d.starts[i] += d.starts[i-1]
	}
	for j, v := range slices.Backward(d.dominators) {
		if v != NoVertex {
			start := &d.starts[d.above.rank(d.aboveBefore, v)]
			*start--
			d.below[*start] = d.junctions[j]
		}
	}
	return nil
}

// junctionsBelow returns where below has the junctions whose dominator is a vertex.
func (d *Dominators) junctionsBelow(v Vertex) stretch {
	if !d.above.Has(v) {
		return stretch{}
	}
	n := d.above.rank(d.aboveBefore, v)
	return stretch{d.starts[n], d.starts[n+1]}
}

// Dominator returns the nearest vertex through which every path to one of the tree passes. The Root has NoVertex.
func (d *Dominators) Dominator(v Vertex) Vertex {
	if d.isJunction(v) {
		return d.dominators[d.junctionAt(v)]
	}
	return d.onlyReferrer(v)
}

// InTree reports whether an object is held more than softly. The vertex may be NoVertex.
func (d *Dominators) InTree(v Vertex) bool {
	return v != NoVertex && d.dominators[d.junctionAbove(v)] != NoVertex
}

// AlsoOnStack reports whether a thread's stack refers to something at or below a vertex, which something stronger holds.
func (d *Dominators) AlsoOnStack(v Vertex) bool { return d.borrowed.Has(v) }
