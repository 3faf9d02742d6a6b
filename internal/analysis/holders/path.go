package holders

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
)

// Reachability is the strongest way in which an object is held.
type Reachability string

// The ways. Weak includes phantom references.
const (
	Strong      Reachability = "strong"
	Finalizer   Reachability = "finalizer"
	Soft        Reachability = "soft"
	Weak        Reachability = "weak"
	Unreachable Reachability = "none"
)

var weaker = map[heap.Strength]Reachability{heap.ByFinalizer: Finalizer, heap.BySoft: Soft, heap.ByWeak: Weak}

func reachabilityOf(s heap.Strength) Reachability { return cmp.Or(weaker[s], Strong) }

// Step is an object on a path, and the reference that leads to it.
type Step struct {
	// Via is a field's name, an [index], a map's ["key"], Class.FIELD for a static, or <something> that Java cannot name.
	// For what a root other than a static field holds, it is the name of a frame's variable, or empty.
	Via         string         `json:"via"`
	Class       string         `json:"class"`
	SourceClass string         `json:"-"`
	Address     target.Address `json:"address"`
	// Mirrors names the class that a java.lang.Class stands for.
	Mirrors string `json:"mirrors,omitempty"`
	// Skipped counts the steps that are left out before this one.
	Skipped int `json:"skipped,omitempty"`
	// Repeats lists the links along which a merged path may go round at this step.
	Repeats []string `json:"repeats,omitempty"`
}

// Path is a way from a root to an object, or to many that are held alike.
type Path struct {
	Reachability Reachability `json:"reachability"`
	// Root is in words, and empty for an object that nothing reaches.
	Root         string        `json:"root"`
	RootKind     heap.RootKind `json:"root_kind"`
	Conservative bool          `json:"conservative"`
	// Threads counts those whose paths are merged in this one, if it starts at any.
	Threads int `json:"threads,omitempty"`
	// Steps has the root's end first. In a merged path the addresses are examples.
	Steps []Step `json:"steps"`
	// Instances and Bytes are the objects at the end.
	Instances int64       `json:"instances"`
	Bytes     target.Size `json:"bytes"`
}

// Paths is the answer about one object, or about the instances of a class.
type Paths struct {
	// Path is the object's, or the most common one.
	Path
	// Expr is an expression for one object.
	Expr string `json:"expr,omitempty"`
	// Class is set if a class was asked about. Count is its instances that anything reaches.
	Class       string `json:"class,omitempty"`
	SourceClass string `json:"-"`
	Count       int64  `json:"count"`
	// Subtypes is set with Class.
	*census.Subtypes
	// Merged has the most common path first. Unlisted counts the instances whose paths are left out.
	Merged   []Path `json:"paths,omitempty"`
	LeftOut  int    `json:"left_out"`
	Unlisted int64  `json:"unlisted_instances"`
}

// Subject is an expression or a class, as typed. Only the loaded classes can tell which.
type Subject struct {
	object *expr.Expr
	class  *classname.Name
	// loader is one that was typed before the class.
	loader string
}

// partOfPath finds what no name of a class has.
var partOfPath = regexp.MustCompile(`[→…]|^\s*thread\s+"|\.<|\[["'*]`)

// ParseSubject fails if the text can be neither.
func ParseSubject(typed string) (s Subject, err error) {
	e, err := expr.Parse(typed)
	if err == nil {
		if s.object, s.loader = &e, e.Loader; e.Loader != "" {
			typed = expr.Expr{Steps: e.Steps}.String()
		}
	}
	// As an expression, C.class is the Class object.
	if e.HasAddress || e.HasThread || strings.HasSuffix(e.String(), ".class") || partOfPath.MatchString(typed) {
		return s, err
	}
	if name, err := classname.Parse(typed); err == nil {
		s.class = &name
		return s, nil
	}
	return s, err
}

