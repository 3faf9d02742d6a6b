package holders

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
)

// Route is a way to an object, in words.
type Route struct {
	// Owner is the thread or the class loader at its start, if there is one, by the name that the heap gives it.
	// Anonymous says the same without that name.
	Owner, Anonymous string
	// Each step is a class, a field, an index or a map's key. Only a key is a value from the heap.
	Steps []string
	// keyless has, by the index of each key in Steps, the way through the map's table and nodes.
	keyless map[int]string
}

func (r Route) String() string { return r.Owner + strings.Join(r.Steps, "") }

// MarshalText makes a route one string in JSON.
func (r Route) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// WithoutValues has the same number of steps to the same object, but goes through tables and nodes in place of keys.
func (r Route) WithoutValues() Route {
	steps := slices.Clone(r.Steps)
	for i, step := range r.keyless {
		steps[i] = step
	}
	return Route{Owner: r.Owner, Anonymous: r.Anonymous, Steps: steps}
}

// HideKeys puts [*] for each of the route's keys in a text that is made of its steps.
func (r Route) HideKeys(steps string) string {
	var pairs []string
	for i := range r.keyless {
		pairs = append(pairs, r.Steps[i], "[*]")
	}
	return strings.NewReplacer(pairs...).Replace(steps)
}

// Redacted leaves out the owner's name too.
func (r Route) Redacted() Route {
	r.Owner = r.Anonymous
	return r.WithoutValues()
}

func (r *Route) add(steps ...string) { r.Steps = append(r.Steps, steps...) }

func (r *Route) follow(l link) {
	if l.keyless != "" {
		if r.keyless == nil {
			r.keyless = map[int]string{}
		}
		r.keyless[len(r.Steps)] = l.keyless
	}
	r.add(cmp.Or(l.step, "."+l.via))
}

// Name says how to get at an object.
type Name struct {
	// Path is an expression where a static field or a Thread object leads to the object, by links that Java can name.
	// Otherwise it has words in it.
	Path Route `json:"path"`
	// Expr is Path if that is an expression, and else the object's address. So it may hold keys and a thread's name too.
	Expr string `json:"expr"`
	// Conservative is set if the path rests on a word of a stack, which may be stale.
	Conservative bool `json:"conservative"`

	address target.Address
}

// WithoutValues has no key of a map, in its Path or its Expr.
func (n Name) WithoutValues() Name {
	plain := n.Path.WithoutValues()
	if n.Expr == n.Path.String() {
		n.Expr = plain.String()
	}
	n.Path = plain
	return n
}

// Redacted has no name of a thread or a loader either.
func (n Name) Redacted() Name {
	if n = n.WithoutValues(); n.Path.Owner != n.Path.Anonymous {
		n.Path, n.Expr = n.Path.Redacted(), n.address.String()
	}
	return n
}

// maxNamedSteps is the longest path that is spelled out. A key is one step for many links, of which maxFollowed are looked at.
const maxNamedSteps, maxFollowed = 64, 256

// elided stands for the middle of a long path, and afterRoot leads to the class of what a root holds.
const elided, afterRoot = " … ", " → "

// name names an object that is held.
func (g namer) name(v heap.Vertex) Name {
	path, whole := g.Tail(v, maxFollowed)
	if whole {
		if name := g.spell(path); len(name.Path.Steps) <= maxNamedSteps {
			return name
		}
	}
	const shown = 3
	head, _ := g.Tail(g.Origin(v), shown)
	name := g.spell(head)
	name.Path.add(elided)
	name.address = g.ObjectOf(v).Address
	name.Expr = name.address.String()
	var links []link
	for i := max(len(path)-maxNamedSteps, 1); i < len(path); i++ {
		var l link
		l, i = g.hop(path, i)
		links = append(links, l)
	}
	for _, l := range links[max(len(links)-shown, 0):] {
		name.Path.follow(l)
	}
	return name
}

// spell names the end of a whole path, from the last class on it: what leads to a class is no part of its statics' names.
func (g namer) spell(path []heap.Vertex) Name {
	root := g.GroupOf(path[0])
	name := Name{Path: g.rootOf(root), Conservative: root.Kind.Conservative()}
	exact, separator := false, afterRoot
	if root.Kind == heap.RootThread {
		exact, separator = len(path) > 1 && path[1] == g.VertexAt(root.Thread), ""
	}
	for i := 1; i < len(path); i++ {
		var l link
		from := path[i-1]
		if i > 1 {
			l, i = g.hop(path, i)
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
		case class != nil && (!exact || l.step == "" || name.Path.Owner != ""):
			name.Path, exact = g.className(class)
			name.Path.add(".class")
			separator = ""
		case g.IsObject(from):
			if separator != "" {
				name.Path.add(separator + strings.TrimSuffix(g.ObjectOf(from).Class.SourceName(), "[]"))
			}
			name.Path.follow(l)
			separator, exact = "", exact && l.step != ""
			name.Conservative = name.Conservative || l.via == viaFrame
		}
	}
	if last := path[len(path)-1]; g.IsObject(last) {
		name.address = g.ObjectOf(last).Address
		name.Expr = name.address.String()
	}
	// Other JVM languages allow names that an expression cannot hold.
	text := name.Path.String()
	if parsed, err := expr.Parse(text); exact && err == nil && (parsed.HasThread || !parsed.HasAddress) && parsed.String() == text {
		name.Expr = text
	}
	return name
}
