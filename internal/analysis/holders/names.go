package holders

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
)

// namer puts the vertices and edges of a graph into words. It is for one goroutine.
type namer struct {
	*heap.Holding
	wording
	keys expr.Keys
}

func newNamer(g *heap.Holding) namer { return namer{g, newWording(g.Index), expr.NewKeys(g.Heap)} }

// rootOf describes a group of roots.
func (g namer) rootOf(group *heap.Group) Route {
	if group.About != "" {
		return Route{Steps: []string{group.About}}
	}
	return g.root(group.Kind, group.Thread, group.Method)
}

// edge returns the strongest edge from an object to a vertex that it leads to.
func (g namer) edge(from heap.Object, to heap.Vertex) (best heap.Edge) {
	found := false
	g.Edges(from, func(e heap.Edge) {
		if (!found || e.Kind.Strength() < best.Kind.Strength()) && g.End(from.Class, e) == to {
			best, found = e, true
		}
	})
	return best
}

func (g namer) link(from, to heap.Vertex) link {
	if !g.IsObject(from) {
		return link{via: viaLoaderData}
	}
	n := g.ObjectOf(from)
	if n.Class.Element == heap.Reference && n.Class.Flat == nil {
		if i := g.indexIn(n, to); i >= 0 {
			index := expr.Step{Index: i}.String()
			return link{via: index, step: index, index: i}
		}
	}
	return g.linkOf(n, g.edge(n, to))
}

// indexIn returns where an array holds a vertex, or -1.
func (g namer) indexIn(array heap.Object, to heap.Vertex) int {
	if !g.IsObject(to) {
		return -1
	}
	want, size := g.ObjectOf(to).Address, int(g.Format.Oops.Size)
	elements := array.Bytes()[array.Class.ArrayBase:]
	for i := range array.Length {
		if g.Reference(elements[i*size:]) == want {
			return i
		}
	}
	return -1
}
