package holders

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/target"
)

// traffic is the paths that take one fork.
type traffic struct {
	fork
	next *branch
	// from and to are the edge with the lowest end. Either is 0 for a group.
	from, to target.Address
	ending
}

// ending is the instances at which some paths end. Its example has the lowest address.
type ending struct {
	instances int64
	bytes     target.Size
	example   target.Address
}

func (e *ending) add(more ending) {
	if more.instances > 0 && (e.instances == 0 || more.example < e.example) {
		e.example = more.example
	}
	e.instances, e.bytes = e.instances+more.instances, e.bytes+more.bytes
}

// merger walks down the paths to the instances of a family, on all cores.
type merger struct {
	namer
	// wanted, related and kin are indexed by class number.
	wanted, related []bool
	kin             []*heap.Class
	roots           map[heap.Vertex]*branch
	branches        *branches
	cores           []*mergerCore
}

type mergerCore struct {
	traffic map[fork]*traffic
	recent  [1 << 10]*traffic
	tallies []heap.Tally
}

// arrival is what a walk knows of the vertex before.
type arrival struct {
	at *branch
	// class is nil for a group.
	class   *heap.Class
	address target.Address
	// lost is set beyond the last branch that there is room for.
	lost bool
}

func (g namer) merge(ctx context.Context, family census.Family, top int) (Paths, error) {
	m := &merger{namer: g, kin: kinOf(g.Holding), roots: map[heap.Vertex]*branch{}}
	for _, tally := range g.Tallies() {
		wanted := family.Means(tally.Class)
		m.wanted, m.related = append(m.wanted, wanted), append(m.related, wanted || family.HasSubtype(tally.Class))
	}
	byLabel := map[string]*branch{}
	for _, v := range g.GroupOf(g.Root()).Holds {
		root := g.GroupOf(v)
		label := g.rootOf(root).String()
		byLabel[label] = cmp.Or(byLabel[label], &branch{root: root, strength: root.Strength})
		m.roots[v] = byLabel[label]
	}
	err := m.walk(ctx, heap.Cores())
	if err == nil && m.branches.full {
		// Which branches have found room must not depend on timing.
		err = m.walk(ctx, 1)
	}
	if err != nil {
		return Paths{}, err
	}
	return m.result(family, top), nil
}

func (m *merger) walk(ctx context.Context, cores int) error {
	m.branches, m.cores = &branches{forks: map[fork]*branch{}}, make([]*mergerCore, cores)
	for i := range m.cores {
		m.cores[i] = &mergerCore{traffic: map[fork]*traffic{}, tallies: make([]heap.Tally, len(m.kin))}
	}
	return heap.WalkPaths(ctx, m.Holding, m.related, cores, m.visit)
}

func (m *merger) visit(core int, v *heap.Visit[arrival]) bool {
	c, before, t := m.cores[core], v.State, turn{from: v.State.class}
	if v.Class != nil {
		if t.to = m.kin[v.Class.Number()]; m.related[v.Class.Number()] {
			tally := &c.tallies[v.Class.Number()]
			tally.Instances, tally.Bytes = tally.Instances+1, tally.Bytes+v.Size
		}
	}
	if before.lost {
		return true
	} else if before.at == nil {
		v.State.at = m.roots[v.Vertex]
		return true
	}
	// The static fields of two classes are different roots.
	if v.Class != nil && v.Class.Name == heap.MirrorClass {
		if t.mirrored = m.At(v.Address).Mirrors(); m.ClassAt(t.mirrored) != nil {
			t.mirrored = m.kin[m.ClassAt(t.mirrored).Number()].Address
		}
	}
	if t.from != nil && !t.from.IsArray() {
		if t.kind = v.Kind; v.Kind != heap.EdgeConservative {
			t.offset = v.Offset
		}
	}
	through := c.through(fork{before.at, t}, m.branches)
	if v.State.lost = through == nil; v.State.lost {
		return true
	}
	through.pass(before.address, v.Address)
	if v.Class != nil && m.wanted[v.Class.Number()] {
		through.add(ending{1, v.Size, v.Address})
	}
	v.State = arrival{at: through.next, class: t.to, address: v.Address}
	return true
}

