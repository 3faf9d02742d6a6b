package heap

import (
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// MarkBits lists the memory outside the heap that All reads, in ascending order: parts of G1's mark bitmap.
func (g *Graph) MarkBits() (ranges []target.Range) {
	for _, s := range g.spans {
		if s.marks == nil {
			continue
		}
		bits := s.marks.bytesFor(s.Range)
		if last := len(ranges) - 1; last >= 0 && ranges[last].End >= bits.Start {
			ranges[last].End = bits.End
		} else {
			ranges = append(ranges, bits)
		}
	}
	return ranges
}

func (m *markBitmap) bit(a target.Address) target.Size { return a.Sub(m.covers) >> m.shift }

// bytesFor returns where the bits for a range of the heap lie.
func (m *markBitmap) bytesFor(r target.Range) target.Range {
	return target.Range{Start: m.bits.Add(m.bit(r.Start) / 8), End: m.bits.Add(m.bit(r.End-1)/8 + 1)}
}

// sweep is a walk of the copy that marks every object.
type sweep struct {
	*Graph
	set *Reachable
	// archived and dormant tell the sizes of objects whose classes are in the CDS archive, but not loaded.
	archived *hotspot.VM
	dormant  map[hotspot.ClassWord]sizing
}

// All finds every object, garbage included, by walking the copy, which must hold MarkBits too.
// The copy lacks the CDS classes that are not loaded. Their layout never changes, so it is read
// from archived, which may be the running JVM.
func (g *Graph) All(archived *hotspot.VM) (*Reachable, error) {
	if g.moving {
		return nil, target.Errorf(vmstructs.ErrUnsupported, "a %s heap cannot be walked, only traced", g.heap.VM.Collector)
	}
	if err := g.open(); err != nil {
		return nil, err
	}
	w := sweep{Graph: g, set: g.emptySet(), archived: archived, dormant: map[hotspot.ClassWord]sizing{}}
	for _, s := range g.spans {
		// What the image lacks is counted in Missing.
		if in := g.image.locate(s.Start); in != nil {
			if s.End = min(s.End, in.End); !w.walk(in, s) {
				w.set.unwalked++
			}
		}
	}
	return w.set.unlessEmpty()
}

// walk reports whether it got to the end of the span.
func (w *sweep) walk(in *area, s span) bool {
	var live []byte
	var firstBit target.Size
	if s.marks != nil {
		bits := s.marks.bytesFor(s.Range)
		live, firstBit = make([]byte, bits.Size()), bits.Start.Sub(s.marks.bits)*8
		if w.heap.VM.Target.Read(live, bits.Start) != nil {
			return false
		}
	}
	for a := s.Start; a < s.End; {
		if live != nil {
			if bit := s.marks.bit(a) - firstBit; live[bit/8]>>(bit%8)&1 == 0 {
				a = a.Add(w.format.Alignment)
				continue
			}
		}
		size, n := w.block(in, s, a)
		if size == 0 || size > s.End.Sub(a) {
			return false
		}
		if n.shape != nil {
			// Memory that was just handed out still holds what the last collection left behind.
			if s.fresh && load(n.data, 0)&forwardedBits == forwardedBits {
				return false
			}
			w.set.marks.set(in.word(a))
			w.set.tallies[n.number].Instances++
			w.set.tallies[n.number].Bytes += target.Size(len(n.data))
		}
		a = a.Add(size)
	}
	return true
}

// block measures what lies at an address: an object, a dormant one or a free chunk. Anything else has the size 0.
func (w *sweep) block(in *area, s span, a target.Address) (target.Size, node) {
	data, least := in.data[a-in.Start:], target.Size(0)
	if s.freeList != nil {
		least = s.freeList.minBlock
		if size, free := s.freeList.freeChunk(load(data, 0), load(data, wordSize)); free {
			if size < least {
				return 0, node{}
			}
			return size, node{}
		}
	}
	if n := w.nodeAt(in, a); n.shape != nil {
		return max(target.Size(len(n.data)), least), n
	}
	word := w.place.Extract(load(data, w.place.Offset))
	rule, known := w.dormant[word]
	if !known {
		class, err := w.archived.ClassAt(w.format.Klass(word))
		if err != nil || w.shapes.find(word) != nil || !class.Dormant && !w.archive.Contains(class.Address) {
			return 0, node{}
		}
		if rule, err = w.heap.sizingOf(class); err != nil {
			return 0, node{}
		}
		w.dormant[word] = rule
	}
	return rule.size(uint32(load(data, rule.countAt)), w.format.Alignment), node{}
}
