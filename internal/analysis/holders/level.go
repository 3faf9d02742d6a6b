package holders

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// levels cuts a dominator tree into levels of holders, looking through what a developer would not recognise.
type levels struct {
	*heap.Dominators
	roles roles
}

// group is one holder, or several of one class.
type group struct {
	// members has a list from each core, with all that hold anything, if the group may be opened. It is empty
	// for the links of a chain, whose children are in the same level.
	members [][]heap.Vertex
	// few is the first of all members.
	few []heap.Vertex
	weight
}

// weight sums up some holders.
type weight struct {
	biggest heap.Vertex
	count   int64
	// most is what the biggest retains.
	bytes, most target.Size
	// holds is set if they retain more than themselves.
	borrowed, holds bool
}

func (w *weight) add(more *weight) {
	if w.count == 0 || more.most > w.most || more.most == w.most && more.biggest < w.biggest {
		w.biggest, w.most = more.biggest, more.most
	}
	w.count, w.bytes, w.borrowed, w.holds = w.count+more.count, w.bytes+more.bytes, w.borrowed || more.borrowed, w.holds || more.holds
}

func (l *levels) weigh(w *weight, v heap.Vertex, size target.Size) {
	retained := l.Retained(v)
	w.biggest, w.count, w.bytes, w.most, w.borrowed, w.holds = v, 1, retained, retained, l.AlsoOnStack(v), retained > size
}

func (l levels) single(v heap.Vertex) group {
	var size target.Size
	if l.IsObject(v) {
		size = l.ObjectOf(v).Size
	}
	g := group{members: [][]heap.Vertex{{v}}}
	l.weigh(&g.weight, v, size)
	return g
}

const (
	// A holder is listed by itself if it has this part of its level,
	ownRowShare = 50
	// or is in a static field and has this size,
	ownRowStatic = 64 << 10
	// or if its class has no more small holders than this.
	fewHolders = 4
)

// sumKey is what the small holders of one row have in common.
type sumKey int64

const (
	// Above these lies the number of the class.
	finalizable sumKey = 1 << iota
	queued
	ofClass
)

// level is one core's share of the holders under a group.
type level struct {
	own       []heap.Vertex
	small     map[sumKey]*group
	links     group
	visits    int64
	exhausted bool
	// The padding keeps the links of two cores out of one cache line.
	_ [64]byte
}

// parent is what a holder needs to know of the vertex above it.
type parent struct {
	// role is unknown for a vertex that is no object.
	role role
	// inside is false above the members of the group that is being opened.
	inside, isLink, isFinalizerQueue bool
}

// cut says how a level is made.
type cut struct {
	// further is set if its groups may be opened in turn, and byClass if each class is to have one group.
	further, byClass bool
	// chain, if set, is a class whose objects are links of a chain where they hold one another.
	chain *heap.Class
	// budget, unless it is 0, is the most objects that may be looked at.
	budget int64
}

// errBudget means that a level has more objects than its budget.
var errBudget = errors.New("the level is too large")

