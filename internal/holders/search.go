package holders

import (
	"slices"

	"github.com/jsa-tools/jsa/heap"
)

// search finds shortest paths breadth-first, one strength after another. It goes only as far as it is asked to.
type search struct {
	*graph
	// parents holds each vertex's parent plus one. A group of roots is its own parent.
	parents []vertex
	// queue has room for every vertex, in the order in which they are reached.
	queue []vertex
	next  int
	open  strength
	// waiting holds the vertices that have edges of a strength that is not open yet.
	waiting [strengths][]vertex
	// starts holds the length of the queue when each strength opened.
	starts [strengths]int
	// origins remembers the way up from some vertices of long chains.
	origins map[vertex]vertex
	meter   Meter
}

func newSearch(g *graph, meter Meter) *search {
	s := &search{graph: g, parents: make([]vertex, g.len()), queue: make([]vertex, 0, g.len()), origins: map[vertex]vertex{}, meter: meter}
	for i, group := range g.virtuals {
		if v := g.objects + vertex(i); group.kind != "" {
			s.parents[v], s.waiting[group.strength] = v+1, append(s.waiting[group.strength], v)
		}
	}
	// A static field is as near to the root as a Thread object is, and goes first.
	statics, threads := s.waiting[byName][0], s.waiting[byName][1:]
	s.expand(statics)
	s.queue = append(s.queue, threads...)
	return s
}

func (s *search) parent(v vertex) vertex { return s.parents[v] - 1 }

// reach reports whether there is a path to v.
func (s *search) reach(v vertex) bool {
	const progressStep = 1 << 18
	for s.parents[v] == 0 {
		switch {
		case s.next < len(s.queue):
			s.expand(s.queue[s.next])
			if s.next++; s.next%progressStep == 0 {
				s.meter.Add(progressStep)
			}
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

func (s *search) expand(from vertex) {
	if !s.isObject(from) {
		for _, to := range s.virtual(from).holds {
			s.visit(from, to)
		}
		return
	}
	n := s.node(from)
	s.edges.Each(n, func(e heap.Edge) {
		switch to, needs := s.end(n, e), edgeStrength[e.Kind]; {
		case to == none || s.parents[to] != 0:
		case needs <= s.open:
			s.visit(from, to)
		case len(s.waiting[needs]) == 0 || s.waiting[needs][len(s.waiting[needs])-1] != from:
			s.waiting[needs] = append(s.waiting[needs], from)
		}
	})
}

func (s *search) visit(from, to vertex) {
	if s.parents[to] == 0 {
		s.parents[to], s.queue = from+1, append(s.queue, to)
	}
}

// strengthOf returns how a vertex that has been reached is held.
func (s *search) strengthOf(v vertex) strength {
	at, held := slices.Index(s.queue, v), s.open
	for s.starts[held] > at {
		held--
	}
	return held
}

// tail returns the end of the path to v, root first, and whether that is all of it.
func (s *search) tail(v vertex, limit int) (path []vertex, whole bool) {
	for ; len(path) < limit && !whole; v = s.parent(v) {
		path, whole = append(path, v), s.parent(v) == v
	}
	slices.Reverse(path)
	return path, whole
}

// origin returns the third vertex of a long path: what a static field holds, if it starts with one.
func (s *search) origin(v vertex) vertex {
	const spacing = 1024
	var passed []vertex
	for steps := 0; ; steps++ {
		if known, ok := s.origins[v]; ok {
			v = known
			break
		}
		if above := s.parent(s.parent(v)); above == s.parent(above) {
			break
		}
		if steps%spacing == 0 {
			passed = append(passed, v)
		}
		v = s.parent(v)
	}
	for _, p := range passed {
		s.origins[p] = v
	}
	return v
}
