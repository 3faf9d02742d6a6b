package heap

import (
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// link is an Edge between the vertices of a Holding.
type link struct {
	// address is 0 where it leads to a group.
	address  target.Address
	offset   target.Size
	from, to Vertex
	kind     EdgeKind
	// tag stands for the class and the field.
	tag uint8
}

func (l *link) set(from Vertex, to target.Address, offset target.Size, kind EdgeKind, tag uint8) {
	l.address, l.offset, l.from, l.to, l.kind, l.tag = to, offset, from, NoVertex, kind, tag
}

// appendLinks appends the links of an object, whose ends findEnds has yet to find.
// Of an array of references it takes only some elements, and its class with the first.
func (g *Holding) appendLinks(links []link, from Vertex, class *Class, data []byte, elements stretch) []link {
	switch {
	case class.role == objectArrayRole:
		size := g.Format.Oops.Size
		for at, end := class.sizing.Fixed+target.Size(elements.first)*size, class.sizing.Fixed+target.Size(elements.end)*size; at < end; at += size {
			if word := g.stored(data[at:]); word != 0 {
				grow(&links).set(from, g.decodeStored(word), at, EdgeStrong, class.tag)
			}
		}
	case class.role == plainRole && class.referent == 0 && class.inherited == nil:
		for _, at := range class.references {
			if word := g.stored(data[at:]); word != 0 {
				grow(&links).set(from, g.decodeStored(word), target.Size(at), EdgeStrong, class.tag+uint8(at/4))
			}
		}
	default:
		return g.appendRareLinks(links, from, class, data)
	}
	if !g.Lasts(class) && elements.first == 0 {
		grow(&links).set(from, g.mirrorOf[class.number], 0, EdgeClass, class.tag)
	}
	return links
}

func (g *Holding) appendRareLinks(links []link, from Vertex, class *Class, data []byte) []link {
	g.Edges(Object{Class: class, data: data}, func(e Edge) {
		if slices.Contains(class.inherited, e.Offset) {
			e.Kind = EdgeContext
		}
		if to := g.End(class, e); to != NoVertex {
			links = append(links, link{e.To, e.Offset, from, to, e.Kind, class.tag + uint8(e.Offset/4)})
		}
	})
	return links
}

// findEnds leaves NoVertex in the links that leave the index, and reports whether none does.
// It takes many at once, so that their cache misses overlap.
func (g *Holding) findEnds(links []link) (whole bool) {
	for i := range links {
		if l := &links[i]; l.address != 0 {
			l.to = g.VertexAt(l.address)
		}
	}
	whole, last := true, NoVertex
	for i := range links {
		// The processor foresees what is near by itself.
		const near = 32
		if to := links[i].to; to == NoVertex {
			whole = false
		} else if uint32(to-last+near) > 2*near {
			prefetch(&g.referrers[to])
			last = to
		}
	}
	return whole
}

// wholeArray returns the elements of an array of references, and none for any other object.
func (s *shape) wholeArray(data []byte) stretch {
	if s.role != objectArrayRole {
		return stretch{}
	}
	return stretch{0, int32(s.count(data))}
}
