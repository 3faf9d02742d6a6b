package suspects

import (
	"cmp"
	"maps"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// loader is a class loader that could be unloaded, and is held.
type loader struct {
	object heap.Vertex
	// own has the loader, its data and its mirrors.
	own     []heap.Vertex
	classes []*class
	// copied is the class that it has in common with the most loaders, if it has most of its classes in common with some.
	copied *class
}

const (
	// So many loaders are a leak: copies of one another, and of any classes. One that is closed is a leak by itself,
	// if it is a webapp's. Others are often closed as soon as their classes are loaded.
	manyCopies, manyClosedCopies, manyLoaders = 5, 3, 1000
)

// leakedLoaders returns a pile for each class of loaders, and the vertices of those that have many.
func (s *scene) leakedLoaders() (piles []*pile, leaked heap.Bits[heap.Vertex]) {
	byClass := map[string][]*loader{}
	for _, l := range s.loaders() {
		name := s.classes.of(s.ObjectOf(l.object).Class).name
		byClass[name] = append(byClass[name], l)
	}
	leaked = heap.NewBits[heap.Vertex](s.Order())
	for _, name := range slices.Sorted(maps.Keys(byClass)) {
		piles = append(piles, s.loaderPile(name, byClass[name], leaked))
	}
	return piles, leaked
}

// loaders leaves out those that the JDK makes for reflection, and the webapps that are running.
func (s *scene) loaders() (all []*loader) {
	byObject := map[heap.Vertex]*loader{}
	for _, tally := range s.Tallies() {
		c := tally.Class
		v := s.VertexAt(s.Behind(c.Loader))
		if s.Lasts(c) || c.IsArray() || !s.InTree(v) || s.StrengthOf(v) == heap.ByFinalizer {
			continue
		}
		l := byObject[v]
		if l == nil {
			l = &loader{object: v, own: []heap.Vertex{v}}
			byObject[v], all = l, append(all, l)
			o := s.ObjectOf(v)
			s.Edges(o, func(e heap.Edge) {
				if e.Kind == heap.EdgeLoaderData {
					l.own = append(l.own, s.End(o.Class, e))
				}
			})
		}
		l.classes, l.own = append(l.classes, s.classes.of(c)), append(l.own, s.VertexAt(s.Behind(c.Mirror)))
	}
	slices.SortFunc(all, func(a, b *loader) int { return cmp.Compare(a.object, b.object) })
	return slices.DeleteFunc(all, func(l *loader) bool {
		o := s.ObjectOf(l.object)
		l.own = slices.DeleteFunc(l.own, func(v heap.Vertex) bool { return !s.InTree(v) })
		slices.SortFunc(l.classes, func(a, b *class) int { return cmp.Compare(a.name, b.name) })
		l.classes = slices.Compact(l.classes)
		return o.Class.Extends("jdk.internal.reflect.DelegatingClassLoader") || o.Class.Extends("sun.reflect.DelegatingClassLoader") ||
			o.Class.Extends(webappLoader) && !isClosed(o)
	})
}

const webappLoader = "org.apache.catalina.loader.WebappClassLoaderBase"

func isClosed(loader heap.Object) bool {
	if loader.Class.Extends(webappLoader) {
		state, _ := loader.As(webappLoader).Ref("state").Ref("name").Name()
		return state == "STOPPED" || state == "DESTROYED"
	}
	closed, _ := loader.As("java.net.URLClassLoader").Ref("ucp").Int("closed")
	return closed != 0
}

// findCopies returns the loaders that have most of their classes in common with others.
func findCopies(loaders []*loader) (copies []*loader, sharing map[*class]int) {
	sharing = map[*class]int{}
	for _, l := range loaders {
		for _, c := range l.classes {
			sharing[c]++
		}
	}
	for _, l := range loaders {
		common := slices.DeleteFunc(slices.Clone(l.classes), func(c *class) bool { return sharing[c] == 1 })
		if 2*len(common) > len(l.classes) {
			l.copied = slices.MaxFunc(common, func(a, b *class) int { return cmp.Compare(sharing[a], sharing[b]) })
			copies = append(copies, l)
		}
	}
	return copies, sharing
}

func (s *scene) loaderPile(name string, loaders []*loader, leaked heap.Bits[heap.Vertex]) *pile {
	copies, sharing := findCopies(loaders)
	isWebapp := s.ObjectOf(loaders[0].object).Class.Extends(webappLoader)
	p := &pile{id: "loader " + name, kin: amount{int64(s.retainedBy(loaders)), int64(len(loaders))}}
	if !isWebapp && len(loaders) < manyLoaders {
		loaders = copies
	}
	p.Suspect = Suspect{Kind: Loader, Class: name, Count: int64(len(loaders)), Copies: int64(len(copies)), Retained: s.retainedBy(loaders)}
	most := 0
	for _, l := range loaders {
		if isClosed(s.ObjectOf(l.object)) {
			p.Closed++
		}
		if sharing[l.copied] > most {
			most, p.Copied = sharing[l.copied], l.copied.name
		}
	}
	p.many = isWebapp || most >= manyCopies || min(int64(most), p.Closed) >= manyClosedCopies || p.Count >= manyLoaders
	if s.findPin(p, loaders); p.many && p.Excuse == "" {
		for _, l := range loaders {
			for _, v := range l.own {
				leaked.Set(v)
			}
		}
	}
	return p
}

func (s *scene) retainedBy(loaders []*loader) (sum target.Size) {
	own := map[heap.Vertex]bool{}
	for _, l := range loaders {
		for _, v := range l.own {
			own[v] = true
		}
	}
	for v := range own {
		if !s.isBelow(v, own) {
			sum += s.Retained(v)
		}
	}
	return sum
}

// nearby bounds a climb, since a list may be millions long.
const nearby = 64

func (s *scene) isBelow(v heap.Vertex, some map[heap.Vertex]bool) bool {
	for range nearby {
		if v = s.Dominator(v); v == heap.NoVertex || some[v] {
			return v != heap.NoVertex
		}
	}
	return false
}

// findPin names the field that pins the most loaders: the last before their paths come to something of their own.
func (s *scene) findPin(p *pile, loaders []*loader) {
	counts := map[string]int64{}
	for _, l := range loaders {
		path, _ := s.Tail(l.object, nearby)
		pin := path[slices.IndexFunc(path, func(v heap.Vertex) bool { return s.belongsTo(v, l) })]
		at := s.siteOf(pin)
		if counts[at.field+at.root]++; counts[at.field+at.root] <= p.Owners {
			continue
		}
		p.Owners, p.Field, p.Root, p.named = counts[at.field+at.root], at.field, at.root, at.held
		p.Container, p.Example, p.Excuse, p.Limit = s.classes.of(s.ObjectOf(pin).Class).name, s.ObjectOf(l.object).Address, "", 0
		// Generated code is kept in bounded caches.
		for _, v := range path {
			if s.IsObject(v) && s.classes.of(s.ObjectOf(v).Class).role == container && p.Count < manyLoaders {
				if limit := limitIn(s.ObjectOf(v)); limit >= p.Count && limit < manyLoaders {
					p.Limit, p.Excuse = limit, Bounded
				}
			}
		}
	}
}

// belongsTo holds for a loader, its classes and their objects.
func (s *scene) belongsTo(v heap.Vertex, l *loader) bool {
	if !s.IsObject(v) {
		return false
	}
	o := s.ObjectOf(v)
	return v == l.object || s.VertexAt(s.Behind(cmp.Or(s.ClassAt(o.Mirrors()), o.Class).Loader)) == l.object
}
