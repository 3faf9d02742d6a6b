package holders

import (
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
)

// Route is a way to an object, in words.
type Route struct {
	// Owner is the thread or the class loader at its start, if there is one, by the name that the heap gives it.
	// Anonymous says the same without that name. No step holds a value from the heap: each is a class, a field or an index.
	Owner, Anonymous string
	Steps            []string
}

func (r Route) String() string { return r.Owner + strings.Join(r.Steps, "") }

// MarshalText makes a route one string in JSON.
func (r Route) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// Redacted leaves out the owner's name.
func (r Route) Redacted() Route { return Route{r.Anonymous, r.Anonymous, r.Steps} }

func (r *Route) add(steps ...string) { r.Steps = append(r.Steps, steps...) }

// Name says how to get at an object.
type Name struct {
	// Path is an expression where a static field leads to the object. Otherwise it starts with a root in words.
	Path Route `json:"path"`
	// Expr is Path if that is an expression, and else the object's address.
	Expr string `json:"expr"`
	// Conservative is set if the path rests on a word of a stack, which may be stale.
	Conservative bool `json:"conservative"`
}

// maxNamedSteps is the longest path that is spelled out.
const maxNamedSteps = 64

// name names an object that is held.
func (g namer) name(v heap.Vertex) Name {
	path, whole := g.Tail(v, maxNamedSteps)
	if whole {
		return g.spell(path)
	}
	const shown = 3
	head, _ := g.Tail(g.Origin(v), shown)
	name := g.spell(head)
	name.Path.add(" … ")
	name.Expr = g.ObjectOf(v).Address.String()
	for i := len(path) - shown; i < len(path); i++ {
		name.Path.add(g.link(path[i-1], path[i]).text())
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
func (g namer) spell(path []heap.Vertex) Name {
	root := g.GroupOf(path[0])
	name := Name{Path: g.rootOf(root), Conservative: root.Kind.Conservative()}
	exact, separator := false, " → "
	if root.Kind == heap.RootThread {
		separator = ""
	}
	for i := 1; i < len(path); i++ {
		var l link
		if i > 1 {
			l = g.link(path[i-1], path[i])
		}
		var class *heap.Class
		if g.IsObject(path[i]) {
			class = g.ClassAt(g.ObjectOf(path[i]).Mirrors())
		}
		switch {
		case l.static != nil:
			name.Path, exact = g.className(l.static)
			name.Path.add(l.step)
			separator = ""
		case class != nil && (!exact || l.step == ""):
			name.Path, exact = g.className(class)
			name.Path.add(".class")
			separator = ""
		case i > 1 && g.IsObject(path[i-1]):
			if separator != "" {
				name.Path.add(separator + strings.TrimSuffix(g.ObjectOf(path[i-1]).Class.SourceName(), "[]"))
			}
			name.Path.add(l.text())
			separator, exact = "", exact && l.step != ""
			name.Conservative = name.Conservative || l.via == viaFrame
		}
	}
	// Other JVM languages allow names that an expression cannot hold.
	text := name.Path.String()
	if parsed, err := expr.Parse(text); exact && err == nil && !parsed.HasAddress && parsed.String() == text {
		name.Expr = text
	} else if last := path[len(path)-1]; g.IsObject(last) {
		name.Expr = g.ObjectOf(last).Address.String()
	}
	return name
}
