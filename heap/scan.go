package heap

import (
	"context"
	"slices"
)

// slice is some elements of an array, or any other object.
type slice struct {
	object Vertex
	stretch
}

// scan shows the links of some objects, or with nil of all, to all cores. It reads the heap in order, which
// is quicker than to follow references. The large arrays come last, and the cores share each.
func (g *Holding) scan(ctx context.Context, wanted Bits[Vertex], stage *Stage, visit func(core int, links []link)) error {
	scanners := make([]scanner, Cores())
	for core := range scanners {
		scanners[core] = scanner{Holding: g, visit: func(links []link) { visit(core, links) }}
	}
	err := g.EachPart(ctx, func(core int, p Part) {
		first, end := g.VerticesOf(p)
		if stage.add(int64(end - first)); wanted == nil || wanted.hasAny(first, end) {
			scanners[core].scanPart(p, wanted)
		}
	})
	if err != nil {
		return err
	}
	var large []slice
	for i := range scanners {
		large = append(large, scanners[i].large...)
	}
	return Each(ctx, len(large), func(core, i int) {
		o := g.ObjectOf(large[i].object)
		scanners[core].add(large[i], o.Class, o.data)
		scanners[core].flush()
	})
}

// scanner is one core's share of a scan.
type scanner struct {
	*Holding
	visit func([]link)
	links []link
	large []slice
	_     [cacheLine]byte
}

func (s *scanner) scanPart(p Part, wanted Bits[Vertex]) {
	v, _ := s.VerticesOf(p)
	v--
	most := int32(max(partSize/wordSize, 1))
	for in, a := range s.places(p) {
		if v++; wanted != nil && !wanted.Has(v) {
			continue
		}
		class, data := s.decode(in, a)
		elements := class.wholeArray(data)
		for ; elements.end > most; elements.end -= most {
			s.large = append(s.large, slice{v, stretch{elements.end - most, elements.end}})
		}
		s.add(slice{v, elements}, class, data)
	}
	s.flush()
}

func (s *scanner) add(of slice, class *Class, data []byte) {
	const enough = 128
	for {
		piece := stretch{of.first, of.first + min(of.end-of.first, enough)}
		if s.links = s.appendLinks(s.links, of.object, class, data, piece); len(s.links) >= enough {
			s.flush()
		}
		if of.first = piece.end; of.first == of.end {
			return
		}
	}
}

func (s *scanner) flush() {
	if whole := s.findEnds(s.links); !whole {
		s.links = slices.DeleteFunc(s.links, func(l link) bool { return l.to == NoVertex })
	}
	s.visit(s.links)
	s.links = s.links[:0]
}
