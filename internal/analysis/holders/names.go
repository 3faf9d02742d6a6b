package holders

import (
	"fmt"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
)

// namer puts the vertices and edges of a graph into words.
type namer struct {
	*heap.Holding
	// namesakes counts the loaded classes of each name.
	namesakes map[string]int
}

func newNamer(g *heap.Holding) namer {
	n := namer{g, map[string]int{}}
	for _, tally := range g.Tallies() {
		n.namesakes[tally.Class.Name]++
	}
	return n
}

// tracker is a namer that knows the way to the roots.
type tracker struct {
	namer
	search *heap.Search
}

// link is an edge in words.
type link struct {
	// via is a field's name, an [index], Class.FIELD for a static, or <something> that Java cannot name.
	via string
	// step is what the link adds to an expression, or empty if none can follow it.
	step string
	// static is the class of a static field.
	static *heap.Class
}

const (
	viaLoaderData = "<loader data>"
	// viaFrame is a word in a virtual thread's frames.
	viaFrame = "<frame>"
)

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

func (s tracker) link(from, to heap.Vertex) link {
	if !s.IsObject(from) {
		return link{via: viaLoaderData}
	}
	n := s.ObjectOf(from)
	if n.Class.Element == heap.Reference && n.Class.Flat == nil {
		if i := s.indexIn(n, to); i >= 0 {
			index := expr.Step{Index: i}.String()
			return link{via: index, step: index}
		}
	}
	return s.linkOf(n, s.edge(n, to))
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

func (g namer) linkOf(from heap.Object, e heap.Edge) link {
	switch e.Kind {
	case heap.EdgeClass:
		return link{via: "<class>"}
	case heap.EdgeLoaderData:
		return link{via: viaLoaderData}
	case heap.EdgeConservative:
		return link{via: viaFrame}
	case heap.EdgeStatic:
		class := g.ClassAt(from.Mirrors())
		if f, found := g.fieldAt(class, e.Offset, true); found {
			return link{via: class.Name + "." + f.Name, step: "." + f.Name, static: class}
		}
	default:
		if l, found := g.linkAt(from.Class, e.Offset); found {
			return l
		}
	}
	return link{via: fmt.Sprintf("<offset %d>", e.Offset)}
}

// linkAt names the reference at an offset in an instance or a flat array, through the flat values that it lies in.
func (g namer) linkAt(holder *heap.Class, offset target.Size) (link, bool) {
	within := func(outer link, flat *heap.Flat, offset target.Size) (link, bool) {
		inner, found := g.linkAt(flat.Class, flat.Payload+offset)
		return link{via: outer.via + "." + inner.via, step: outer.step + inner.step}, found
	}
	if flat := holder.Flat; flat != nil {
		offset -= holder.ArrayBase
		index := expr.Step{Index: int(offset / flat.Size)}.String()
		return within(link{via: index, step: index}, flat, offset%flat.Size)
	}
	for class := holder; class != nil; class = class.Super {
		if f, found := g.fieldAt(class, offset, false); found {
			l := link{via: f.Name, step: g.stepTo(holder, f)}
			if f.Flat != nil {
				return within(l, f.Flat, offset-f.Offset)
			}
			return l, true
		}
	}
	return link{}, false
}

func (g namer) fieldAt(class *heap.Class, offset target.Size, static bool) (heap.Field, bool) {
	if class != nil {
		fields, _ := class.Fields()
		for _, f := range fields {
			if (f.Offset == offset || f.Flat != nil && offset-f.Offset < f.Flat.Size) && f.IsStatic() == static {
				return f, true
			}
		}
	}
	return heap.Field{}, false
}

// stepTo climbs past the fields that hide f.
func (g namer) stepTo(class *heap.Class, f heap.Field) string {
	for step := ""; class != nil; class, step = class.Super, step+".super" {
		if found, err := class.Field(f.Name); err == nil && found == f {
			return step + "." + f.Name
		}
	}
	return ""
}
