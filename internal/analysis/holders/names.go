package holders

import (
	"fmt"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
)

// link is an edge in words.
type link struct {
	// via is a field's name, an [index], Class.FIELD for a static, or <something> that Java cannot name.
	via string
	// step is what the link adds to an expression, or empty if none can follow it.
	step string
	// static is the class of a static field.
	static *hotspot.Class
}

const (
	viaLoaderData = "<loader data>"
	// viaFrame is a word in a virtual thread's frames.
	viaFrame = "<frame>"
)

// edge returns the strongest edge from an object to a vertex that it leads to.
func (g *graph) edge(from heap.Node, to vertex) (best heap.Edge) {
	found := false
	g.edges.Each(from, func(e heap.Edge) {
		if (!found || edgeStrength[e.Kind] < edgeStrength[best.Kind]) && g.end(from, e) == to {
			best, found = e, true
		}
	})
	return best
}

func (s *search) link(from, to vertex) link {
	if !s.isObject(from) {
		return link{via: viaLoaderData}
	}
	n := s.node(from)
	if n.Class().Element == hotspot.Reference && n.Class().Flat == nil {
		if i := s.indexIn(n, to); i >= 0 {
			index := expr.Step{Index: i}.String()
			return link{via: index, step: index}
		}
	}
	return s.linkOf(n, s.edge(n, to))
}

// indexIn returns where an array holds a vertex, or -1.
func (g *graph) indexIn(array heap.Node, to vertex) int {
	if !g.isObject(to) {
		return -1
	}
	want, size := g.node(to).Address, int(g.view.VM.Format.Oops.Size)
	elements := array.Data[array.Class().ArrayBase:]
	for i := range array.Length() {
		if g.set.Reference(elements[i*size:]) == want {
			return i
		}
	}
	return -1
}

func (g *graph) linkOf(from heap.Node, e heap.Edge) link {
	switch e.Kind {
	case heap.EdgeClass:
		return link{via: "<class>"}
	case heap.EdgeLoaderData:
		return link{via: viaLoaderData}
	case heap.EdgeConservative:
		return link{via: viaFrame}
	case heap.EdgeStatic:
		class := g.mirrored(from)
		if f, found := g.fieldAt(class, e.Offset, true); found {
			return link{via: class.Name + "." + f.Name, step: "." + f.Name, static: class}
		}
	default:
		if l, found := g.linkAt(from.Class(), e.Offset); found {
			return l
		}
	}
	return link{via: fmt.Sprintf("<offset %d>", e.Offset)}
}

// linkAt names the reference at an offset in an instance or a flat array, through the flat values that it lies in.
func (g *graph) linkAt(holder *hotspot.Class, offset target.Size) (link, bool) {
	within := func(outer link, flat *hotspot.Flat, offset target.Size) (link, bool) {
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

func (g *graph) fieldAt(class *hotspot.Class, offset target.Size, static bool) (hotspot.Field, bool) {
	if class != nil {
		// Gather has read them all.
		fields, _ := g.view.VM.Fields(class)
		for _, f := range fields {
			if (f.Offset == offset || f.Flat != nil && offset-f.Offset < f.Flat.Size) && f.IsStatic() == static {
				return f, true
			}
		}
	}
	return hotspot.Field{}, false
}

// stepTo climbs past the fields that hide f.
func (g *graph) stepTo(class *hotspot.Class, f hotspot.Field) string {
	for step := ""; class != nil; class, step = class.Super, step+".super" {
		if found, err := g.view.VM.FindField(class, f.Name); err == nil && found == f {
			return step + "." + f.Name
		}
	}
	return ""
}

// Name says how to get at an object.
type Name struct {
	// Path is an expression where a static field leads to the object. Otherwise it starts with a root in words.
	Path string `json:"path"`
	// Expr is Path if that is an expression, and else the object's address.
	Expr string `json:"expr"`
	// Conservative is set if the path rests on a word of a stack, which may be stale.
	Conservative bool `json:"conservative"`
}

// maxNamedSteps is the longest path that is spelled out.
const maxNamedSteps = 64

// name names an object that has been reached.
func (s *search) name(v vertex) Name {
	path, whole := s.tail(v, maxNamedSteps)
	if whole {
		return s.spell(path)
	}
	const shown = 3
	head, _ := s.tail(s.origin(v), shown)
	name := s.spell(head)
	name.Path, name.Expr = name.Path+" … ", s.node(v).Address.String()
	for i := len(path) - shown; i < len(path); i++ {
		name.Path += s.link(path[i-1], path[i]).text()
	}
	return name
}

func (l link) text() string {
	if l.step == "" {
		return "." + l.via
	}
	return l.step
}

// spell names the end of a whole path, from the last class on it: what leads to a class is no part of its statics' names.
func (s *search) spell(path []vertex) Name {
	root := s.virtual(path[0])
	name := Name{Path: root.label, Conservative: root.kind.Conservative()}
	exact, separator := false, " → "
	if root.kind == hotspot.RootThread {
		separator = ""
	}
	for i := 1; i < len(path); i++ {
		var l link
		if i > 1 {
			l = s.link(path[i-1], path[i])
		}
		var class *hotspot.Class
		if s.isObject(path[i]) {
			class = s.mirrored(s.node(path[i]))
		}
		switch {
		case l.static != nil:
			name.Path, exact = s.className(l.static)
			name.Path, separator = name.Path+l.step, ""
		case class != nil && (!exact || l.step == ""):
			name.Path, exact = s.className(class)
			name.Path, separator = name.Path+".class", ""
		case i > 1 && s.isObject(path[i-1]):
			if separator != "" {
				name.Path += separator + strings.TrimSuffix(s.node(path[i-1]).Class().SourceName(), "[]")
			}
			name.Path, separator, exact = name.Path+l.text(), "", exact && l.step != ""
			name.Conservative = name.Conservative || l.via == viaFrame
		}
	}
	// Other JVM languages allow names that an expression cannot hold.
	if parsed, err := expr.Parse(name.Path); exact && err == nil && !parsed.HasAddress && parsed.String() == name.Path {
		name.Expr = name.Path
	} else if last := path[len(path)-1]; s.isObject(last) {
		name.Expr = s.node(last).Address.String()
	}
	return name
}

// className adds the loader if the name alone does not tell the class.
func (g *graph) className(class *hotspot.Class) (name string, exact bool) {
	if g.namesakes[class.Name] == 1 {
		return class.SourceName(), !class.IsArray() && !strings.Contains(class.Name, "/")
	}
	loader, _ := g.view.Heap.LoaderOf(class)
	return "(" + classname.DescribeLoader(loader) + ") " + class.SourceName(), false
}
