package heap

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
)

// errTooLarge means that the vertices or edges cannot be counted in 32 bits.
var errTooLarge = errors.New("the heap has more than 2,147,483,646 objects, or as many references to objects that have several")

// maxCount is a variable so that a test can reach it.
var maxCount = math.MaxInt32 - 1

// An exit is an edge to a junction.
type exit struct {
	to junction
	// from lies depth steps below its head.
	from     Vertex
	depth    uint8
	strength Strength
	// tag is that of its link.
	tag uint8
	// idle is set where the edge retains nothing.
	idle bool
}

func (e *exit) spot() spot { return spot{e.from, e.depth} }

// order decides between two exits that end equally short paths from one root. A collection changes the addresses, so they come last.
func (e *exit) order() uint64 { return uint64(e.tag)<<32 | uint64(e.from) }

// exitTable is the graph of junctions. The order of a junction's exits is a matter of chance.
type exitTable struct {
	// starts indexes exits for each junction that is an object, and ends with their number.
	starts []int32
	exits  []exit
	// ofGroups is for the junctions after those.
	ofGroups [][]exit
	memory   tables
}

func (t *exitTable) junctions() int { return len(t.starts) - 1 + len(t.ofGroups) }

func (t *exitTable) count() int {
	n := len(t.exits)
	for _, exits := range t.ofGroups {
		n += len(exits)
	}
	return n
}

func (t *exitTable) of(j junction) []exit {
	if group := int(j) - (len(t.starts) - 1); group >= 0 {
		return t.ofGroups[group]
	}
	return t.exits[t.starts[j]:t.starts[j+1]]
}

// foresee brings into the cache, in stages, the exits of the junctions that come after the first of a list.
// It returns those that will be wanted soonest.
func (t *exitTable) foresee(next []junction) []exit {
	const lead = 6
	if len(next) <= 3*lead {
		return nil
	}
	prefetch(&t.starts[min(int(next[3*lead]), len(t.starts)-1)])
	if exits := t.of(next[2*lead]); len(exits) > 0 {
		prefetch(&exits[0])
	}
	exits := t.of(next[lead])
	return exits[:min(len(exits), batchSize)]
}

// listExits sorts the exits by their heads.
func (g *Holding) listExits(ctx context.Context, found []*exitFinder) error {
	t := &g.exits
	t.ofGroups = make([][]exit, len(g.groups))
	for i := range g.groups {
		g.listExitsOf(g.objects + Vertex(i))
	}
	var blocks [][]foundExit
	total := 0
	for _, f := range found {
		for _, block := range f.blocks {
			blocks, total = slices.AppendSeq(blocks, slices.Chunk(block, verticesPerTask)), total+len(block)
		}
	}
	if total+t.count() > maxCount {
		return errTooLarge
	}
	if t.starts, t.exits = take[int32](&t.memory, len(g.junctions)-len(g.groups)+1), take[exit](&t.memory, total); t.memory.err != nil {
		return t.memory.err
	}
	if err := Each(ctx, len(blocks), func(_, i int) { t.place(blocks[i], false) }); err != nil {
		return err
	}
	for j := 1; j < len(t.starts); j++ {
		t.starts[j] += t.starts[j-1]
	}
	return Each(ctx, len(blocks), func(_, i int) { t.place(blocks[i], true) })
}

// place counts some exits, or stores them below their heads' ends. Neighbours of one head go together, so that the cores seldom meet there.
func (t *exitTable) place(found []foundExit, store bool) {
	for batch := range slices.Chunk(found, 8*batchSize) {
		var places [8 * batchSize]int32
		for i := range batch {
			prefetch(&t.starts[batch[i].head])
		}
		for first, end := 0, 0; first < len(batch); first = end {
			for end < len(batch) && batch[end].head == batch[first].head {
				end++
			}
			if !store {
				atomic.AddInt32(&t.starts[batch[first].head], int32(end-first))
				continue
			}
			at := atomic.AddInt32(&t.starts[batch[first].head], int32(first-end))
			for i := first; i < end; i++ {
				places[i] = at + int32(i-first)
			}
		}
		for i := 0; store && i < len(batch); i++ {
			t.exits[places[i]] = batch[i].exit
		}
	}
}

func (g *Holding) listExitsOf(group Vertex) {
	holds := g.GroupOf(group).Holds
	exits := make([]exit, len(holds))
	for i, v := range holds {
		exits[i] = exit{to: g.junctionAt(v), from: group}
	}
	g.exits.ofGroups[group-g.objects] = exits
}
