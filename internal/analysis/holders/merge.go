package holders

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// route is a path with its indexes and repeated links folded. Routes that begin alike share a parent.
type route struct {
	parent *route
	// root is set where parent is not.
	root     *virtual
	turn     turn
	step     Step
	depth    int
	strength strength
	number   int32

	instances int64
	bytes     target.Size
	example   target.Address
}

// turn is an edge without what tells it from others of its kind.
type turn struct {
	from, to *hotspot.Class
	// klass tells apart the mirrors, which are all of one class.
	klass  target.Address
	offset target.Size
	kind   heap.EdgeKind
}

type fork struct {
	at   *route
	turn turn
}

// A heap can have as many routes as objects, and one as long.
const maxRoutes, maxRouteDepth = 100_000, 64

type merger struct {
	*search
	// routes starts with nil, for a vertex whose route is not known yet, and then the one for all beyond maxRoutes.
	routes  []*route
	routeOf []int32
	forks   map[fork]*route
	byLabel map[string]*route
	above   []vertex
	kin     kin
}

const tooMany = 1

func (s *search) merge(family census.Family, top int) Paths {
	m := &merger{search: s, routes: []*route{nil, {number: tooMany}}, routeOf: make([]int32, s.len()), forks: map[fork]*route{}, byLabel: map[string]*route{}}
	m.kin = kin{s.lastingData, map[*hotspot.Class]*hotspot.Class{}, map[string]*hotspot.Class{}}
	wanted, related, tallies := make([]bool, len(s.classes)), make([]bool, len(s.classes)), make([]heap.Tally, len(s.classes))
	for i, class := range s.classes {
		wanted[i], tallies[i].Class = family.Means(class), class
		related[i] = wanted[i] || family.HasSubtype(class)
	}
	result, v := Paths{Path: Path{Reachability: Unreachable}, Class: family.Name().Name, SourceClass: family.Name().SourceName()}, none
	for n := range s.set.Nodes(s.set.Whole()) {
		if v++; !related[n.ClassNumber()] || !s.reach(v) {
			continue
		}
		tally, size := &tallies[n.ClassNumber()], target.Size(len(n.Data))
		tally.Instances, tally.Bytes = tally.Instances+1, tally.Bytes+size
		if wanted[n.ClassNumber()] {
			r := m.routeTo(v)
			r.instances, r.bytes, r.example = r.instances+1, r.bytes+size, cmp.Or(r.example, n.Address)
			result.Count++
		}
	}
	result.Subtypes = new(family.Count(tallies, top))
	ends := slices.DeleteFunc(m.routes[tooMany+1:], func(r *route) bool { return r.instances == 0 })
	slices.SortStableFunc(ends, func(a, b *route) int { return cmp.Compare(b.instances, a.instances) })
	if top > 0 && len(ends) > top {
		ends, result.LeftOut = ends[:top], len(ends)-top
	}
	result.Unlisted = result.Count
	for _, end := range ends {
		result.Merged, result.Unlisted = append(result.Merged, end.path()), result.Unlisted-end.instances
	}
	if len(ends) > 0 {
		result.Path = result.Merged[0]
	}
	return result
}

func (r *route) path() Path {
	p := Path{Reachability: r.strength.reachability(), Instances: r.instances, Bytes: r.bytes}
	at := r
	for ; at.parent != nil; at = at.parent {
		if at.turn.to != nil {
			p.Steps = append(p.Steps, at.step)
		}
	}
	p.Steps[0].Address = r.example
	slices.Reverse(p.Steps)
	p.startAt(at.root)
	return p
}

func (m *merger) add(r *route) *route {
	r.number, m.routes = int32(len(m.routes)), append(m.routes, r)
	return r
}

// routeTo climbs to a vertex whose route is known, and notes the routes on its way back, so each edge is looked at once.
func (m *merger) routeTo(v vertex) *route {
	for ; m.routeOf[v] == 0 && m.parent(v) != v; v = m.parent(v) {
		m.above = append(m.above, v)
	}
	r := m.routes[m.routeOf[v]]
	if r == nil {
		root := m.virtual(v)
		if r = m.byLabel[root.label]; r == nil {
			r = m.add(&route{root: root, strength: root.strength})
			m.byLabel[root.label] = r
		}
		m.routeOf[v] = r.number
	}
	for _, to := range slices.Backward(m.above) {
		if r.number != tooMany {
			r = m.follow(r, v, to)
		}
		m.routeOf[to], v = r.number, to
	}
	m.above = m.above[:0]
	return r
}

func (m *merger) follow(at *route, from, to vertex) *route {
	var t turn
	var n heap.Node
	if m.isObject(to) {
		end := m.node(to)
		// The static fields of two classes are different roots.
		if t.to, t.klass = m.kinOf(end), end.Mirrors(); t.klass != 0 && m.mirrored(end) != nil {
			t.klass = m.kin.of(m.mirrored(end)).Address
		}
	}
	if m.isObject(from) {
		n = m.node(from)
		if t.from = m.kinOf(n); !t.from.IsArray() {
			e := m.edge(n, to)
			if t.kind = e.Kind; e.Kind != heap.EdgeConservative {
				t.offset = e.Offset
			}
		}
	}
	next := m.forks[fork{at, t}]
	if next != nil {
		return next
	}
	if len(m.forks) >= maxRoutes {
		return m.routes[tooMany]
	}
	var l link
	switch {
	case at.root != nil:
	case t.from == nil:
		l.via = viaLoaderData
	case t.from.IsArray():
		l.via = "[*]"
	default:
		l = m.linkOf(n, heap.Edge{Kind: t.kind, Offset: t.offset})
	}
	held := max(at.strength, edgeStrength[t.kind])
	if next = at.loop(t); next != nil && next.strength == held {
		if !slices.Contains(next.step.Repeats, l.via) {
			next.step.Repeats = append(next.step.Repeats, l.via)
		}
	} else if next = m.add(&route{parent: at, turn: t, depth: at.depth + 1, strength: held}); t.to != nil {
		next.step = m.step(l, to)
	}
	m.forks[fork{at, t}] = next
	return next
}

// kinOf spares most objects the look-up.
func (m *merger) kinOf(n heap.Node) *hotspot.Class {
	if m.lasting[n.ClassNumber()] {
		return n.Class()
	}
	return m.kin.of(n.Class())
}

// loop returns the earlier route that a turn comes back to, if it repeats a link.
func (r *route) loop(t turn) *route {
	if t.to == nil || t.klass != 0 {
		return nil
	}
	if t.to == t.from && !t.to.IsArray() {
		return r
	}
	// A map in a map takes the same turns as the outer one, and is no loop.
	if r.depth < maxRouteDepth && (t.to.IsArray() || strings.HasPrefix(t.to.Name, "java.")) {
		return nil
	}
	for ; r != nil; r = r.parent {
		if r.turn == t {
			return r
		}
	}
	return nil
}
