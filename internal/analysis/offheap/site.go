package offheap

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
)

// A site is where a developer would look for an object: the last field on its path that is not inside the JDK or a buffer of Netty.
// The zero site is that of garbage, which waits for its cleaner or finalizer.
type site struct {
	field, root string
	// held is what the field holds.
	held           heap.Vertex
	pooled, isHeld bool
}

// sites finds them, for one goroutine.
type sites struct {
	*heap.Holding
	names holders.Namer
	// known keeps a long list from being climbed for each of its elements.
	known    map[heap.Vertex]site
	plumbing map[*heap.Class]bool
}

func newSites(g *heap.Holding) *sites {
	return &sites{g, holders.NewNamer(g), map[heap.Vertex]site{}, map[*heap.Class]bool{}}
}

// maxJumps bounds how often a climb leaves its path, since it may then go round.
const maxJumps = 8

func (s *sites) of(v heap.Vertex) site { return s.climb(v, maxJumps) }

func (s *sites) climb(v heap.Vertex, jumps int) site {
	if v == heap.NoVertex || s.StrengthOf(v) >= heap.ByFinalizer {
		return site{}
	}
	var way []heap.Vertex
	found, done := s.known[v]
	for !done {
		way = append(way, v)
		if found, done = s.step(v, jumps); !done {
			v = s.Parent(v)
			found, done = s.known[v]
		}
	}
	for _, passed := range way[min(1, len(way)):] {
		s.known[passed] = found
	}
	return found
}

// step returns the site of an object, unless it is that of its parent.
func (s *sites) step(v heap.Vertex, jumps int) (_ site, done bool) {
	from := s.Parent(v)
	if !s.IsObject(from) {
		root := "a class loader's data"
		if group := s.GroupOf(from); group.Kind != "" {
			root = s.names.Root(group).Redacted().String()
		}
		return site{root: root, held: v, isHeld: true}, true
	}
	parent := s.ObjectOf(from)
	if jumps > 0 {
		if found, done := s.jump(parent, v, jumps-1); done {
			return found, true
		}
	}
	if s.isPlumbing(parent.Class) {
		return site{}, false
	}
	owner, name := s.names.Field(from, v)
	found := site{field: holders.KinName(owner.SourceName()), held: v, isHeld: true}
	if name != "" {
		found.field += "." + name
	}
	return found, true
}

// jump is for the parents that keep an object on behalf of another.
func (s *sites) jump(parent heap.Object, v heap.Vertex, jumps int) (_ site, done bool) {
	switch class := parent.Class; {
	case class.Extends("java.lang.ref.PhantomReference"):
		return s.climb(s.VertexAt(parent.Ref("referent").Address), jumps), true
	case class.Name == "java.lang.ThreadLocal$ThreadLocalMap$Entry":
		found := s.climb(s.VertexAt(parent.Ref("referent").Address), jumps)
		found.held = v
		return found, found.field != ""
	case s.isPlumbing(class) && class.Element == 0 && !classname.InJDK(class.Name):
		if allocator := s.VertexAt(allocatorOf(parent).Address); allocator != heap.NoVertex {
			return site{field: s.ObjectOf(allocator).Class.Name, held: allocator, pooled: true, isHeld: true}, true
		}
	}
	return site{}, false
}

// allocatorOf returns the allocator of a chunk in one of Netty's pools, and null for any other part of Netty.
func allocatorOf(chunk heap.Object) heap.Object {
	switch {
	case chunk.Has("arena") && chunk.Has("memory"):
		return chunk.Ref("arena").Ref("parent")
	case chunk.Has("chunk") && chunk.Has("memory"):
		// A pooled ByteBuf refers to all of its chunk's memory.
		return chunk.Ref("chunk").Ref("arena").Ref("parent")
	case chunk.Has("delegate") && chunk.Has("allocator"):
		return chunk.Ref("allocator")
	}
	return heap.Object{}
}

func (s *sites) isPlumbing(c *heap.Class) bool {
	is, known := s.plumbing[c]
	if !known {
		is = c.IsArray() || nettyBuffers.MatchString(c.Name) ||
			classname.InJDK(c.Name) && c.Name != heap.MirrorClass && !c.Extends(heap.ThreadClass) && !c.Extends(heap.LoaderClass)
		s.plumbing[c] = is
	}
	return is
}
