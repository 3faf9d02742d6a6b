package heap

import (
	"context"

	"github.com/jsa-tools/jsa/target"
)

// Strength ranks the ways to be held. An object is explained by the first that reaches it.
type Strength uint8

// The strengths, strongest first. ByName is static fields and Thread objects. ByContext holds as strongly,
// but would blame a thread for what it has only inherited.
const (
	ByName Strength = iota
	ByContext
	ByJVM
	ByVirtualThread
	ByStack
	BySoft
	ByFinalizer
	ByWeak
	// NotHeld is for classes that could be unloaded, and what only they hold.
	NotHeld
	strengths = NotHeld
)

var edgeStrength = [EdgeLoaderData + 1]Strength{
	EdgeContext: ByContext, EdgeConservative: ByVirtualThread, EdgeFinal: ByFinalizer, EdgeSoft: BySoft, EdgeWeak: ByWeak, EdgePhantom: ByWeak,
}

// Strength returns how an edge of this kind holds what it leads to.
func (k EdgeKind) Strength() Strength { return edgeStrength[k] }

// Group is a vertex that is no object: some roots, or a loader's data.
type Group struct {
	// Kind is empty for a loader's data, which is no root, and for the Root.
	Kind     RootKind
	Strength Strength
	// About says what the group is, where its Kind does not.
	About string
	// Thread is the Thread object whose roots these are, and Method the Method of their frames. Either may be 0.
	Thread, Method target.Address
	Holds          []Vertex
}

// Vertex is an object's number or, above those, a Group.
type Vertex int32

// NoVertex stands for an object that the index lacks.
const NoVertex Vertex = -1

// Holding is the objects of an index and what holds them, as one graph of dense numbers, with the shortest path to each.
// It is safe for concurrent use.
type Holding struct {
	*Index
	numbers *Numbering
	objects Vertex
	// groups starts with the loaders' data, in the order of Index.Loaders.
	groups     []Group
	finalizers finalizers
	// lasting is indexed by class number.
	lasting []bool

	// referrers is indexed by vertex, and the next three by junction.
	referrers []referrer
	junctions []Vertex
	parents   []Vertex
	strengths []Strength
	kept      tables
	// leaving is the objects that have an exit.
	leaving Bits[Vertex]
	// exits is given back once there are Dominators.
	exits          exitTable
	heads, origins shortcuts
}

// Holding computes the graph, the first time that it is asked.
func (ix *Index) Holding(ctx context.Context, progress Progress) (_ *Holding, err error) {
	ix.lock.Lock()
	defer ix.lock.Unlock()
	if ix.holding != nil {
		return ix.holding, nil
	} else if ix.Scope == All {
		return nil, target.Errorf(target.ErrUnsupported, "nothing holds garbage")
	}
	g := &Holding{Index: ix, objects: Vertex(ix.Len()), kept: tables{room: ix.Room}, exits: exitTable{memory: tables{room: ix.Room}}}
	if g.numbers, err = ix.Numbering(); err != nil {
		return nil, err
	}
	g.heads.ends, g.origins.ends = map[Vertex]Vertex{}, map[Vertex]Vertex{}
	g.addLoaders()
	g.addFinalizers()
	g.addRoots()
	if g.addRoot(); g.Order() > maxCount {
		return nil, errTooLarge
	}
	defer g.kept.releaseIf(&err)
	defer g.exits.memory.releaseIf(&err)
	stage := progress.Start(ctx, "following references", condenseSteps*ix.Len())
	defer stage.End()
	if err := g.condense(ctx, stage); err != nil {
		return nil, err
	}
	if err := g.findPaths(ctx); err != nil {
		return nil, err
	}
	ix.holding = g
	return g, nil
}

// Root returns the group that holds all groups of roots. It is on no path.
func (g *Holding) Root() Vertex { return Vertex(g.Order() - 1) }

// VerticesOf returns the vertices of a part's objects.
func (g *Holding) VerticesOf(p Part) (first, end Vertex) {
	return Vertex(g.numbers.before[p.first]), Vertex(g.numbers.before[p.end])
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
