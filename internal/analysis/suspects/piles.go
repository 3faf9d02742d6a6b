package suspects

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/target"
)

// A pile is whatever could grow: a collection, objects that outnumber their holders, the values of a ThreadLocal, or an array.
type pile struct {
	Suspect
	// id is the same in every heap of one program.
	id string
	// named is what the Suspect's Name will lead to.
	named heap.Vertex
	// many is set for many elements, of which none has most of the bytes. blocks is set if they are primitive arrays.
	many, blocks bool
	// kin is what a comparison measures instead of the pile: all loaders of its class, copies or not, or the finalizer's whole queue.
	kin amount
	// inner is the piles inside the elements, biggest first.
	inner []*pile
}

const (
	// leastPile is too little to matter even in a comparison.
	leastPile = 4 << 10
	// So many are many: elements of a collection or a chain, those that are arrays, objects that several holders share, and virtual threads.
	manyElements, manyBlocks, manyShared, manyVirtual = 16, 4, 100, 50_000
)

// pilesIn finds the outermost piles at and below some nodes, inside the pile with an id. Those of one field are summed.
func (s *scene) pilesIn(nodes []*node, outer string) []*pile {
	var found []*pile
	for _, n := range nodes {
		if n.bytes < leastPile || n.class != nil && n.class.name == "java.lang.ref.Finalizer" {
			continue
		}
		p, elements := s.pileAt(n)
		if p == nil {
			found = append(found, s.pilesIn(elements, outer)...)
			continue
		}
		if p.id = p.Field + p.Root + " " + n.class.name; p.id == outer {
			p.id += "[*]"
		}
		p.inner = s.pilesIn(elements, p.id)
		found = append(found, p)
	}
	return sumUp(found)
}

func sumUp(piles []*pile) (sums []*pile) {
	biggerFirst := func(a, b *pile) int { return cmp.Compare(b.Retained, a.Retained) }
	slices.SortStableFunc(piles, biggerFirst)
	byID := map[string]*pile{}
	for _, p := range piles {
		if sum := byID[p.id]; sum == nil {
			byID[p.id], sums = p, append(sums, p)
		} else {
			sum.Count, sum.Retained, sum.Owners = sum.Count+p.Count, sum.Retained+p.Retained, sum.Owners+p.Owners
			sum.inner = sumUp(append(sum.inner, p.inner...))
		}
	}
	slices.SortStableFunc(sums, biggerFirst)
	return sums
}

// pileAt returns the pile that a node is, if any, and the nodes in which to look for more.
func (s *scene) pileAt(n *node) (*pile, []*node) {
	switch role := n.role(); {
	case role == localEntry && len(n.children) > 0:
		return s.threadLocal(n), n.children
	case role == actor && (n.count < manyVirtual || !s.isThread(n)), role == localMap:
	case role.isPlumbing():
		return s.collection(n)
	case n.parent.role().isPlumbing(), n.parent.role() == localEntry:
	case n.count >= 2*n.parent.count, s.isBlock(n):
		return s.instances(n), n.children
	}
	return nil, n.children
}

func (s *scene) isThread(n *node) bool {
	return n.class != nil && s.ObjectOf(n.biggest).Class.Extends(heap.ThreadClass)
}

func (s *scene) isBlock(n *node) bool {
	return n.class != nil && n.role() == plain && s.ObjectOf(n.biggest).Class.IsArray()
}

func (s *scene) newPile(kind Kind, n, element *node, at site) *pile {
	p := &pile{named: at.held, blocks: s.isBlock(element), Suspect: Suspect{
		Kind: kind, Class: element.class.name, Count: element.count, Retained: n.bytes,
		Field: at.field, Root: at.root, Example: s.ObjectOf(element.biggest).Address,
	}}
	if method, found := s.frameOf(n.biggest); found {
		p.Kind, p.Method = Frame, method
	}
	return p
}

func (s *scene) threadLocal(n *node) *pile {
	value := n.children[0]
	p := s.newPile(ThreadLocal, n, value, s.localSite(n.biggest, value.biggest))
	p.Count, p.Owners, p.Container, p.many = n.count, min(n.count, n.parent.count), value.class.name, true
	if classname.InJDK(p.Field) && p.isSmallPerThread() {
		p.Excuse = PerThread
	}
	return p
}

func (s *scene) instances(n *node) *pile {
	at := s.siteOf(n.biggest)
	p := s.newPile(Instances, n, n, at)
	p.Owners, p.Shared = 1, s.Dominator(n.biggest) != s.Parent(n.biggest)
	if n.count < 2*n.parent.count {
		p.Owners = n.count
		return p
	}
	// The first of a chain retains all of it, so its children tell if one has most of the bytes.
	p.many = (n.count >= manyShared || n.count >= manyElements && !p.Shared) && isEven(n.children, n.bytes)
	p.Excuse = s.excuse(p, at, nil)
	return p
}

func (s *scene) collection(n *node) (*pile, []*node) {
	elements, plumbing := n.contents()
	slices.SortFunc(elements, heavierFirst)
	// Where the elements belong to others too, the entries are all that it has.
	heaviest := slices.MaxFunc(plumbing, func(a, b *node) int { return cmp.Compare(a.count, b.count) })
	if len(elements) > 0 && (elements[0].count*2 >= heaviest.count || elements[0].bytes*2 >= n.bytes) {
		heaviest = elements[0]
	}
	// A thread that only a collection holds has ended, or is virtual.
	if heaviest.role() == actor && !s.isThread(heaviest) {
		return nil, elements
	}
	at := s.siteOf(n.biggest)
	if at.held != n.biggest && at.field != "" && s.ObjectOf(at.held).Class.Ancestor("java.lang.ThreadLocal") == nil {
		at.field, at.held = at.field+"[*]", n.biggest
	}
	p := s.newPile(Collection, n, heaviest, at)
	p.Container, p.Owners = n.class.name, n.count
	for _, e := range elements {
		if e != heaviest && e.parent.class == heaviest.parent.class && e.via == heaviest.via {
			p.Count += e.count
		}
	}
	least := int64(manyElements)
	if p.blocks {
		least = manyBlocks
	}
	p.many = p.Count >= max(least, 2*p.Owners) && isEven(elements, n.bytes)
	p.Limit = s.limitOf(at, plumbing)
	p.Excuse = s.excuse(p, at, plumbing)
	return p, elements
}

func isEven(nodes []*node, whole target.Size) bool {
	return !slices.ContainsFunc(nodes, func(n *node) bool { return n.most > whole/2 })
}

// contents divides the nodes of a collection into the elements and its own, of which it is the first.
func (n *node) contents() (elements, plumbing []*node) {
	plumbing = []*node{n}
	for i := 0; i < len(plumbing); i++ {
		above := plumbing[i].role()
		for _, child := range plumbing[i].children {
			if role := child.role(); role >= part || role.isPlumbing() && above != array && above != entry {
				plumbing = append(plumbing, child)
			} else if child.class != nil {
				elements = append(elements, child)
			}
		}
	}
	return elements, plumbing
}
