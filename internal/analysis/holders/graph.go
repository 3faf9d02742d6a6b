// Package holders tells what keeps objects alive, in names that a developer would recognise:
// retained sizes from a dominator tree, and shortest paths from the roots.
package holders

import (
	"math/bits"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/dominator"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// vertex is an object's number or, above those, a virtual vertex.
type vertex = dominator.Vertex

// strength ranks the ways to be held. An object is explained by the first that reaches it.
type strength uint8

const (
	byName strength = iota // static fields and Thread objects
	byJVM
	byVirtualThread
	byStack
	bySoft
	byFinalizer
	byWeak
	strengths
)

var edgeStrength = [heap.EdgeLoaderData + 1]strength{
	heap.EdgeConservative: byVirtualThread, heap.EdgeFinal: byFinalizer,
	heap.EdgeSoft: bySoft, heap.EdgeWeak: byWeak, heap.EdgePhantom: byWeak,
}

// virtual is a vertex that is no object: a group of roots, or a loader's data.
type virtual struct {
	// kind is empty for a loader's data, which is no root.
	kind     hotspot.RootKind
	label    string
	strength strength
	// stack is shared by the frames of one thread.
	stack int
	holds []vertex
}

// graph is the objects of a set and what holds them.
type graph struct {
	view    *attach.View
	set     *heap.Reachable
	numbers *heap.Numbering
	edges   *heap.EdgeReader
	objects vertex
	// virtuals starts with the loaders' data, in the order of Reachable.Loaders.
	virtuals   []virtual
	finalizers finalizers
	// classes and lasting are indexed by class number. A lasting class is never unloaded.
	classes []*hotspot.Class
	lasting []bool
	// lastingData is keyed by the address of a loader's data.
	lastingData map[target.Address]bool
	// namesakes counts the loaded classes of each name.
	namesakes map[string]int
	loaded    map[target.Address]*hotspot.Class
}

func newGraph(v *attach.View, set *heap.Reachable) (*graph, error) {
	numbers, err := set.Number()
	if err != nil {
		return nil, err
	}
	g := &graph{view: v, set: set, numbers: numbers, edges: set.EdgeReader(), objects: vertex(set.Len()), namesakes: map[string]int{}}
	g.loaded = make(map[target.Address]*hotspot.Class, len(set.Classes()))
	for _, class := range set.Classes() {
		g.loaded[class.Address] = class
		g.namesakes[class.Name]++
	}
	g.addLoaders()
	g.addFinalizers()
	g.addRoots()
	// Each virtual vertex may get one more above it in the dominator graph.
	if int(g.objects)+2*len(g.virtuals)+gates > maxVertices {
		return nil, dominator.ErrTooLarge
	}
	return g, nil
}

const maxVertices = 1<<31 - 2

func (g *graph) len() int                  { return int(g.objects) + len(g.virtuals) }
func (g *graph) isObject(v vertex) bool    { return v < g.objects }
func (g *graph) virtual(v vertex) *virtual { return &g.virtuals[v-g.objects] }
func (g *graph) node(v vertex) heap.Node   { return g.numbers.Node(int32(v)) }

// end returns where an edge leads, or none. Edges to the classes that are roots anyway say nothing,
// and there would be one for each object.
func (g *graph) end(from heap.Node, e heap.Edge) vertex {
	switch {
	case e.Kind == heap.EdgeClass && g.lasting[from.ClassNumber()]:
		return none
	case e.Kind != heap.EdgeLoaderData:
		return vertex(g.numbers.Of(e.To))
	case g.virtuals[e.Loader].kind == "":
		return g.objects + vertex(e.Loader)
	}
	return none
}

const none vertex = -1

const mirrorClass = "java.lang.Class"

func isMirror(n heap.Node) bool { return n.Class().Name == mirrorClass }

// mirrored returns the loaded class that an object stands for, or nil. The heap may also hold archived
// mirrors of classes that are not loaded, whose names a capture does not have.
func (g *graph) mirrored(n heap.Node) *hotspot.Class { return g.loaded[n.Mirrors()] }

// bitset has a bit for each vertex or place.
type bitset []uint64

func newBitset(n int) bitset { return make(bitset, n/64+1) }

func (b bitset) has(i int32) bool { return b[i>>6]>>(i&63)&1 != 0 }
func (b bitset) set(i int32)      { b[i>>6] |= 1 << (i & 63) }

func (b bitset) count() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}
