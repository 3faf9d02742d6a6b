package heap

import "github.com/jsa-tools/jsa/target"

// Strength ranks the ways to be held. An object is explained by the first that reaches it.
type Strength uint8

// The strengths, strongest first. ByName is static fields and Thread objects.
const (
	ByName Strength = iota
	ByJVM
	ByVirtualThread
	ByStack
	BySoft
	ByFinalizer
	ByWeak
	strengths
)

var edgeStrength = [EdgeLoaderData + 1]Strength{
	EdgeConservative: ByVirtualThread, EdgeFinal: ByFinalizer, EdgeSoft: BySoft, EdgeWeak: ByWeak, EdgePhantom: ByWeak,
}

// Strength returns how an edge of this kind holds what it leads to.
func (k EdgeKind) Strength() Strength { return edgeStrength[k] }

// Group is a vertex that is no object: some roots, or a loader's data.
type Group struct {
	// Kind is empty for a loader's data, which is no root.
	Kind     RootKind
	Strength Strength
	// About says what the group is, where its Kind does not.
	About string
	// Thread is the Thread object whose roots these are, and Method the Method of their frames. Either may be 0.
	Thread, Method target.Address
	Holds          []Vertex
}

// NoVertex stands for an object that the index lacks.
const NoVertex Vertex = -1

// Holding is the objects of an index and what holds them, as one graph of dense numbers.
type Holding struct {
	*Index
	numbers *Numbering
	objects Vertex
	// groups starts with the loaders' data, in the order of Index.Loaders.
	groups     []Group
	finalizers finalizers
	// lasting is indexed by class number.
	lasting []bool
}

func (ix *Index) holding() (*Holding, error) {
	numbers, err := ix.Numbering()
	if err != nil {
		return nil, err
	}
	g := &Holding{Index: ix, numbers: numbers, objects: Vertex(ix.Len())}
	g.addLoaders()
	g.addFinalizers()
	g.addRoots()
	// Each group may get one more vertex above it in the dominator graph.
	if int(g.objects)+2*len(g.groups)+gates > maxCount {
		return nil, errTooLarge
	}
	return g, nil
}

// Order returns the number of vertices.
func (g *Holding) Order() int { return int(g.objects) + len(g.groups) }

// IsObject tells the vertices of objects from those of groups.
func (g *Holding) IsObject(v Vertex) bool { return v < g.objects }

// GroupOf is for a vertex that is no object.
func (g *Holding) GroupOf(v Vertex) *Group { return &g.groups[v-g.objects] }

// ObjectOf is for a vertex that is an object.
func (g *Holding) ObjectOf(v Vertex) Object { return g.numbers.Object(int32(v)) }

// VertexAt returns the vertex of the object at an address, or NoVertex.
func (g *Holding) VertexAt(a target.Address) Vertex { return Vertex(g.numbers.Of(a)) }

// Lasts reports whether a class is never unloaded.
func (g *Holding) Lasts(c *Class) bool { return g.lasting[c.number] }

// End returns where an edge of an object of a class leads, or NoVertex. Edges to the classes that are roots anyway
// say nothing, and there would be one for each object.
func (g *Holding) End(from *Class, e Edge) Vertex {
	switch {
	case e.Kind == EdgeClass && g.Lasts(from):
		return NoVertex
	case e.Kind != EdgeLoaderData:
		return g.VertexAt(e.To)
	case g.groups[e.Loader].Kind == "":
		return g.objects + Vertex(e.Loader)
	}
	return NoVertex
}
