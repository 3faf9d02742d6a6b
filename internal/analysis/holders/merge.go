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
	// offset is where that edge lies in from.
	offset target.Size
	ending
	// lastRoot is that of the latest path that has ended here.
	lastRoot heap.Vertex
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
	kin             []kin
	roots           map[heap.Vertex]*branch
	branches        *branches
	cores           []*mergerCore
}

type mergerCore struct {
	traffic map[fork]*traffic
	recent  [1 << 10]*traffic
	tallies []heap.Tally
	starts  map[start]bool
}

// start is a root from which some paths end in a branch.
type start struct {
	end  *branch
	root heap.Vertex
}

// arrival is what a walk knows of the vertex before.
type arrival struct {
	at *branch
	// class is nil for a group.
	class   *heap.Class
	address target.Address
	// own has the fields that an edge may lie in: those of the object's class or, in a mirror, the static ones.
	own  shifts
	root heap.Vertex
	// lost is set beyond the last branch that there is room for.
	lost bool
}

func (g namer) merge(ctx context.Context, family census.Family, top int) (Paths, error) {
	m := &merger{namer: g, kin: kinOf(g.Holding), roots: map[heap.Vertex]*branch{}}
	for _, tally := range g.Tallies() {
		wanted := family.Means(tally.Class)
		m.wanted, m.related = append(m.wanted, wanted), append(m.related, wanted || family.HasSubtype(tally.Class))
	}
	type origin struct {
		pool  pool
		label string
	}
	origins, pools := map[origin]*branch{}, poolsOf(g.Holding)
	for _, v := range g.GroupOf(g.Root()).Holds {
		root := g.GroupOf(v)
		o := origin{pools[root.Thread], g.rootOf(root).Redacted().String()}
		origins[o] = cmp.Or(origins[o], &branch{root: root, strength: root.Strength})
		m.roots[v] = origins[o]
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
		m.cores[i] = &mergerCore{traffic: map[fork]*traffic{}, starts: map[start]bool{}, tallies: make([]heap.Tally, len(m.kin))}
	}
	return heap.WalkPaths(ctx, m.Holding, m.related, cores, m.visit)
}

func (m *merger) visit(core int, v *heap.Visit[arrival]) bool {
	c, before, t := m.cores[core], v.State, turn{from: v.State.class}
	var own shifts
	if v.Class != nil {
		if t.to, own = m.kin[v.Class.Number()].class, m.kin[v.Class.Number()].fields; m.related[v.Class.Number()] {
			tally := &c.tallies[v.Class.Number()]
			tally.Instances, tally.Bytes = tally.Instances+1, tally.Bytes+v.Size
		}
	}
	if before.lost {
		return true
	} else if before.at == nil {
		v.State.at, v.State.root = m.roots[v.Vertex], v.Vertex
		return true
	}
	// The static fields of two classes are different roots.
	if v.Class != nil && v.Class.Name == heap.MirrorClass {
		if t.mirrored = m.At(v.Address).Mirrors(); m.ClassAt(t.mirrored) != nil {
			mirrored := m.kin[m.ClassAt(t.mirrored).Number()]
			t.mirrored, own = mirrored.class.Address, mirrored.statics
		}
	}
	if t.from != nil && !t.from.IsArray() {
		if t.kind = v.Kind; v.Kind != heap.EdgeConservative {
			t.offset = v.Offset
		}
		if before.own != nil {
			t.offset = cmp.Or(before.own[t.offset], t.offset)
		}
	}
	through := c.through(fork{before.at, t}, m.branches)
	if v.State.lost = through == nil; v.State.lost {
		return true
	}
	through.pass(before.address, v.Address, v.Offset)
	if v.Class != nil && m.wanted[v.Class.Number()] {
		if through.add(ending{1, v.Size, v.Address}); through.lastRoot != before.root {
			through.lastRoot, c.starts[start{through.next, before.root}] = before.root, true
		}
	}
	v.State = arrival{at: through.next, class: t.to, address: v.Address, own: own, root: before.root}
	return true
}

