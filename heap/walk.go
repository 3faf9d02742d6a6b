package heap

import (
	"context"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// Visit is the arrival of a walk at a vertex.
type Visit[T any] struct {
	// Class is nil for a group, which has no Address or Size.
	Class   *Class
	Address target.Address
	Size    target.Size
	// Offset and Kind are those of the edge that has led here, if one from an object has.
	Offset target.Size
	Kind   EdgeKind
	Vertex Vertex
	// State comes from the vertex before, and is passed on as the visitor leaves it. It is zero at the start.
	State T
}

// Visitor is called from all cores, in no particular order, and reports whether to go on from the vertex.
type Visitor[T any] func(core int, at *Visit[T]) bool

// Walk visits some vertices, and then the end of each edge that follow allows. That must keep it from going round.
func Walk[T any](ctx context.Context, g *Holding, from [][]Vertex, follow func(from, to Vertex, kind EdgeKind) bool, visit Visitor[T]) error {
	return (&walk[T]{Holding: g, follow: follow, visit: visit}).run(ctx, Cores(), from)
}

// Descend is a Walk down the dominator tree.
func Descend[T any](ctx context.Context, d *Dominators, from [][]Vertex, visit Visitor[T]) error {
	follow := func(_, to Vertex, _ EdgeKind) bool { return !d.isJunction(to) }
	return (&walk[T]{Holding: d.Holding, follow: follow, visit: visit, tree: d}).run(ctx, Cores(), from)
}

// WalkPaths is a Walk from the roots along the shortest paths to the objects of some classes, by class number.
// On one core, it takes the same order each time.
func WalkPaths[T any](ctx context.Context, g *Holding, classes []bool, cores int, visit Visitor[T]) error {
	onPath, err := g.onPaths(ctx, classes)
	if err != nil {
		return err
	}
	// An object may refer to a junction in several ways.
	entered := NewBits[junction](len(g.junctions))
	follow := func(from, to Vertex, kind EdgeKind) bool {
		if !onPath.Has(to) || !g.isJunction(to) {
			return onPath.Has(to)
		}
		j := g.junctionAt(to)
		return g.strengths[j] != NotHeld && g.parents[j] == from && kind.Strength() <= g.strengths[j] && entered.Claim(j)
	}
	roots := slices.DeleteFunc(slices.Clone(g.GroupOf(g.Root()).Holds), func(v Vertex) bool { return !onPath.Has(v) })
	return (&walk[T]{Holding: g, follow: follow, visit: visit}).run(ctx, cores, [][]Vertex{roots})
}

type walk[T any] struct {
	*Holding
	follow func(from, to Vertex, kind EdgeKind) bool
	visit  Visitor[T]
	// tree is set where the walk goes on to the junctions that a vertex dominates.
	tree *Dominators
	// lists is the vertices to start from, and then those junctions.
	lists [][]Vertex
}

// step is a vertex to visit. If it has a stretch, it is part of an array that has been visited instead, or with no address part of a list.
type step[T any] struct {
	address target.Address
	offset  target.Size
	stretch
	// vertex indexes the lists, for a part of one.
	vertex Vertex
	kind   EdgeKind
	state  T
}

func (w *walk[T]) run(ctx context.Context, cores int, from [][]Vertex) error {
	var first []step[T]
	for _, list := range from {
		if len(list) > 0 {
			first, w.lists = append(first, step[T]{stretch: stretch{0, int32(len(list))}, vertex: Vertex(len(w.lists))}), append(w.lists, list)
		}
	}
	if w.tree != nil {
		w.lists = append(w.lists, w.tree.below)
	}
	return spread(ctx, cores, first, func(stack *workStack[step[T]]) { (&walker[T]{walk: w, stack: stack}).drain() })
}

// walker is one core's share of a walk.
type walker[T any] struct {
	*walk[T]
	stack *workStack[step[T]]
	links []link
	at    Visit[T]
	_     [cacheLine]byte
}

func (w *walker[T]) drain() {
	var (
		room    [batchSize]step[T]
		bytes   [batchSize][]byte
		headers [batchSize]uint64
		ends    [batchSize]int
	)
	for batch := w.stack.take(&room); len(batch) > 0; batch = w.stack.take(&room) {
		for i := range batch {
			bytes[i] = w.BytesFrom(batch[i].address)
			headers[i] = load(bytes[i], w.place.Offset)
		}
		for i := range batch {
			s := &batch[i]
			var class *Class
			var data []byte
			if s.address != 0 {
				class, data = w.measure(bytes[i], headers[i])
			}
			switch {
			case s.end == 0:
				w.arrive(s, class, data)
			case class == nil:
				piece := w.cut(s)
				for _, v := range w.lists[s.vertex][piece.first:piece.end] {
					w.enter(v, s.state)
				}
			default:
				w.expand(s, class, data)
			}
			ends[i] = len(w.links)
		}
		w.findEnds(w.links)
		first := 0
		for i := range batch {
			for j := first; j < ends[i]; j++ {
				if l := &w.links[j]; l.to != NoVertex && w.follow(l.from, l.to, l.kind) {
					s := grow(&w.stack.items)
					s.address, s.offset, s.stretch, s.vertex, s.kind, s.state = l.address, l.offset, stretch{}, l.to, l.kind, batch[i].state
				}
			}
			first = ends[i]
		}
		w.links = w.links[:0]
	}
}

func (w *walker[T]) arrive(s *step[T], class *Class, data []byte) {
	at := &w.at
	at.Class, at.Address, at.Size, at.Offset, at.Kind, at.Vertex, at.State = class, s.address, target.Size(len(data)), s.offset, s.kind, s.vertex, s.state
	if !w.visit(w.stack.core, at) {
		return
	}
	if s.state = w.at.State; w.tree != nil {
		if below := w.tree.junctionsBelow(s.vertex); below.end > 0 {
			w.stack.push(step[T]{stretch: below, vertex: Vertex(len(w.lists) - 1), state: s.state})
		}
	}
	if class != nil {
		s.stretch = class.wholeArray(data)
		w.expand(s, class, data)
		return
	}
	for _, to := range w.GroupOf(s.vertex).Holds {
		if w.follow(s.vertex, to, EdgeStrong) {
			w.enter(to, s.state)
		}
	}
}

func (w *walker[T]) expand(s *step[T], class *Class, data []byte) {
	piece := s.stretch
	if piece.end > pieceLength {
		piece = w.cut(s)
	}
	w.links = w.appendLinks(w.links, s.vertex, class, data, piece)
}

func (w *walker[T]) cut(s *step[T]) stretch {
	w.stack.left -= pieceLength
	return s.cut(func(rest stretch) {
		later := *s
		later.stretch = rest
		w.stack.push(later)
	})
}

func (w *walker[T]) enter(v Vertex, state T) {
	next := step[T]{vertex: v, state: state}
	if w.IsObject(v) {
		_, next.address = w.numbers.locate(int32(v))
	}
	w.stack.push(next)
}
