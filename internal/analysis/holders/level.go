package holders

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/target"
)

// levels cuts a dominator tree into levels of holders, looking through what a developer would not recognise.
type levels struct {
	*heap.Dominators
	stage *heap.Stage
	// first and next list the children of each place, and 0 ends a list. A place is in one level only,
	// so once that has been read, next is free to list the members of its group.
	first, next []heap.Place
	// roles is indexed by class number.
	roles []role
}

type role uint8

const (
	unknownRole role = iota
	plainRole
	mirrorRole
	loaderRole
	// partRole is a node or a table of nodes in one of the JDK's collections.
	partRole
	arrayRole
	collectionRole
	// wrapperRole is a collection that keeps its elements in another.
	wrapperRole
)

var partNames = regexp.MustCompile(`^(\[L)?(java\.util\..*\$\w*(Node|Entry|TreeBin|Index)|java\.lang\.ThreadLocal\$ThreadLocalMap(\$Entry)?);?$`)

func newLevels(stage *heap.Stage, d *heap.Dominators) *levels {
	l := &levels{Dominators: d, stage: stage, first: make([]heap.Place, len(d.Vertices)), next: make([]heap.Place, len(d.Vertices)), roles: make([]role, len(d.Tallies()))}
	for p := heap.Place(len(d.Vertices) - 1); p > 0; p-- {
		l.first[d.Parents[p]], l.next[p] = p, l.first[d.Parents[p]]
	}
	return l
}

// roleOf goes by the class alone: what a wrapper holds differs from one object to the next.
func (l *levels) roleOf(n heap.Object) role {
	known := &l.roles[n.Class.Number()]
	if *known != unknownRole {
		return *known
	}
	switch class := n.Class; {
	case n.Class.Name == heap.MirrorClass:
		*known = mirrorRole
	case class.Extends(heap.LoaderClass):
		*known = loaderRole
	case partNames.MatchString(class.Name):
		*known = partRole
	case class.Element == heap.Reference:
		*known = arrayRole
	default:
		if collection, wrapper := collections.NewReader(l.Heap, 0).Classify(class); !collection {
			*known = plainRole
		} else if wrapper {
			*known = wrapperRole
		} else {
			*known = collectionRole
		}
	}
	return *known
}

// collection returns nil for what is none, or cannot be read as one.
func (l *levels) collection(n heap.Object) *collections.Collection {
	const maxCounted = 100_000
	c, _ := collections.NewReader(l.Heap, maxCounted).Read(n, 0, 0)
	return c
}

// group is one holder, or several of one class.
type group struct {
	// members is a list through levels.next. It is empty for the links of a chain, whose children are in the same level.
	members, biggest heap.Place
	count            int64
	bytes            target.Size
	borrowed         bool
}

func (l *levels) add(g *group, p heap.Place, bytes target.Size) {
	if g.count == 0 || l.Retained[p] > l.Retained[g.biggest] {
		g.biggest = p
	}
	g.count, g.bytes, g.borrowed = g.count+1, g.bytes+bytes, g.borrowed || l.AlsoOnStack(p)
}

func (l *levels) single(p heap.Place) group {
	l.next[p] = 0
	return group{members: p, biggest: p, count: 1, bytes: l.Retained[p], borrowed: l.AlsoOnStack(p)}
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
type sumKey struct {
	class               int
	finalizable, queued bool
}

// holdsAny reports whether a group retains more than its members.
func (l *levels) holdsAny(g group) bool {
	for p := g.members; p != 0; p = l.next[p] {
		if l.first[p] != 0 {
			return true
		}
	}
	return false
}

// below returns the holders under a group, biggest first. The root is the group whose biggest is 0. It can be asked once for each.
func (l *levels) below(above group) (groups []group) {
	small, links := map[sumKey]*group{}, group{}
	var lastKey sumKey
	var last *group
	top, chain := above.biggest == 0, l.chainClass(above.biggest)
	// The places to look under are the members, and those that are looked through, which join their list.
	for p, more := above.members, true; more; {
		pending := l.next[p]
		parent, parentRole := heap.Object{}, unknownRole
		if l.first[p] != 0 && l.IsObject(l.Vertices[p]) {
			parent = l.ObjectOf(l.Vertices[p])
			parentRole = l.roleOf(parent)
		}
		for child, sibling := l.first[p], heap.Place(0); child != 0 && l.stage.Step(); child = sibling {
			sibling = l.next[child]
			if !l.IsObject(l.Vertices[child]) {
				l.next[child], pending = pending, child
				continue
			}
			n := l.ObjectOf(l.Vertices[child])
			switch {
			case looksThrough(parentRole, l.roleOf(n), top):
				l.next[child], pending = pending, child
			case chain != nil && n.Class == chain && parentRole != unknownRole && parent.Class == chain:
				l.add(&links, child, n.Size)
				l.next[child], pending = pending, child
			case l.Retained[child] >= above.bytes/ownRowShare && above.count == 1,
				top && parentRole == mirrorRole && l.Retained[child] >= ownRowStatic:
				groups = append(groups, l.single(child))
			default:
				key := sumKey{class: n.Class.Number()}
				if top && l.IsFinalizable(l.Vertices[child]) {
					key.finalizable, key.queued = true, l.IsFinalizerQueue(l.Vertices[p])
				}
				if last == nil || key != lastKey {
					if lastKey, last = key, small[key]; last == nil {
						last = &group{}
						small[key] = last
					}
				}
				l.add(last, child, l.Retained[child])
				l.next[child], last.members = last.members, child
			}
		}
		p, more = pending, pending != 0
	}
	for _, g := range small {
		if g.count > fewHolders {
			groups = append(groups, *g)
			continue
		}
		for p, rest := g.members, heap.Place(0); p != 0; p = rest {
			rest = l.next[p]
			groups = append(groups, l.single(p))
		}
	}
	if links.count > 0 {
		groups = append(groups, links)
	}
	slices.SortFunc(groups, func(a, b group) int {
		return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(l.Vertices[a.biggest], l.Vertices[b.biggest]))
	})
	return groups
}

// looksThrough reports whether a child is plumbing. A virtual parent has no known role.
func looksThrough(parent, child role, top bool) bool {
	switch child {
	case mirrorRole:
		return true
	case loaderRole:
		// A loader that one object holds is how a loader leak shows.
		return parent == unknownRole
	case partRole:
		return !top
	case arrayRole:
		return parent == collectionRole || parent == wrapperRole
	case collectionRole, wrapperRole:
		return parent == wrapperRole
	}
	return false
}

// chainClass returns the class of a place that starts a long run of its own class, in which each level would repeat the last.
func (l *levels) chainClass(p heap.Place) *heap.Class {
	const long = 16
	if !l.IsObject(l.Vertices[p]) {
		return nil
	}
	class := l.ObjectOf(l.Vertices[p]).Class
	for range long {
		link := heap.Place(0)
		for child := l.first[p]; child != 0 && !class.IsArray(); child = l.next[child] {
			if v := l.Vertices[child]; (link == 0 || l.Retained[child] > l.Retained[link]) && l.IsObject(v) && l.ObjectOf(v).Class == class {
				link = child
			}
		}
		if p = link; p == 0 {
			return nil
		}
	}
	return class
}
