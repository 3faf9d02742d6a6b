package heap

import (
	"errors"
	"math"

	"github.com/jsa-tools/jsa/target"
)

// Dominator trees of large graphs, in flat slices and without recursion.
//
// The method is that of Lengauer and Tarjan, "A fast algorithm for finding dominators in a flowgraph"
// (1979), in its simple form, with all buckets in one array as in Georgiadis, Tarjan and Werneck,
// "Finding dominators in practice" (2006). Semi-NCA would be smaller, but it is quadratic on a long
// list whose elements are also held from elsewhere, which heaps are full of.

// Vertex numbers a node of a graph, from 0 up. In a Holding it is an object's number or, above those, a Group.
type Vertex int32

// digraph is asked about each reachable vertex once.
type digraph interface {
	Len() int
	// Expand appends the vertices that v leads to, and gives v's own size, a multiple of sizeUnit.
	Expand(v Vertex, successors []Vertex) ([]Vertex, target.Size)
}

// sizeUnit lets a vertex's size be kept in 32 bits.
const sizeUnit = 8

// errTooLarge means that the vertices or edges cannot be counted in 32 bits.
var errTooLarge = errors.New("the graph has more than 2,147,483,646 objects, or as many references beyond the first to each")

// maxCount is a variable so that a test can reach it.
var maxCount = math.MaxInt32 - 1

// Place numbers the reachable vertices in the order of a depth-first search. The root has place 0,
// and a vertex comes after its dominator.
type Place int32

// Tree is a dominator tree, indexed by Place.
type Tree struct {
	Vertices []Vertex
	// Parents holds the nearest vertex through which every path from the root passes. The root has itself.
	Parents []Place
	// Retained holds the size of a vertex and of all that it dominates.
	Retained []target.Size
}

// buildTree takes 28 bytes for each vertex, and 8 for each edge beyond the first into a vertex.
// The steps of the stage add up to twice the reachable vertices.
func buildTree(g digraph, root Vertex, stage *Stage) (*Tree, error) {
	if g.Len() > maxCount {
		return nil, errTooLarge
	}
	s, err := span(g, root, stage)
	if err != nil {
		return nil, err
	}
	if s.findDominators(stage); stage.Err() != nil {
		return nil, stage.Err()
	}

	// The working memory is of no more use, and is as large as the sizes.
	retained := s.work
	for p, size := range s.sizes {
		retained[p] = target.Size(size) * sizeUnit
	}
	for p := len(retained) - 1; p > 0; p-- {
		retained[s.parents[p]] += retained[p]
	}
	return &Tree{Vertices: s.vertices, Parents: s.parents, Retained: retained}, nil
}

// spanning is a depth-first spanning tree and the edges that are not in it.
type spanning struct {
	vertices []Vertex
	// parents ends up as the dominators.
	parents []Place
	sizes   []uint32
	// work holds two 32-bit halves for each place. The high one is first the head of its list of
	// other edges and then its semidominator; the low one is its label in the forest.
	work []target.Size
	// ancestors is the forest. During the search its memory maps a vertex to its place plus one.
	ancestors []Place
	others    edgeLists
}

func (s *spanning) high(p Place) Place  { return Place(s.work[p] >> 32) }
func (s *spanning) label(p Place) Place { return Place(uint32(s.work[p])) }

func (s *spanning) set(p, high, label Place) { s.work[p] = target.Size(high)<<32 | target.Size(label) }

func span(g digraph, root Vertex, stage *Stage) (*spanning, error) {
	n := g.Len()
	s := &spanning{vertices: make([]Vertex, 0, n), parents: make([]Place, 0, n), sizes: make([]uint32, 0, n), work: make([]target.Size, n), ancestors: make([]Place, n)}
	// Each frame owns the pending vertices from its index on. It is dropped as its last one is taken,
	// so a long list needs no stack.
	type frame struct {
		from  Place
		first int
	}
	pending, frames := []Vertex{root}, []frame{{}}
	for len(pending) > 0 {
		v, top := pending[len(pending)-1], frames[len(frames)-1]
		if pending = pending[:len(pending)-1]; len(pending) == top.first {
			frames = frames[:len(frames)-1]
		}
		if seen := s.ancestors[v] - 1; seen >= 0 {
			if s.others.count == maxCount {
				return nil, errTooLarge
			}
			s.set(seen, s.others.add(s.high(seen), top.from), 0)
			continue
		}
		p, first := Place(len(s.vertices)), len(pending)
		var size target.Size
		if pending, size = g.Expand(v, pending); len(pending) > first {
			frames = append(frames, frame{p, first})
		}
		s.ancestors[v] = p + 1
		s.vertices, s.parents, s.sizes = append(s.vertices, v), append(s.parents, top.from), append(s.sizes, uint32(size/sizeUnit))
		if !stage.Step() {
			return nil, stage.Err()
		}
	}
	s.work, s.ancestors = s.work[:len(s.vertices)], s.ancestors[:len(s.vertices)]
	return s, nil
}

func (s *spanning) findDominators(stage *Stage) {
	copy(s.ancestors, s.parents)
	// A bucket is a ring through its semidominator, whose own entry is free until its turn comes.
	buckets := make([]Place, len(s.parents))
	for p := range buckets {
		buckets[p] = Place(p)
	}
	var path []Place
	// lowest returns, of the places from v up to the nearest one not past w, the one with the least semidominator.
	lowest := func(v, w Place) Place {
		for ; s.ancestors[v] > w; v = s.ancestors[v] {
			path = append(path, v)
		}
		for ; len(path) > 0; path = path[:len(path)-1] {
			above := v
			v = path[len(path)-1]
			if s.high(s.label(above)) < s.high(s.label(v)) {
				s.set(v, s.high(v), s.label(above))
			}
			s.ancestors[v] = s.ancestors[above]
		}
		return s.label(v)
	}
	for w := Place(len(s.parents) - 1); w >= 0; w-- {
		for v := buckets[w]; v != w; v = buckets[v] {
			// If it is not the semidominator, it is the same as that of u, which is settled below.
			if u := lowest(v, w); s.high(u) < w {
				s.parents[v] = u
			} else {
				s.parents[v] = w
			}
		}
		semi := s.parents[w]
		for edge := s.high(w); edge != 0; {
			var from Place
			if from, edge = s.others.get(edge); from > w {
				semi = min(semi, s.high(lowest(from, w)))
			} else if from < w {
				semi = min(semi, from)
			}
		}
		s.set(w, semi, w)
		if semi != s.parents[w] {
			buckets[w], buckets[semi] = buckets[semi], w
		}
		if !stage.Step() {
			return
		}
	}
	for w := range Place(len(s.parents)) {
		if s.parents[w] != s.high(w) {
			s.parents[w] = s.parents[s.parents[w]]
		}
	}
}

// edgeLists holds linked lists of places. It grows in blocks, since copying would double its memory.
type edgeLists struct {
	blocks []*[edgesPerBlock]edge
	count  int
}

type edge struct{ from, next Place }

const edgesPerBlock = 1 << 14

// add puts a place before the list with this head, and returns the new head. The empty list is 0.
func (l *edgeLists) add(head, from Place) Place {
	if l.count++; l.count/edgesPerBlock == len(l.blocks) {
		l.blocks = append(l.blocks, new([edgesPerBlock]edge))
	}
	l.blocks[l.count/edgesPerBlock][l.count%edgesPerBlock] = edge{from, head}
	return Place(l.count)
}

func (l *edgeLists) get(head Place) (from, next Place) {
	e := l.blocks[head/edgesPerBlock][head%edgesPerBlock]
	return e.from, e.next
}
