package suspects

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// A node is all objects that have the same classes and fields above them in the dominator tree. A list or a tree is folded into its first.
// So what is spread over many owners adds up, and a million entries are a few nodes.
type node struct {
	key
	parent   *node
	depth    int
	children []*node
	// bytes has those of the children too.
	tally
}

// key tells a node from its siblings. The class is nil for a group of roots.
type key struct {
	class *class
	via   via
}

// via is a field, or the frames of a method. It is zero for an element.
type via struct {
	owner *class
	at    uint64
}

type tally struct {
	count   int64
	bytes   target.Size
	biggest heap.Vertex
	// most is what the biggest retains.
	most target.Size
}

func (t *tally) add(more tally) {
	if t.count == 0 || more.most > t.most || more.most == t.most && more.biggest < t.biggest {
		t.biggest, t.most = more.biggest, more.most
	}
	t.count, t.bytes = t.count+more.count, t.bytes+more.bytes
}

func (n *node) role() role {
	if n.class == nil {
		return actor
	}
	return n.class.role
}

const (
	// Below an object that retains less than smallObject, only smallSteps objects that are no plumbing are told apart.
	smallObject = 1 << 10
	smallSteps  = 3
	maxDepth    = 48
)

type branch struct {
	from *node
	key
}

// merger builds the nodes. Their tallies are kept by each core until the end.
type merger struct {
	*scene
	lock  sync.Mutex
	nodes map[branch]*node
	cores []share
}

type share struct {
	branches map[branch]*counter
	// recent saves most look-ups in branches.
	recent [256]*counter
}

type counter struct {
	branch
	to *node
	tally
}

// position is what a vertex needs to know of its dominator.
type position struct {
	node *node
	// owner is the dominator's class, or the one that it mirrors.
	owner  *class
	vertex heap.Vertex
	small  uint8
}

// merge returns the root of the nodes. It leaves out what waits for the finalizer, and some vertices with all that they retain.
func (s *scene) merge(ctx context.Context, without heap.Bits[heap.Vertex]) (*node, error) {
	m, root := &merger{scene: s, nodes: map[branch]*node{}, cores: make([]share, heap.Cores())}, &node{tally: tally{count: 1}}
	for i := range m.cores {
		m.cores[i].branches = map[branch]*counter{}
	}
	err := heap.Descend(ctx, s.Dominators, [][]heap.Vertex{{s.Root()}}, func(core int, v *heap.Visit[position]) bool {
		switch {
		case v.State.node == nil:
			v.State = position{node: root, vertex: v.Vertex}
			return true
		case without.Has(v.Vertex), v.State.node == root && s.StrengthOf(v.Vertex) == heap.ByFinalizer:
			return false
		}
		return m.visit(&m.cores[core], v)
	})
	for i := range m.cores {
		for _, c := range m.cores[i].branches {
			c.to.add(c.tally)
		}
	}
	root.addUp()
	return root, err
}

func (m *merger) visit(own *share, v *heap.Visit[position]) (further bool) {
	from, retained := v.State, m.Retained(v.Vertex)
	b := branch{from.node, m.keyOf(v)}
	v.State = position{owner: b.class, vertex: v.Vertex, small: from.small}
	if v.Class != nil && v.Class.Name == heap.MirrorClass {
		v.State.owner = m.ownerOf(m.ObjectOf(v.Vertex))
		b.via = via{owner: v.State.owner}
	}
	var hash uint8
	if v.Class != nil {
		hash = uint8(v.Class.Number()*31 + int(b.via.at) + from.node.depth*67)
	}
	c := own.recent[hash]
	if c == nil || c.branch != b {
		if c = own.branches[b]; c == nil {
			c = &counter{branch: b, to: m.nodeAt(b)}
			own.branches[b] = c
		}
		own.recent[hash] = c
	}
	if v.State.node = c.to; retained < smallObject && c.to.depth > from.node.depth && !c.to.role().isPlumbing() {
		v.State.small++
	}
	bytes := retained
	if further = v.State.small <= smallSteps && c.to.depth < maxDepth; further {
		bytes = v.Size
	}
	c.add(tally{1, bytes, v.Vertex, retained})
	return further
}

func (m *merger) keyOf(v *heap.Visit[position]) key {
	if v.Class == nil {
		return key{via: via{at: uint64(m.GroupOf(v.Vertex).Method)}}
	}
	k, above := key{class: m.classes.of(v.Class)}, v.State.node.role()
	switch {
	case k.class.role == localEntry:
		if local := m.localOf(v.Vertex); local != heap.NoVertex {
			k.via = m.viaOf(local)
		}
	case k.class.role == entry, k.class == v.State.node.class:
	case v.Offset == 0 && (above != array || m.Parent(v.Vertex) != v.State.vertex):
		// A walk has no offset for an object with several referrers.
		k.via = m.viaOf(v.Vertex)
	case above != array:
		k.via = via{v.State.owner, uint64(v.Offset)}
	}
	return k
}

// viaOf returns the last step of the path to an object.
func (s *scene) viaOf(v heap.Vertex) (found via) {
	parent := s.Parent(v)
	if !s.IsObject(parent) {
		return via{at: uint64(s.GroupOf(parent).Method)}
	}
	from, to := s.ObjectOf(parent), s.ObjectOf(v)
	if from.Class.IsArray() || from.Class == to.Class {
		return via{}
	}
	s.Edges(from, func(e heap.Edge) {
		if e.To == to.Address && found.owner == nil {
			found = via{s.ownerOf(from), uint64(e.Offset)}
		}
	})
	return found
}

func (s *scene) ownerOf(o heap.Object) *class {
	if mirrored := o.Mirrors(); mirrored != 0 {
		return s.classes.of(cmp.Or(s.ClassAt(mirrored), o.Class))
	}
	return s.classes.of(o.Class)
}

// nodeAt returns the node that a branch leads to, which may be one above it.
func (m *merger) nodeAt(b branch) *node {
	if b.class != nil && b.class.role != actor && b.class.role != container {
		if b.from.class == b.class && b.class.role != array {
			return b.from
		}
		for above := b.from; above != nil && b.class.recurs && b.class.role == plain; above = above.parent {
			if above.key == b.key {
				return above
			}
		}
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	n := m.nodes[b]
	if n == nil {
		n = &node{key: b.key, parent: b.from, depth: b.from.depth + 1}
		m.nodes[b], b.from.children = n, append(b.from.children, n)
	}
	return n
}

// addUp gives each node the bytes of its children, and puts those in an order that does not depend on the cores.
func (n *node) addUp() {
	for _, child := range n.children {
		child.addUp()
		n.bytes += child.bytes
	}
	slices.SortFunc(n.children, heavierFirst)
}

func heavierFirst(a, b *node) int {
	return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.biggest, b.biggest))
}
