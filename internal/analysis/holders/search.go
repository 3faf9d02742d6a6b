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
	// skip, if set, holds the vertices that belong to other searches.
	skip bitset
	open strength
	// fillsFinalizers is set unless a dominator search has already found what waits for the finalizer.
	fillsFinalizers bool
	// waiting holds the vertices that have edges of a strength that is not open yet.
	waiting [strengths][]vertex
	// starts holds the length of the queue when each strength opened.
	starts [strengths]int
	// origins remembers the way up from some vertices of long chains.
	origins map[vertex]vertex
	meter   Meter
}

// newSearch starts from all roots.
func newSearch(g *graph, meter Meter) *search {
	s := &search{graph: g, parents: make([]vertex, g.len()), queue: make([]vertex, 0, g.len()), fillsFinalizers: true, meter: meter}
	s.start(byName, byWeak)
	return s
}

// newSearches returns a search for what lies behind each gate. Naming a stack's object then takes no pass over all
// that static fields hold, which breadth-first would miss the cache at every step. They reach different vertices, so they share memory.
func newSearches(g *graph, d dominators, meter Meter) (searches [gates]*search) {
	parents, room := make([]vertex, g.len()), make([]vertex, g.len()+len(g.virtuals)+gates)
	for gate := gates - 1; gate >= 0; gate-- {
		earlier := min(d.before[gate].count(), len(room))
		searches[gate] = &search{graph: g, parents: parents, queue: room[earlier:earlier:len(room)], skip: d.before[gate], meter: meter}
		searches[gate].start(gateStrength[gate], gateStrength[gate])
		room = room[:earlier]
	}
	return searches
}

// start takes the roots of a range of strengths.
func (s *search) start(strongest, weakest strength) {
	s.open, s.origins = strongest, map[vertex]vertex{}
	for i, group := range s.virtuals {
		switch v := s.objects + vertex(i); {
		case group.kind == "" || group.strength < strongest || group.strength > weakest:
		case group.kind == rootStatic:
			// A static field is as near to the root as a Thread object is, and goes first.
			s.parents[v] = v + 1
			s.expand(v)
		case group.strength == strongest:
			s.visit(v, v)
		default:
			s.parents[v], s.waiting[group.strength] = v+1, append(s.waiting[group.strength], v)
		}
	}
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
		case needs == byFinalizer && s.fillsFinalizers:
			s.awaitFinalizer(n, to)
		case len(s.waiting[needs]) == 0 || s.waiting[needs][len(s.waiting[needs])-1] != from:
			s.waiting[needs] = append(s.waiting[needs], from)
		}
	})
}

func (s *search) visit(from, to vertex) {
	if s.parents[to] == 0 && (s.skip == nil || !s.skip.has(int32(to))) {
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
