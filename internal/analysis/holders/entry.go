package holders

import (
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
)

// hop returns the link that leaves the vertex before path[i], and the place in the path that it leads to.
// That is i, unless the link is the key of a map's entry, which stands for the table and the nodes.
func (g namer) hop(path []heap.Vertex, i int) (l link, to int) {
	first := g.link(path[i-1], path[i])
	if !g.IsObject(path[i-1]) || !collections.IsMap(g.ObjectOf(path[i-1]).Class) {
		return first, i
	}
	outer := g.ObjectOf(path[i-1])
	inner, part, inside := outer, outer, ""
	for l, to = first, i; l.step != "" && g.IsObject(path[to]); l = g.link(path[to-1], path[to]) {
		next := g.ObjectOf(path[to])
		inside += l.step
		if key, found := collections.KeyBeside(inner, part, l.via, l.index); found {
			if step, found := g.keys.Step(outer, collections.Entry{Key: key, Value: next.Address}); found {
				return link{via: step, step: step, keyless: inside}, to
			}
			break
		}
		isMap := collections.IsMap(next.Class)
		if isMap && part.Address == inner.Address {
			inner = next
		} else if isMap || next.Class.Element != heap.Reference && !strings.HasPrefix(next.Class.Name, "java.util.") {
			break
		}
		if part, to = next, to+1; to == len(path) || to-i == maxFollowed {
			break
		}
	}
	return first, i
}
