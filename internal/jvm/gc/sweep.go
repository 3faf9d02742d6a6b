package gc

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

func (m *markBitmap) bit(a target.Address) target.Size { return a.Sub(m.covers) >> m.shift }

// bytesFor returns where the bits for a range of the heap lie.
func (m *markBitmap) bytesFor(r target.Range) target.Range {
	return target.Range{Start: m.bits.Add(m.bit(r.Start) / 8), End: m.bits.Add(m.bit(r.End-1)/8 + 1)}
}

// sweeper is a walk of the copy that visits every object.
type sweeper struct {
	*Frozen
	graph *heap.Graph
	visit func(heap.Object) bool
	// archived and notLoaded tell the sizes of objects whose classes are in the CDS archive, but not loaded.
	archived  *hotspot.VM
	notLoaded map[heap.ClassWord]heap.Sizing
}

func (f *Frozen) sweep(g *heap.Graph, archived *hotspot.VM, visit func(heap.Object) bool) (unfinished int) {
	w := sweeper{f, g, visit, archived, map[heap.ClassWord]heap.Sizing{}}
	for _, s := range f.spans {
		// What the copy lacks is counted as missing.
		if s.End = min(s.End, s.Start.Add(target.Size(len(g.BytesFrom(s.Start))))); s.Start < s.End && !w.walk(s) {
			unfinished++
		}
	}
	return unfinished
}

// walk reports whether it got to the end of the span.
func (w *sweeper) walk(s span) bool {
	var live []byte
	var firstBit target.Size
	if s.marks != nil {
		bits := s.marks.bytesFor(s.Range)
		live, firstBit = make([]byte, bits.Size()), bits.Start.Sub(s.marks.bits)*8
		if w.source.Target.Read(live, bits.Start) != nil {
			return false
		}
	}
	for a := s.Start; a < s.End; {
		if live != nil {
			if bit := s.marks.bit(a) - firstBit; live[bit/8]>>(bit%8)&1 == 0 {
				a = a.Add(w.graph.Format.Alignment)
				continue
			}
		}
		size, o := w.block(s, a)
		// Memory that was just handed out still holds what the last collection left behind.
		if size == 0 || size > s.End.Sub(a) || o.Class != nil && (s.fresh && isForwarded(o) || !w.visit(o)) {
			return false
		}
		a = a.Add(size)
	}
	return true
}

func isForwarded(o heap.Object) bool { return o.Bytes()[0]&forwardedBits == forwardedBits }

// block measures what lies at an address: an object, one of a class that is not loaded or a free chunk. Anything else has the size 0.
func (w *sweeper) block(s span, a target.Address) (target.Size, heap.Object) {
	load := func(at target.Size) uint64 { return uint64(rawStruct(w.graph.BytesFrom(a)).word(at)) }
	var least target.Size
	if s.freeList != nil {
		least = s.freeList.minBlock
		if size, free := s.freeList.freeChunk(load(0), load(wordSize)); free {
			if size < least {
				return 0, heap.Object{}
			}
			return size, heap.Object{}
		}
	}
	if o := w.graph.At(a); o.Class != nil {
		return max(o.Size, least), o
	}
	place := w.graph.Format.ClassWordPlace()
	word := place.Extract(load(place.Offset))
	rule, known := w.notLoaded[word]
	if !known {
		class, err := w.archived.ClassAt(w.graph.Format.Klass(word))
		if err != nil || w.graph.ClassAt(class.Address) != nil || !class.NotLoaded && !w.archive.Contains(class.Address) {
			return 0, heap.Object{}
		}
		if rule, err = w.graph.SizingOf(class); err != nil {
			return 0, heap.Object{}
		}
		w.notLoaded[word] = rule
	}
	return rule.Size(uint32(load(rule.CountAt)), w.graph.Format.Alignment), heap.Object{}
}
