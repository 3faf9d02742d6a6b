package heap

import (
	"encoding/binary"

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
	// EdgeContext is a field in which a Thread has inherited a class loader. Only a Holding tells it from EdgeStrong.
	EdgeContext
	// EdgeLoaderData leads from a mirror or a class loader to no object, but to a LoaderData.
	EdgeLoaderData
)

// Edge is a way from one object of an index to another.
type Edge struct {
	// To is the object. For EdgeLoaderData it is 0, and Loader indexes Index.Loaders instead.
	To target.Address
	// Offset is where the reference lies in the object that holds it.
	Offset target.Size
	Loader int32
	Kind   EdgeKind
}

// Edges calls visit with each edge of an object. Nulls, and references that leave the index, are left out.
func (ix *Index) Edges(from Object, visit func(Edge)) {
	class, data := from.Class, from.data
	for _, at := range class.references {
		if to := ix.Reference(data[at:]); to != 0 && target.Size(at) != class.referent {
			visit(Edge{To: to, Offset: target.Size(at)})
		}
	}
	if class.referent != 0 {
		ix.run(data[class.referent:][:ix.Format.Oops.Size], class.referent, class.referentKind, visit)
	}
	switch class.role {
	case objectArrayRole:
		ix.run(class.elements(data), class.sizing.Fixed, EdgeStrong, visit)
	case flatArrayRole:
		ix.flatEdges(class, data, visit)
	case mirrorRole, loaderRole:
		if class.role == mirrorRole {
			ix.run(ix.statics(class, data), class.InstanceSize, EdgeStatic, visit)
		}
		if i, known := ix.loaderOf[ix.pointerIn(class, data)]; known {
			visit(Edge{Kind: EdgeLoaderData, Loader: int32(i)})
		}
	case chunkRole:
		ix.chunkEdges(class, data, visit)
	}
	ix.classEdge(class, visit)
}

// ElementEdges is Edges for the elements from first up to end of an array of references. The array's class goes with its first.
func (ix *Index) ElementEdges(array Object, first, end int, visit func(Edge)) {
	size := ix.Format.Oops.Size
	at := array.Class.sizing.Fixed + target.Size(first)*size
	ix.run(array.data[at:][:target.Size(end-first)*size], at, EdgeStrong, visit)
	if first == 0 {
		ix.classEdge(array.Class, visit)
	}
}

func (ix *Index) classEdge(class *Class, visit func(Edge)) {
	if mirror := ix.mirrorOf[class.number]; mirror != 0 {
		visit(Edge{To: mirror, Kind: EdgeClass})
	}
}

// run visits adjacent references, the first of which lies at offset.
func (ix *Index) run(references []byte, offset target.Size, kind EdgeKind, visit func(Edge)) {
	size := int(ix.Format.Oops.Size)
	for at := 0; at+size <= len(references); at += size {
		if to := ix.Reference(references[at:]); to != 0 {
			visit(Edge{To: to, Offset: offset + target.Size(at), Kind: kind})
		}
	}
}

func (ix *Index) flatEdges(class *Class, array []byte, visit func(Edge)) {
	for at := range class.flatReferences(array) {
		if to := ix.Reference(array[at:]); to != 0 {
			visit(Edge{To: to, Offset: at})
		}
	}
}

func (ix *Index) chunkEdges(class *Class, chunk []byte, visit func(Edge)) {
	var guesses []target.Address
	end := class.sizing.Fixed + class.count(chunk)*wordSize
	for frames := class.frames(chunk); len(frames) > 0; frames = frames[wordSize:] {
		guesses = ix.contents.Guesser.Guess(binary.LittleEndian.Uint64(frames), nil, guesses[:0])
		for _, to := range guesses {
			if ix.Has(to) {
				visit(Edge{To: to, Offset: end - target.Size(len(frames)), Kind: EdgeConservative})
			}
		}
	}
}
