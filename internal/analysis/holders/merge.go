package holders

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/target"
)

// branch is a path with its indexes and repeated links folded. Branches that begin alike share a parent.
type branch struct {
	parent *branch
	// root is set where parent is not.
	root     *heap.Group
	turn     turn
	step     Step
	depth    int
	strength heap.Strength
	number   int32

	instances int64
	bytes     target.Size
	example   target.Address
}

// turn is an edge without what tells it from others of its kind.
type turn struct {
	from, to *heap.Class
	// klass tells apart the mirrors, which are all of one class.
	klass  target.Address
	offset target.Size
	kind   heap.EdgeKind
}

type fork struct {
	at   *branch
	turn turn
}

// A heap can have as many branches as objects, and one as long.
const maxBranches, maxBranchDepth = 100_000, 64

type merger struct {
	tracker
	// branches starts with nil, for a vertex whose branch is not known yet, and then the one for all beyond maxBranches.
	branches []*branch
	branchOf []int32
	forks    map[fork]*branch
	byLabel  map[string]*branch
	above    []heap.Vertex
	kin      kin
}

const tooMany = 1

func (s tracker) merge(stage *heap.Stage, family census.Family, top int) Paths {
	m := &merger{tracker: s, branches: []*branch{nil, {number: tooMany}}, branchOf: make([]int32, s.Order()), forks: map[fork]*branch{}, byLabel: map[string]*branch{}}
	m.kin = kin{s.Holding, map[*heap.Class]*heap.Class{}, map[string]*heap.Class{}}
	classes := len(s.Tallies())
	wanted, related, tallies := make([]bool, classes), make([]bool, classes), make([]heap.Tally, classes)
	for i, tally := range s.Tallies() {
		class := tally.Class
		wanted[i], tallies[i].Class = family.Means(class), class
		related[i] = wanted[i] || family.HasSubtype(class)
	}
	result, v := Paths{Path: Path{Reachability: Unreachable}, Class: family.Name().Name, SourceClass: family.Name().SourceName()}, heap.NoVertex
	for n := range s.Objects(s.Whole()) {
		if !stage.Step() {
			break
		}
		if v++; !related[n.Class.Number()] || !s.search.Reach(v) {
			continue
		}
		tally, size := &tallies[n.Class.Number()], n.Size
		tally.Instances, tally.Bytes = tally.Instances+1, tally.Bytes+size
		if wanted[n.Class.Number()] {
			r := m.branchTo(v)
			r.instances, r.bytes, r.example = r.instances+1, r.bytes+size, cmp.Or(r.example, n.Address)
			result.Count++
		}
	}
	result.Subtypes = new(family.Count(tallies, top))
	ends := slices.DeleteFunc(m.branches[tooMany+1:], func(r *branch) bool { return r.instances == 0 })
	slices.SortStableFunc(ends, func(a, b *branch) int { return cmp.Compare(b.instances, a.instances) })
	if top > 0 && len(ends) > top {
		ends, result.LeftOut = ends[:top], len(ends)-top
	}
	result.Unlisted = result.Count
	for _, end := range ends {
		result.Merged, result.Unlisted = append(result.Merged, m.pathOf(end)), result.Unlisted-end.instances
	}
	if len(ends) > 0 {
		result.Path = result.Merged[0]
	}
	return result
}

func (m *merger) pathOf(r *branch) Path {
	p := Path{Reachability: reachabilityOf(r.strength), Instances: r.instances, Bytes: r.bytes}
	at := r
	for ; at.parent != nil; at = at.parent {
		if at.turn.to != nil {
			p.Steps = append(p.Steps, at.step)
		}
	}
	p.Steps[0].Address = r.example
	slices.Reverse(p.Steps)
	m.startAt(&p, at.root)
	return p
}

func (m *merger) add(r *branch) *branch {
	r.number, m.branches = int32(len(m.branches)), append(m.branches, r)
	return r
}

// branchTo climbs to a vertex whose branch is known, and notes the branches on its way back, so each edge is looked at once.
func (m *merger) branchTo(v heap.Vertex) *branch {
	for ; m.branchOf[v] == 0 && m.search.Parent(v) != v; v = m.search.Parent(v) {
		m.above = append(m.above, v)
	}
	r := m.branches[m.branchOf[v]]
	if r == nil {
		root := m.GroupOf(v)
		label := m.rootOf(root).String()
		if r = m.byLabel[label]; r == nil {
			r = m.add(&branch{root: root, strength: root.Strength})
			m.byLabel[label] = r
		}
		m.branchOf[v] = r.number
	}
	for _, to := range slices.Backward(m.above) {
		if r.number != tooMany {
			r = m.follow(r, v, to)
		}
		m.branchOf[to], v = r.number, to
	}
	m.above = m.above[:0]
	return r
}

func (m *merger) follow(at *branch, from, to heap.Vertex) *branch {
	var t turn
	var n heap.Object
	if m.IsObject(to) {
		end := m.ObjectOf(to)
		// The static fields of two classes are different roots.
		if t.to, t.klass = m.kin.of(end.Class), end.Mirrors(); t.klass != 0 && m.ClassAt(end.Mirrors()) != nil {
			t.klass = m.kin.of(m.ClassAt(end.Mirrors())).Address
		}
	}
	if m.IsObject(from) {
		n = m.ObjectOf(from)
		if t.from = m.kin.of(n.Class); !t.from.IsArray() {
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
	if len(m.forks) >= maxBranches {
		return m.branches[tooMany]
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
	held := max(at.strength, t.kind.Strength())
	if next = at.loop(t); next != nil && next.strength == held {
		if !slices.Contains(next.step.Repeats, l.via) {
			next.step.Repeats = append(next.step.Repeats, l.via)
		}
	} else if next = m.add(&branch{parent: at, turn: t, depth: at.depth + 1, strength: held}); t.to != nil {
		next.step = m.step(l, to)
	}
	m.forks[fork{at, t}] = next
	return next
}

// loop returns the earlier branch that a turn comes back to, if it repeats a link.
func (r *branch) loop(t turn) *branch {
	if t.to == nil || t.klass != 0 {
		return nil
	}
	if t.to == t.from && !t.to.IsArray() {
		return r
	}
	// A map in a map takes the same turns as the outer one, and is no loop.
	if r.depth < maxBranchDepth && (t.to.IsArray() || strings.HasPrefix(t.to.Name, "java.")) {
		return nil
	}
	for ; r != nil; r = r.parent {
		if r.turn == t {
			return r
		}
	}
	return nil
}
