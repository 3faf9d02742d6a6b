package heap

import (
	"slices"
)

// Search finds shortest paths breadth-first, one strength after another. It goes only as far as it is asked to,
// and is for one goroutine.
type Search struct {
	*Holding
	// parents holds each vertex's parent plus one. A group of roots is its own parent.
	parents []Vertex
	// queue has room for every vertex, in the order in which they are reached.
	queue []Vertex
	next  int
	// skip, if set, holds the vertices that belong to other searches.
	skip Bits[Vertex]
	open Strength
	// fillsFinalizers is set unless a dominator search has already found what waits for the finalizer.
	fillsFinalizers bool
	// waiting holds the vertices that have edges of a strength that is not open yet.
	waiting [strengths][]Vertex
	// starts holds the length of the queue when each strength opened.
	starts [strengths]int
	// origins remembers the way up from some vertices of long chains.
	origins map[Vertex]Vertex
	stage   *Stage
}

// Search starts from all roots. Once the stage has ended, it reaches nothing more.
func (ix *Index) Search(stage *Stage) (*Search, error) {
	g, err := ix.holding()
	if err != nil {
		return nil, err
	}
	s := &Search{Holding: g, parents: make([]Vertex, g.Order()), queue: make([]Vertex, 0, g.Order()), fillsFinalizers: true, stage: stage}
	s.start(ByName, ByWeak)
	return s, nil
}

// Searches returns a function that gives a search which has reached a vertex of the tree, unless the stage has ended.
//
// There is one for what lies behind each gate. Naming a stack's object then takes no pass over all
// that static fields hold, which breadth-first would miss the cache at every step. They reach different vertices, so they share memory.
func (d *Dominators) Searches(stage *Stage) func(Vertex) (*Search, error) {
	g, searches := d.Holding, [gates]*Search{}
	parents, room := make([]Vertex, g.Order()), make([]Vertex, g.Order()+len(g.groups)+gates)
	for gate := gates - 1; gate >= 0; gate-- {
		earlier := min(d.before[gate].count(), len(room))
		searches[gate] = &Search{Holding: g, parents: parents, queue: room[earlier:earlier:len(room)], skip: d.before[gate], stage: stage}
		searches[gate].start(gateStrength[gate], gateStrength[gate])
		room = room[:earlier]
	}
	return func(v Vertex) (*Search, error) {
		// It follows every edge that the tree does.
		s := searches[d.gateOf(v)]
		s.Reach(v)
		return s, stage.Err()
	}
}

// start takes the roots of a range of strengths.
func (s *Search) start(strongest, weakest Strength) {
	s.open, s.origins = strongest, map[Vertex]Vertex{}
	for i, group := range s.groups {
		switch v := s.objects + Vertex(i); {
		case group.Kind == "" || group.Strength < strongest || group.Strength > weakest:
		case group.Kind == RootStatic:
			// A static field is as near to the root as a Thread object is, and goes first.
			s.parents[v] = v + 1
			s.expand(v)
		case group.Strength == strongest:
			s.visit(v, v)
		default:
			s.parents[v], s.waiting[group.Strength] = v+1, append(s.waiting[group.Strength], v)
		}
	}
}

// Parent returns the vertex before one that has been reached. A root is its own.
func (s *Search) Parent(v Vertex) Vertex { return s.parents[v] - 1 }

// Reach reports whether there is a path to v.
func (s *Search) Reach(v Vertex) bool {
	for s.parents[v] == 0 {
		switch {
		case !s.stage.Step():
			return false
		case s.next < len(s.queue):
			s.expand(s.queue[s.next])
			s.next++
		case s.open == strengths-1:
			return false
		default:
			s.open++
			s.starts[s.open] = len(s.queue)
			for _, from := range s.waiting[s.open] {
				s.expand(from)
			}
		}
	}
	return true
}

func (s *Search) expand(from Vertex) {
	if !s.IsObject(from) {
		for _, to := range s.GroupOf(from).Holds {
			s.visit(from, to)
		}
		return
	}
	n := s.ObjectOf(from)
	s.Edges(n, func(e Edge) {
		switch to, needs := s.End(n.Class, e), e.Kind.Strength(); {
		case to == NoVertex || s.parents[to] != 0:
		case needs <= s.open:
			s.visit(from, to)
		case needs == ByFinalizer && s.fillsFinalizers:
			s.awaitFinalizer(n, to)
		case len(s.waiting[needs]) == 0 || s.waiting[needs][len(s.waiting[needs])-1] != from:
			s.waiting[needs] = append(s.waiting[needs], from)
		}
	})
}

func (s *Search) visit(from, to Vertex) {
	if s.parents[to] == 0 && (s.skip == nil || !s.skip.Has(to)) {
		s.parents[to], s.queue = from+1, append(s.queue, to)
	}
}

// StrengthOf returns how a vertex that has been reached is held.
func (s *Search) StrengthOf(v Vertex) Strength {
	at, held := slices.Index(s.queue, v), s.open
	for s.starts[held] > at {
		held--
	}
	return held
}

// Tail returns the end of the path to v, root first, and whether that is all of it.
func (s *Search) Tail(v Vertex, limit int) (path []Vertex, whole bool) {
	for ; len(path) < limit && !whole; v = s.Parent(v) {
		path, whole = append(path, v), s.Parent(v) == v
	}
	slices.Reverse(path)
	return path, whole
}

// Finish returns the whole path to v, root last. It takes the search's own memory for that, so nothing more can be reached.
func (s *Search) Finish(v Vertex) []Vertex {
	path := append(s.queue[:0], v)
	for ; s.Parent(v) != v; path = append(path, v) {
		v = s.Parent(v)
	}
	s.queue = nil
	return path
}

// Origin returns the third vertex of a long path: what a static field holds, if it starts with one.
func (s *Search) Origin(v Vertex) Vertex {
	const spacing = 1024
	var passed []Vertex
	for steps := 0; ; steps++ {
		if known, ok := s.origins[v]; ok {
			v = known
			break
		}
		if above := s.Parent(s.Parent(v)); above == s.Parent(above) {
			break
		}
		if steps%spacing == 0 {
			passed = append(passed, v)
		}
		v = s.Parent(v)
	}
	for _, p := range passed {
		s.origins[p] = v
	}
	return v
}
