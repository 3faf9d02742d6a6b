package heap

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
)

// Most objects have one referrer, which then dominates them and lies on their shortest path. The others are junctions.
// So each junction is the head of a tree of plain objects, and an exit is an edge from such a tree to a junction.
// Only the far smaller graph of junctions and exits needs a search.

// junction numbers the junctions, in the order of their vertices. Each group is one, and so is what a group
// or any but a strong edge leads to.
type junction int32

// referrer is what a Holding keeps for each vertex: the vertex of its only referrer plus one, or the complement of its junction.
type referrer = int32

// several stands for a junction that has no number yet.
const several referrer = -1

func (g *Holding) isJunction(v Vertex) bool     { return g.referrers[v] <= 0 }
func (g *Holding) junctionAt(v Vertex) junction { return junction(^g.referrers[v]) }
func (g *Holding) onlyReferrer(v Vertex) Vertex { return Vertex(g.referrers[v] - 1) }

// condenser finds the junctions and their exits, on all cores.
type condenser struct {
	*Holding
	// spots holds the packed spot of each plain object at or above one that is leaving, and 0 for the others.
	spots []uint64
}

// condenseSteps is how many steps of its stage condense takes for each object.
const condenseSteps = 2

func (g *Holding) condense(ctx context.Context, stage *Stage) error {
	work := tables{room: g.Room}
	defer work.release()
	g.referrers, g.leaving = take[referrer](&g.kept, g.Order()), NewBits[Vertex](g.Order())
	c := &condenser{Holding: g, spots: take[uint64](&work, g.Order())}
	if err := cmp.Or(g.kept.err, work.err); err != nil {
		return err
	}
	for i, group := range g.groups {
		g.referrers[int(g.objects)+i] = several
		for _, v := range group.Holds {
			g.referrers[v] = several
		}
	}
	if err := g.scan(ctx, nil, stage, c.noteReferrers); err != nil {
		return err
	}
	if err := c.findSpots(ctx); err != nil {
		return err
	}
	if err := c.numberJunctions(ctx); err != nil {
		return err
	}
	found, err := c.findExits(ctx, stage)
	for _, f := range found {
		defer f.memory.release()
	}
	if work.release(); err != nil {
		return err
	}
	return g.listExits(ctx, found)
}

func (c *condenser) noteReferrers(_ int, links []link) {
	for i := range links {
		l := &links[i]
		known := &c.referrers[l.to]
		first := atomic.LoadInt32(known)
		if first == 0 && l.kind.Strength() == ByName && atomic.CompareAndSwapInt32(known, 0, referrer(l.from+1)) {
			continue
		}
		// What thousands refer to is only read, so the cores do not fight over it.
		if c.leaving.Claim(l.from); first != several {
			if first = atomic.SwapInt32(known, several); first > 0 {
				c.leaving.Claim(Vertex(first - 1))
			}
		}
	}
}

// maxDepth bounds the way from an exit up to its head: on a longer one, every so many objects are made junctions too.
// It is a variable so that a test can reach it.
var maxDepth = 32

// A spot is a vertex in a tree, and its distance from the head.
type spot struct {
	vertex Vertex
	depth  uint8
}

// meet returns the nearest spot at or above two of one tree.
func (g *Holding) meet(a, b spot) spot {
	for a.vertex != b.vertex {
		if a.depth < b.depth {
			a, b = b, a
		}
		a = spot{g.onlyReferrer(a.vertex), a.depth - 1}
	}
	return a
}

// headOf returns the head of a vertex's tree and how far below that it lies, if that is known yet.
func (c *condenser) headOf(v Vertex) (head Vertex, depth int, known bool) {
	if c.isJunction(v) {
		return v, 0, true
	}
	packed := atomic.LoadUint64(&c.spots[v])
	return Vertex(packed>>8) - 1, int(uint8(packed)), packed != 0
}

func (c *condenser) findSpots(ctx context.Context) error {
	cuts := make([][]Vertex, Cores())
	err := c.eachVertices(ctx, func(core int, first, end Vertex) {
		found := cuts[core]
		for batch := range slices.Chunk(slices.Collect(c.leaving.Between(first, end)), 4*batchSize) {
			c.scout(batch)
			for _, v := range batch {
				found = c.climb(v, found)
			}
		}
		cuts[core] = found
	})
	for _, v := range slices.Concat(cuts...) {
		if !c.isJunction(v) {
			c.leaving.Set(c.onlyReferrer(v))
			c.referrers[v] = several
		}
	}
	return err
}

// scout brings into the cache the first steps up from some vertices, for all of them at once.
func (c *condenser) scout(from []Vertex) {
	const steps = 4
	var room [4 * batchSize]Vertex
	for range steps {
		next := room[:0]
		for _, v := range from {
			if _, _, known := c.headOf(v); !known {
				v = c.onlyReferrer(v)
				prefetch(&c.referrers[v])
				prefetch(&c.spots[v])
				next = append(next, v)
			}
		}
		from = next
	}
}

// climb fills in the spots from a vertex up to one that is known, and appends the objects that are to be junctions.
// Two cores that take the same way write the same.
func (c *condenser) climb(v Vertex, cuts []Vertex) []Vertex {
	steps := 0
	topHead, topDepth, known := c.headOf(v)
	for top := v; !known; steps++ {
		top = c.onlyReferrer(top)
		topHead, topDepth, known = c.headOf(top)
	}
	for steps > 0 {
		head, depth := topHead, (topDepth+steps)%maxDepth
		if depth < steps {
			head = v
			for range depth {
				head = c.onlyReferrer(head)
			}
			cuts = append(cuts, head)
		}
		for ; depth >= 0 && steps > 0; depth, steps = depth-1, steps-1 {
			atomic.StoreUint64(&c.spots[v], uint64(head+1)<<8|uint64(depth))
			v = c.onlyReferrer(v)
		}
	}
	return cuts
}

func (c *condenser) numberJunctions(ctx context.Context) error {
	before := make([]junction, c.Order()/verticesPerTask+2)
	err := c.eachVertices(ctx, func(_ int, first, end Vertex) {
		n := junction(0)
		for v := first; v < end; v++ {
			if c.isJunction(v) {
				n++
			}
		}
		before[first/verticesPerTask+1] = n
	})
	for i := 1; i < len(before); i++ {
		before[i] += before[i-1]
	}
	if c.junctions = take[Vertex](&c.kept, int(before[len(before)-1])); err != nil || c.kept.err != nil {
		return cmp.Or(err, c.kept.err)
	}
	return c.eachVertices(ctx, func(_ int, first, end Vertex) {
		for v, j, last := first, before[first/verticesPerTask], before[first/verticesPerTask+1]; j < last && v < end; v++ {
			if c.isJunction(v) {
				c.junctions[j], c.referrers[v] = v, ^referrer(j)
				j++
			}
		}
	})
}

const verticesPerTask = 1 << 16

// eachVertices is Each for runs of vertices.
func (g *Holding) eachVertices(ctx context.Context, do func(core int, first, end Vertex)) error {
	return eachRun(ctx, g.Order(), do)
}

func eachRun[N ~int32](ctx context.Context, n int, do func(core int, first, end N)) error {
	return Each(ctx, (n+verticesPerTask-1)/verticesPerTask, func(core, task int) {
		do(core, N(task*verticesPerTask), N(min((task+1)*verticesPerTask, n)))
	})
}