// below returns the holders under a group, biggest first, and the links of its chain.
func (l levels) below(ctx context.Context, above group, how cut) (groups []group, links group, err error) {
	top, cores := above.biggest == l.Root(), make([]level, heap.Cores())
	var spent atomic.Int64
	err = heap.Descend(ctx, l.Dominators, above.members, func(core int, v *heap.Visit[parent]) bool {
		const spendEvery = 1 << 10
		from, c := v.State, &cores[core]
		if c.visits++; c.visits%spendEvery == 0 {
			c.exhausted = how.budget > 0 && spent.Add(spendEvery) > how.budget
		}
		if c.exhausted {
			return false
		}
		if v.Class == nil {
			v.State = parent{inside: true, isFinalizerQueue: l.IsFinalizerQueue(v.Vertex)}
			return true
		}
		if v.State = (parent{role: l.roles.of(v.Class), inside: true, isLink: v.Class == how.chain}); !from.inside || looksThrough(from.role, v.State.role, top) {
			return true
		}
		var m weight
		l.weigh(&m, v.Vertex, v.Size)
		switch {
		case from.isLink && v.State.isLink:
			m.bytes, m.holds = v.Size, false
			c.links.add(&m)
			return true
		case m.bytes >= above.bytes/ownRowShare && above.count == 1 && !how.byClass, top && from.role == mirrorRole && m.bytes >= ownRowStatic:
			c.own = append(c.own, v.Vertex)
		default:
			key := sumKey(v.Class.Number()) * ofClass
			if top && l.StrengthOf(v.Vertex) == heap.ByFinalizer {
				if key |= finalizable; from.isFinalizerQueue {
					key |= queued
				}
			}
			c.sum(key, &m, how.further)
		}
		return false
	})
	visits := int64(0)
	for i := range cores {
		visits += cores[i].visits
	}
	if err == nil && how.budget > 0 && visits > how.budget {
		err = errBudget
	}
	groups, links = l.rows(cores, how)
	return groups, links, err
}

func (c *level) sum(key sumKey, m *weight, further bool) {
	g := c.small[key]
	if g == nil {
		if g = (&group{members: make([][]heap.Vertex, 1)}); c.small == nil {
			c.small = map[sumKey]*group{}
		}
		c.small[key] = g
	}
	if g.add(m); g.count <= fewHolders {
		g.few = append(g.few, m.biggest)
	}
	if further && m.holds {
		g.members[0] = append(g.members[0], m.biggest)
	}
}

// rows joins what the cores have found.
func (l levels) rows(cores []level, how cut) (groups []group, links group) {
	var own []heap.Vertex
	small := map[sumKey]*group{}
	for i := range cores {
		c := &cores[i]
		if own = append(own, c.own...); c.links.count > 0 {
			links.add(&c.links.weight)
		}
		for key, part := range c.small {
			g := entry(small, key)
			g.add(&part.weight)
			g.members, g.few = append(g.members, part.members...), append(g.few, part.few...)
		}
	}
	own = l.sumPools(own, small)
	for _, g := range small {
		if g.count > fewHolders || how.byClass {
			groups = append(groups, *g)
		} else {
			own = append(own, g.few...)
		}
	}
	for _, v := range own {
		groups = append(groups, l.single(v))
	}
	slices.SortFunc(groups, biggerFirst)
	return groups, links
}

// sumPools moves large threads to the sums if there are more than a few of a class: what they have in common is the leak.
func (l levels) sumPools(own []heap.Vertex, small map[sumKey]*group) []heap.Vertex {
	threads := map[*heap.Class]int{}
	for _, v := range own {
		if class := l.ObjectOf(v).Class; class.Extends(heap.ThreadClass) {
			threads[class]++
		}
	}
	return slices.DeleteFunc(own, func(v heap.Vertex) bool {
		class := l.ObjectOf(v).Class
		if threads[class] <= fewHolders {
			return false
		}
		g, thread := entry(small, sumKey(class.Number())*ofClass), l.single(v)
		g.add(&thread.weight)
		g.members = append(g.members, thread.members...)
		return true
	})
}

func biggerFirst(a, b group) int {
	return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.biggest, b.biggest))
}

// chainClass returns the class of a vertex that starts a long run of its own class, in which each level would repeat the last.
func (l levels) chainClass(v heap.Vertex) *heap.Class {
	const long = 16
	if !l.IsObject(v) || l.ObjectOf(v).Class.IsArray() {
		return nil
	}
	class := l.ObjectOf(v).Class
	for range long {
		link := heap.NoVertex
		l.Edges(l.ObjectOf(v), func(e heap.Edge) {
			child := l.VertexAt(e.To)
			if child != heap.NoVertex && l.Dominator(child) == v && l.At(e.To).Class == class && (link == heap.NoVertex || l.Retained(child) > l.Retained(link)) {
				link = child
			}
		})
		if v = link; v == heap.NoVertex {
			return nil
		}
	}
	return class
}
