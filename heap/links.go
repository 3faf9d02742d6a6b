package heap

import (
	"context"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// link is an Edge that has its end in a Holding.
type link struct {
	address target.Address
	offset  target.Size
	to      Vertex
	kind    EdgeKind
}

// appendLinks appends the links of an object. Of an array of references it takes only some elements, and its class with the first.
func (g *Holding) appendLinks(links []link, class *Class, data []byte, elements stretch) []link {
	switch {
	case class.role == objectArrayRole:
		size := g.Format.Oops.Size
		for at, end := class.sizing.Fixed+target.Size(elements.first)*size, class.sizing.Fixed+target.Size(elements.end)*size; at < end; at += size {
			if word := g.stored(data[at:]); word != 0 {
				links = g.appendLink(links, g.decodeStored(word), at, EdgeStrong)
			}
		}
	case class.role == plainRole && class.referent == 0:
		for _, at := range class.references {
			if word := g.stored(data[at:]); word != 0 {
				links = g.appendLink(links, g.decodeStored(word), target.Size(at), EdgeStrong)
			}
		}
	default:
		return g.appendRareLinks(links, class, data)
	}
	if !g.Lasts(class) && elements.first == 0 {
		links = g.appendLink(links, g.mirrorOf[class.number], 0, EdgeClass)
	}
	return links
}

func (g *Holding) appendLink(links []link, a target.Address, offset target.Size, kind EdgeKind) []link {
	if to := g.VertexAt(a); to != NoVertex {
		return append(links, link{a, offset, to, kind})
	}
	return links
}

func (g *Holding) appendRareLinks(links []link, class *Class, data []byte) []link {
	g.Edges(Object{Class: class, data: data}, func(e Edge) {
		if to := g.End(class, e); to != NoVertex {
			links = append(links, link{e.To, e.Offset, to, e.Kind})
		}
	})
	return links
}

// scanner visits the links of some objects, in ascending order, and after each pause those of some others.
type scanner interface {
	// visit may be called several times for an array.
	visit(from Vertex, links []link)
	pause()
}

// slice is elements of an array.
type slice struct {
	array Vertex
	stretch
}

// scan shows the links of some objects, or with nil of all, to a scanner for each core. It reads the heap in order, which
// is quicker than to follow references. The large arrays come last, and all cores share each.
func (g *Holding) scan(ctx context.Context, wanted Bits[Vertex], stage *Stage, newScanner func() scanner) error {
	scanners, large := make([]scanner, Cores()), make([][]slice, Cores())
	for core := range scanners {
		scanners[core] = newScanner()
	}
	err := g.EachPart(ctx, func(core int, p Part) {
		first, end := g.VerticesOf(p)
		if stage.add(int64(end - first)); wanted == nil || wanted.hasAny(first, end) {
			large[core] = g.scanPart(p, wanted, scanners[core], large[core])
		}
	})
	if err != nil {
		return err
	}
	all := slices.Concat(large...)
	return Each(ctx, len(all), func(core, i int) {
		o := g.ObjectOf(all[i].array)
		g.scanElements(nil, all[i], o.Class, o.data, scanners[core])
		scanners[core].pause()
	})
}

// scanPart appends to large what it leaves for later.
func (g *Holding) scanPart(p Part, wanted Bits[Vertex], s scanner, large []slice) []slice {
	defer s.pause()
	var links []link
	v, _ := g.VerticesOf(p)
	v--
	for in, a := range g.places(p) {
		if v++; wanted != nil && !wanted.Has(v) {
			continue
		}
		class, data := g.decode(in, a)
		elements, most := class.wholeArray(data), int32(max(partSize/wordSize, 1))
		for ; elements.end-elements.first > most; elements.end -= most {
			large = append(large, slice{v, stretch{elements.end - most, elements.end}})
		}
		links = g.scanElements(links, slice{v, elements}, class, data, s)
	}
	return large
}

// scanElements takes any object. It returns links, which is only memory to work in.
func (g *Holding) scanElements(links []link, of slice, class *Class, data []byte, s scanner) []link {
	for {
		piece := stretch{of.first, of.first + min(of.end-of.first, pieceLength)}
		if links = g.appendLinks(links[:0], class, data, piece); len(links) > 0 {
			s.visit(of.array, links)
		}
		if of.first = piece.end; of.first == of.end {
			return links
		}
	}
}

// wholeArray returns the elements of an array of references, and none for any other object.
func (s *shape) wholeArray(data []byte) stretch {
	if s.role != objectArrayRole {
		return stretch{}
	}
	return stretch{0, int32(s.count(data))}
}