// PathsIn finds the shortest path to an object, or the merged paths to a class's instances,
// of which it keeps the top ones, or all if top is 0. The query's Object is not used.
func PathsIn(ctx context.Context, ix *heap.Index, subject Subject, q Query, top int) (Paths, error) {
	q.Object = subject.object
	object, classes, err := subject.resolve(ix, q)
	if err != nil {
		return Paths{}, err
	}
	g, err := ix.Narrowest(object.Address).Holding(ctx, q.Progress)
	if err != nil {
		return Paths{}, err
	}
	if classes == nil {
		return newNamer(g).pathTo(object), nil
	}
	family, err := census.FamilyOf(ix.Heap, classes)
	if err != nil {
		return Paths{}, err
	}
	return newNamer(g).merge(ctx, family, top)
}

// resolve gives an object or some classes. As in Java, a field comes before a nested class of its name.
func (s Subject) resolve(ix *heap.Index, q Query) (o heap.Object, classes []*heap.Class, err error) {
	if s.class != nil && s.object != nil {
		if result, err := s.object.Eval(ix.Heap, q.Loader); err == nil && result.Class == nil && !result.Object.IsNull() {
			o, err = result.Object.Standalone()
			return o, nil, err
		}
	}
	if s.class != nil {
		if classes, err = s.class.Lookup(ix.Heap, cmp.Or(s.loader, q.Loader)); err == nil || s.object == nil {
			return o, classes, err
		}
	}
	o, err = q.find(ix)
	return o, nil, err
}

// A path with more than maxSteps keeps keptSteps at each end.
const maxSteps, keptSteps = 100, 10

func (g namer) pathTo(o heap.Object) Paths {
	result := Paths{Path: Path{Reachability: Unreachable, Instances: 1, Bytes: o.Size}, Expr: o.Address.String(), Count: 1}
	v := g.VertexAt(o.Address)
	if v == heap.NoVertex || g.StrengthOf(v) == heap.NotHeld {
		return result
	}
	held := g.StrengthOf(v)
	result.Reachability, result.Conservative, result.Expr = reachabilityOf(held), held == heap.ByVirtualThread, g.name(v).Expr
	path, _ := g.Tail(v, math.MaxInt)
	skipped := 0
	for i := 0; i < len(path); i++ {
		switch {
		case !g.IsObject(path[i]):
		case len(path)-1 > maxSteps && i < len(path)-keptSteps && len(result.Steps) > keptSteps:
			skipped++
		default:
			var l link
			if i > 1 {
				l, i = g.hop(path, i)
			}
			step := g.step(l, g.ObjectOf(path[i]))
			step.Skipped, skipped = skipped, 0
			result.Steps = append(result.Steps, step)
		}
	}
	root := g.GroupOf(path[0])
	result.startAt(root, g.rootOf(root))
	if start, found := g.localOf(root, path); found {
		result.Steps[0].Via = start.Steps[0].Field
		result.Expr = cmp.Or(g.exprFrom(start, path), result.Expr)
	}
	return result
}

func (g namer) step(l link, n heap.Object) Step {
	step := Step{Via: l.via, Class: n.Class.Name, SourceClass: n.Class.SourceName(), Address: n.Address}
	if class := g.ClassAt(n.Mirrors()); class != nil {
		step.Mirrors = class.Name
	}
	return step
}

// startAt describes the root of a path that has its steps.
func (p *Path) startAt(root *heap.Group, name Route) {
	p.Root, p.RootKind = name.String(), root.Kind
	p.Conservative = p.Conservative || root.Kind.Conservative()
	for _, step := range p.Steps {
		p.Conservative = p.Conservative || step.Via == viaFrame
	}
	// The class is in the name of its static field.
	if root.Kind == heap.RootStatic && len(p.Steps) > 1 && strings.HasPrefix(p.Steps[1].Via, p.Steps[0].Mirrors+".") {
		p.Root, p.Steps = "static field "+p.Steps[1].Via, p.Steps[1:]
	}
}
