package heap

import (
	"encoding/binary"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// EdgeKind says how one object leads to another.
type EdgeKind uint8

// The kinds of edges. A trace follows all but EdgeWeak and EdgePhantom.
const (
	// EdgeStrong is an instance field or an array element.
	EdgeStrong EdgeKind = iota
	// EdgeStatic is a static field, in a mirror.
	EdgeStatic
	// EdgeSoft, EdgeWeak, EdgePhantom and EdgeFinal are the referent of a java.lang.ref.Reference.
	EdgeSoft
	EdgeWeak
	EdgePhantom
	EdgeFinal
	// EdgeConservative is a word in a virtual thread's stack chunk at whose value an object starts.
	EdgeConservative
	// EdgeClass leads from every object to the mirror of its class. It has no offset.
	EdgeClass
	// EdgeLoaderData leads from a mirror or a class loader to no object, but to a LoaderData.
	EdgeLoaderData
)

// Edge is a way from one object of a set to another.
type Edge struct {
	// To is the object. For EdgeLoaderData it is 0, and Loader indexes Reachable.Loaders instead.
	To target.Address
	// Offset is where the reference lies in the object that holds it.
	Offset target.Size
	Loader int32
	Kind   EdgeKind
}

// EdgeReader finds the edges of objects without allocating. Each goroutine needs its own.
type EdgeReader struct {
	set *Reachable
	// mirrors is indexed by shape number.
	mirrors []target.Address
	scratch []target.Address
}

// EdgeReader returns a new reader of the set's edges.
func (r *Reachable) EdgeReader() *EdgeReader {
	e := &EdgeReader{set: r, mirrors: make([]target.Address, len(r.tallies))}
	for i, s := range r.graph.shapes.all {
		if r.tallies[i].Instances > 0 {
			e.mirrors[i] = r.InSlot(s.class.Mirror)
		}
	}
	return e
}

// Each calls visit with each edge of an object. Nulls, and references that leave the set, are left out.
// visit must not use the same reader.
func (e *EdgeReader) Each(from Node, visit func(Edge)) {
	r, g, n := e.set, e.set.graph, node{from.shape, from.Data}
	for _, at := range n.references {
		if to := r.Reference(n.data[at:]); to != 0 && target.Size(at) != n.referent {
			visit(Edge{To: to, Offset: target.Size(at)})
		}
	}
	if n.referent != 0 {
		e.run(n.data[n.referent:][:g.format.Oops.Size], n.referent, n.referentKind, visit)
	}
	switch n.role {
	case objectArrayRole:
		e.run(g.elements(n), n.sizing.fixed, EdgeStrong, visit)
	case flatArrayRole:
		e.flatRun(n, visit)
	case mirrorRole, loaderRole:
		if n.role == mirrorRole {
			e.run(g.statics(n), n.class.InstanceSize, EdgeStatic, visit)
		}
		if i, known := g.loaderOf[target.Address(load(n.data, n.roleField))]; known {
			visit(Edge{Kind: EdgeLoaderData, Loader: int32(i)})
		}
	case chunkRole:
		end := n.sizing.fixed + target.Size(uint32(load(n.data, n.sizing.countAt)))*wordSize
		for frames := g.frames(n); len(frames) > 0; frames = frames[wordSize:] {
			e.scratch = g.guesses(binary.LittleEndian.Uint64(frames), true, e.scratch[:0])
			for _, to := range e.scratch {
				if r.Has(to) {
					visit(Edge{To: to, Offset: end - target.Size(len(frames)), Kind: EdgeConservative})
				}
			}
		}
	}
	if mirror := e.mirrors[n.number]; mirror != 0 {
		visit(Edge{To: mirror, Kind: EdgeClass})
	}
}

// run visits adjacent references, the first of which lies at offset.
func (e *EdgeReader) run(references []byte, offset target.Size, kind EdgeKind, visit func(Edge)) {
	size := int(e.set.graph.format.Oops.Size)
	for at := 0; at+size <= len(references); at += size {
		if to := e.set.Reference(references[at:]); to != 0 {
			visit(Edge{To: to, Offset: offset + target.Size(at), Kind: kind})
		}
	}
}

func (e *EdgeReader) flatRun(array node, visit func(Edge)) {
	for at := range e.set.graph.flatReferences(array) {
		if to := e.set.Reference(array.data[at:]); to != 0 {
			visit(Edge{To: to, Offset: at})
		}
	}
}

// LoaderData is a set of classes that are unloaded together. It is no object, but it holds some.
type LoaderData struct {
	// Address is what hotspot.Class.LoaderData names.
	Address target.Address
	// Permanent makes it a root. Any other lives while an EdgeLoaderData leads to it.
	Permanent bool
	// Holds is the loader, the mirrors, and what the constant pools have resolved, as far as the set has them.
	Holds []target.Address
}

// Loaders lists the data of all loaders, dead ones too.
func (r *Reachable) Loaders() []LoaderData {
	loaders := make([]LoaderData, len(r.graph.loaders))
	for i, loader := range r.graph.loaders {
		loaders[i] = LoaderData{Address: loader.Address, Permanent: loader.Permanent}
		for _, word := range loader.References {
			if a := r.graph.resolve(word); r.Has(a) {
				loaders[i].Holds = append(loaders[i].Holds, a)
			}
		}
	}
	return loaders
}

// Root is a reference from outside the heap to an object of a set.
type Root struct {
	Address target.Address
	// Kind, Name, Thread and Method are those of its hotspot.RootSet.
	Kind           hotspot.RootKind
	Name           string
	Thread, Method target.Address
}

// Roots lists the roots, apart from the permanent Loaders. A conservative guess is among them if an
// object of the set starts where it points. Those of the kind hotspot.RootWeak keep nothing alive.
func (r *Reachable) Roots() (roots []Root) {
	var found []target.Address
	// listedBy keeps an object from being listed twice for one set.
	listedBy := map[target.Address]int{}
	for i, set := range r.graph.Roots.Sets {
		for _, word := range set.Words {
			if set.Exact {
				found = append(found[:0], r.graph.resolve(word))
			} else {
				found = r.graph.rootGuesses(set, word, found)
			}
			for _, a := range found {
				if r.Has(a) && listedBy[a] != i+1 {
					listedBy[a] = i + 1
					roots = append(roots, Root{a, set.Kind, set.Name, set.Thread, set.Method})
				}
			}
		}
	}
	return roots
}