func (t *traffic) pass(from, to target.Address) {
	if t.from|t.to == 0 || to < t.to || to == t.to && from < t.from {
		t.from, t.to = from, to
	}
}

func (c *mergerCore) through(f fork, all *branches) *traffic {
	hash := f.at.number*31 + int(f.turn.offset)
	if f.turn.to != nil {
		hash += f.turn.to.Number() * 127
	}
	slot := &c.recent[hash%len(c.recent)]
	if *slot != nil && (*slot).fork == f {
		return *slot
	}
	if *slot = c.traffic[f]; *slot == nil {
		if next := all.beyond(f); next != nil {
			*slot = &traffic{fork: f, next: next}
			c.traffic[f] = *slot
		}
	}
	return *slot
}

func (m *merger) result(family census.Family, top int) Paths {
	result := Paths{Path: Path{Reachability: Unreachable}, Class: family.Name().Name, SourceClass: family.Name().SourceName()}
	tallies, into, endings := make([]heap.Tally, len(m.kin)), map[*branch]map[fork]*traffic{}, map[*branch]*ending{}
	for _, c := range m.cores {
		for i, tally := range c.tallies {
			tallies[i] = heap.Tally{Class: m.Tallies()[i].Class, Instances: tallies[i].Instances + tally.Instances, Bytes: tallies[i].Bytes + tally.Bytes}
			if m.wanted[i] {
				result.Count += tally.Instances
			}
		}
		for f, t := range c.traffic {
			if into[t.next] == nil {
				into[t.next] = map[fork]*traffic{}
			}
			if entry(into[t.next], f).pass(t.from, t.to); t.instances > 0 {
				entry(endings, t.next).add(t.ending)
			}
		}
	}
	result.Subtypes = new(family.Count(tallies, top))
	ends := slices.SortedFunc(maps.Keys(endings), func(a, b *branch) int {
		return cmp.Or(cmp.Compare(endings[b].instances, endings[a].instances), cmp.Compare(endings[a].example, endings[b].example))
	})
	result.Unlisted = result.Count
	for _, end := range firstOf(ends, top) {
		result.Merged, result.Unlisted = append(result.Merged, m.pathOf(end, *endings[end], into)), result.Unlisted-endings[end].instances
	}
	if result.LeftOut = len(ends) - len(result.Merged); len(ends) > 0 {
		result.Path = result.Merged[0]
	}
	return result
}

func (m *merger) pathOf(at *branch, end ending, into map[*branch]map[fork]*traffic) Path {
	p := Path{Reachability: reachabilityOf(at.strength), Instances: end.instances, Bytes: end.bytes}
	for ; at.parent != nil; at = at.parent {
		if at.turn.to == nil {
			continue
		}
		first := fork{at.parent, at.turn}
		step := m.step(m.linkAlong(first, into[at][first].from), m.At(into[at][first].to))
		for f, t := range into[at] {
			if f != first {
				step.Repeats = append(step.Repeats, m.linkAlong(f, t.from).via)
			}
		}
		slices.Sort(step.Repeats)
		step.Repeats = slices.Compact(step.Repeats)
		p.Steps = append(p.Steps, step)
	}
	p.Steps[0].Address = end.example
	slices.Reverse(p.Steps)
	m.startAt(&p, at.root)
	return p
}

func (m *merger) linkAlong(f fork, from target.Address) link {
	switch {
	case f.at.root != nil:
		return link{}
	case f.turn.from == nil:
		return link{via: viaLoaderData}
	case f.turn.from.IsArray():
		return link{via: "[*]"}
	}
	return m.linkOf(m.At(from), heap.Edge{Kind: f.turn.kind, Offset: f.turn.offset})
}
