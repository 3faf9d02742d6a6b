package heap

import (
	"context"
	"slices"
	"sync"
)

// Parent returns the vertex before one that is held, on the shortest of its strongest paths. A root is its own.
func (g *Holding) Parent(v Vertex) Vertex {
	if g.isJunction(v) {
		return g.parents[g.junctionAt(v)]
	}
	return g.onlyReferrer(v)
}

// StrengthOf returns how a vertex is held.
func (g *Holding) StrengthOf(v Vertex) Strength { return g.strengths[g.junctionAbove(v)] }

// junctionAbove returns the head of a vertex's tree.
func (g *Holding) junctionAbove(v Vertex) junction {
	return g.junctionAt(g.heads.climb(g, v, g.isJunction))
}

// Tail returns the end of the path to a vertex that is held, root first, and whether that is all of it.
func (g *Holding) Tail(v Vertex, limit int) (path []Vertex, whole bool) {
	for ; len(path) < limit && !whole; v = g.Parent(v) {
		path, whole = append(path, v), g.Parent(v) == v
	}
	slices.Reverse(path)
	return path, whole
}

// Origin returns the third vertex of a long path: what a static field holds, if it starts with one.
func (g *Holding) Origin(v Vertex) Vertex {
	return g.origins.climb(g, v, func(v Vertex) bool {
		above := g.Parent(g.Parent(v))
		return above == g.Parent(above)
	})
}

// onPaths returns the objects of some classes, by class number, and all vertices on their paths.
func (g *Holding) onPaths(ctx context.Context, classes []bool) (Bits[Vertex], error) {
	on := NewBits[Vertex](g.Order())
	return on, g.EachPart(ctx, func(_ int, p Part) {
		v, _ := g.VerticesOf(p)
		for in, a := range g.places(p) {
			if class, _ := g.decode(in, a); classes[class.number] {
				for at := v; on.Claim(at) && (!g.isJunction(at) || g.StrengthOf(at) != NotHeld); {
					at = g.Parent(at)
				}
			}
			v++
		}
	})
}

// shortcuts remembers where a climb ends, for about one in a thousand of the vertices that it passes. A list may be millions long.
type shortcuts struct {
	lock sync.Mutex
	ends map[Vertex]Vertex
}

func (s *shortcuts) climb(g *Holding, v Vertex, arrived func(Vertex) bool) Vertex {
	const fibonacciHash, sampled = 0x9E3779B9, 1 << 22
	var passed []Vertex
	for ; !arrived(v); v = g.Parent(v) {
		if uint32(v)*fibonacciHash >= sampled {
			continue
		}
		s.lock.Lock()
		end, known := s.ends[v]
		s.lock.Unlock()
		if known {
			v = end
			break
		}
		passed = append(passed, v)
	}
	for _, p := range passed {
		s.lock.Lock()
		s.ends[p] = v
		s.lock.Unlock()
	}
	return v
}