func (t *traffic) pass(from, to target.Address, offset target.Size) {
	if t.from|t.to == 0 || to < t.to || to == t.to && from < t.from {
		t.from, t.to, t.offset = from, to, offset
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
			*slot = &traffic{fork: f, next: next, lastRoot: heap.NoVertex}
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
			if entry(into[t.next], f).pass(t.from, t.to, t.offset); t.instances > 0 {
				entry(endings, t.next).add(t.ending)
			}
		}
	}
	result.Subtypes = new(family.Count(tallies, top))
	ends := slices.SortedFunc(maps.Keys(endings), func(a, b *branch) int {
		return cmp.Or(cmp.Compare(endings[b].instances, endings[a].instances), cmp.Compare(endings[a].example, endings[b].example))
	})
	result.Unlisted = result.Count
	threads := m.threads()
	for _, end := range firstOf(ends, top) {
		result.Merged = append(result.Merged, m.pathOf(end, *endings[end], into, threads[end]))
		result.Unlisted -= endings[end].instances
	}
	if result.LeftOut = len(ends) - len(result.Merged); len(ends) > 0 {
		result.Path = result.Merged[0]
	}
	return result
}

// threads returns the Thread objects at whose roots the paths start that end in each branch.
func (m *merger) threads() map[*branch]map[target.Address]bool {
	threads := map[*branch]map[target.Address]bool{}
	for _, c := range m.cores {
		for s := range c.starts {
			if thread := m.GroupOf(s.root).Thread; thread != 0 {
				if threads[s.end] == nil {
					threads[s.end] = map[target.Address]bool{}
				}
				threads[s.end][thread] = true
			}
		}
	}
	return threads
}

func (m *merger) pathOf(at *branch, end ending, into map[*branch]map[fork]*traffic, threads map[target.Address]bool) Path {
	p := Path{Reachability: reachabilityOf(at.strength), Instances: end.instances, Bytes: end.bytes, Threads: len(threads)}
	// The objects of a pool's path are those of one thread that has such instances, since not all need have any.
	var example []heap.Vertex
	if len(threads) > 0 {
		example, _ = m.Tail(m.VertexAt(end.example), maxFollowed)
	}
	for ; at.parent != nil; at = at.parent {
		if at.turn.to == nil {
			continue
		}
		first := fork{at.parent, at.turn}
		to := m.At(into[at][first].to)
		if len(p.Steps) == 0 {
			to = m.At(end.example)
		}
		to, example = m.lastOf(example, to)
		step := m.step(m.linkAlong(first, into[at][first]), to)
		for f, t := range into[at] {
			if f != first {
				step.Repeats = append(step.Repeats, m.linkAlong(f, t).via)
			}
		}
		slices.Sort(step.Repeats)
		step.Repeats = slices.Compact(step.Repeats)
		p.Steps = append(p.Steps, step)
	}
	slices.Reverse(p.Steps)
	root := *at.root
	if len(threads) > 0 {
		root.Thread = slices.Min(slices.Collect(maps.Keys(threads)))
	}
	name := m.rootOf(&root)
	if len(threads) > 1 {
		name.Owner = m.describePool(threads)
	}
	p.startAt(&root, name)
	return p
}

// lastOf returns the last object on a path that is kin to another, or else that other, and the path before it.
func (m *merger) lastOf(path []heap.Vertex, like heap.Object) (heap.Object, []heap.Vertex) {
	for i, v := range slices.Backward(path) {
		if m.IsObject(v) && m.kin[m.ObjectOf(v).Class.Number()].class == m.kin[like.Class.Number()].class {
			return m.ObjectOf(v), path[:i]
		}
	}
	return like, nil
}

func (m *merger) linkAlong(f fork, t *traffic) link {
	switch {
	case f.at.root != nil:
		return link{}
	case f.turn.from == nil:
		return link{via: viaLoaderData}
	case f.turn.from.IsArray():
		return link{via: "[*]"}
	}
	return m.linkOf(m.At(t.from), heap.Edge{Kind: f.turn.kind, Offset: t.offset})
}
