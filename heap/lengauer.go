package heap

import (
	"cmp"
	"iter"
)

// Dominator trees of large graphs, in flat slices and without recursion.
//
// The method is that of Lengauer and Tarjan, "A fast algorithm for finding dominators in a flowgraph"
// (1979), in its simple form, with all buckets in one array as in Georgiadis, Tarjan and Werneck,
// "Finding dominators in practice" (2006). Semi-NCA would be smaller, but it is quadratic on a long
// list whose elements are also held from elsewhere, which heaps are full of.

// place numbers the reachable junctions in the order of a depth-first search. The root has place 0,
// and a junction comes after its dominator.
type place int32

// junctionTree is a dominator tree, indexed by place.
type junctionTree struct {
	junctions []junction
	// parents holds the nearest junction through which every path from the root passes. The root has itself.
	parents []place
}

// spanning is a depth-first spanning tree and the edges that are not in it. Its parents end up as the dominators.
type spanning struct {
	junctionTree
	forest []forestNode
	// spare holds how many of its exits each place has taken, and later the buckets.
	spare  []place
	others edgeLists[place]
}

// forestNode holds what the search for a semidominator reads together.
type forestNode struct {
	// semi is first the head of a place's list of other edges, and then its semidominator.
	semi, label, ancestor place
}

// buildTree leaves out the idle exits. The tree goes into result.
func buildTree(g *exitTable, root junction, result *tables, stage *Stage) (junctionTree, error) {
	work, n := tables{room: result.room}, g.junctions()
	defer work.release()
	s := &spanning{
		junctionTree: junctionTree{take[junction](result, n), take[place](result, n)},
		forest:       take[forestNode](&work, n), spare: take[place](&work, n), others: newEdgeLists[place](&work, g.count()),
	}
	if err := cmp.Or(result.err, work.err); err != nil {
		return junctionTree{}, err
	}
	if s.span(g, root, stage); stage.Err() == nil {
		s.findDominators(stage)
	}
	return s.junctionTree, stage.Err()
}

func (s *spanning) span(g *exitTable, root junction, stage *Stage) {
	// Until the search is over, the forest is indexed by junction: ancestor is its place plus one, and label the head of its list.
	s.junctions[0], s.forest[root].ancestor = root, 1
	reached := place(1)
	for p := place(0); stage.Step(); {
		exits, next := g.of(s.junctions[p]), p
		for i := 0; s.spare[p] == 0 && i < min(len(exits), batchSize); i++ {
			prefetch(&s.forest[exits[i].to])
			prefetch(&g.starts[min(int(exits[i].to), len(g.starts)-1)])
		}
		for i := s.spare[p]; int(i) < len(exits) && next == p; i++ {
			if exits[i].idle {
				continue
			}
			if to := &s.forest[exits[i].to]; to.ancestor != 0 {
				to.label = place(s.others.add(edgeHead(to.label), p))
			} else {
				next, s.spare[p], reached = reached, i+1, reached+1
				s.junctions[next], s.parents[next], to.ancestor = exits[i].to, p, reached
			}
		}
		if next == 0 {
			break
		} else if next == p {
			next = s.parents[p]
		}
		p = next
	}
	s.junctions, s.parents = s.junctions[:reached], s.parents[:reached]
	for p, j := range s.junctions {
		s.forest[p].semi = s.forest[j].label
	}
}

func (s *spanning) findDominators(stage *Stage) {
	// A bucket is a ring through its semidominator, whose own entry is free until its turn comes.
	forest, buckets := s.forest, s.spare
	for p, parent := range s.parents {
		forest[p].ancestor, buckets[p] = parent, place(p)
	}
	var path []place
	// lowest returns, of the places from v up to the nearest one not past w, the one with the least semidominator.
	lowest := func(v, w place) place {
		for ; forest[v].ancestor > w; v = forest[v].ancestor {
			path = append(path, v)
		}
		for ; len(path) > 0; path = path[:len(path)-1] {
			above := &forest[v]
			v = path[len(path)-1]
			if forest[above.label].semi < forest[forest[v].label].semi {
				forest[v].label = above.label
			}
			forest[v].ancestor = above.ancestor
		}
		return forest[v].label
	}
	for w := place(len(s.parents) - 1); w >= 0; w-- {
		s.foresee(w)
		for v := buckets[w]; v != w; v = buckets[v] {
			// If it is not the semidominator, it is the same as that of u, which is settled below.
			if u := lowest(v, w); forest[u].semi < w {
				s.parents[v] = u
			} else {
				s.parents[v] = w
			}
		}
		semi := s.parents[w]
		for from := range s.others.all(edgeHead(forest[w].semi)) {
			if from > w {
				semi = min(semi, forest[lowest(from, w)].semi)
			} else if from < w {
				semi = min(semi, from)
			}
		}
		forest[w].semi, forest[w].label = semi, w
		if semi != s.parents[w] {
			buckets[w], buckets[semi] = buckets[semi], w
		}
		if !stage.Step() {
			return
		}
	}
	for w, parent := range s.parents {
		if parent != forest[w].semi {
			s.parents[w] = s.parents[parent]
		}
	}
}

// foresee brings into the cache, in stages, the first of the other edges to the places that come after one.
func (s *spanning) foresee(w place) {
	const lead = 6
	if w < 3*lead {
		return
	}
	entries := s.others.entries
	prefetch(&entries[s.forest[w-3*lead].semi])
	first := entries[s.forest[w-2*lead].semi]
	prefetch(&s.forest[first.value])
	prefetch(&entries[first.next])
	second := entries[entries[s.forest[w-lead].semi].next]
	prefetch(&s.forest[second.value])
	prefetch(&entries[second.next])
}

// edgeLists holds linked lists of numbers.
type edgeLists[N ~int32] struct{ entries []listEntry[N] }

type listEntry[N ~int32] struct {
	value N
	next  edgeHead
}

// edgeHead stands for a list. The empty one is 0.
type edgeHead int32

func newEdgeLists[N ~int32](t *tables, most int) edgeLists[N] {
	entries := take[listEntry[N]](t, most+1)
	return edgeLists[N]{entries[:min(len(entries), 1)]}
}

// add returns the list that has a value before those of another.
func (l *edgeLists[N]) add(head edgeHead, value N) edgeHead {
	l.entries = append(l.entries, listEntry[N]{value, head})
	return edgeHead(len(l.entries) - 1)
}

func (l *edgeLists[N]) all(head edgeHead) iter.Seq[N] {
	return func(yield func(N) bool) {
		for head != 0 && yield(l.entries[head].value) {
			head = l.entries[head].next
		}
	}
}
