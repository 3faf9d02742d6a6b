package malloc

import (
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/jsa-tools/jsa/target"
)

// Chunk numbers a chunk, from 0 up to Heap.Len in the order of addresses. Free chunks have numbers too.
type Chunk int

// A chunk starts with the size of the one before it, if that is free, and its own size with three flags.
const (
	word       = 8
	headerSize = 2 * word
	alignment  = 16
	leastChunk = 32

	previousInUse = 1
	isMapped      = 2
	notMain       = 4
	sizeFlags     = previousInUse | isMapped | notMain
)

type state uint32

const (
	used state = iota
	binned
	cached
	top
)

// entry is a chunk's offset in its span, with its state in the bits that alignment leaves.
type entry uint32

func (e entry) offset() target.Size { return target.Size(e &^ (alignment - 1)) }
func (e entry) state() state        { return state(e & (alignment - 1)) }

// span is a run of chunks with no gap.
type span struct {
	target.Range
	entries []entry
	first   Chunk
	// mapped is set for a chunk with a mapping of its own. lead is what memalign has skipped of that.
	mapped bool
	lead   target.Size
}

func (s *span) chunk(i int) target.Range {
	r := target.Range{Start: s.Start.Add(s.entries[i].offset()), End: s.End}
	if i+1 < len(s.entries) {
		r.End = s.Start.Add(s.entries[i+1].offset())
	}
	return r
}

func (s *span) data(i int) target.Range {
	r := s.chunk(i)
	if r.Start = r.Start.Add(s.lead + headerSize); !s.mapped {
		// The first word of the next chunk is lent to this one.
		r.End += word
	}
	return r
}

func appendChunk(spans []span, r target.Range, st state) []span {
	if len(spans) == 0 || r.Start.Sub(spans[len(spans)-1].Start) > math.MaxUint32 {
		spans = append(spans, span{Range: r})
	}
	s := &spans[len(spans)-1]
	s.End, s.entries = r.End, append(s.entries, entry(r.Start.Sub(s.Start))|entry(st))
	return spans
}

// Len returns one more than the highest Chunk.
func (h *Heap) Len() int {
	if len(h.spans) == 0 {
		return 0
	}
	last := &h.spans[len(h.spans)-1]
	return int(last.first) + len(last.entries)
}

// find returns the chunk, used or not, that holds an address, or nil.
func (h *Heap) find(a target.Address) (*span, int) {
	if len(h.spans) == 0 || a < h.spans[0].Start || a >= h.spans[len(h.spans)-1].End {
		return nil, 0
	}
	s := &h.spans[sort.Search(len(h.spans), func(i int) bool { return h.spans[i].End > a })]
	if a < s.Start {
		return nil, 0
	}
	// No entry has all of its low bits set.
	after, _ := slices.BinarySearch(s.entries, entry(min(a.Sub(s.Start), math.MaxUint32))|(alignment-1))
	return s, after - 1
}

func (h *Heap) locate(c Chunk) (*span, int) {
	s := &h.spans[sort.Search(len(h.spans), func(i int) bool { return h.spans[i].first > c })-1]
	return s, int(c - s.first)
}

// At returns the used chunk for which malloc has returned an address.
func (h *Heap) At(a target.Address) (Chunk, bool) {
	if a%alignment != 0 {
		return 0, false
	}
	s, i := h.find(a)
	if s == nil || s.entries[i].state() != used {
		return 0, false
	}
	start := s.data(i).Start
	return s.first + Chunk(i), a == start || a == start.Add(h.Prefix)
}

// Around returns the used chunk whose data holds an address.
func (h *Heap) Around(a target.Address) (Chunk, bool) {
	s, i := h.find(a - word)
	if s == nil || s.entries[i].state() != used {
		return 0, false
	}
	return s.first + Chunk(i), s.data(i).Contains(a)
}

// Size returns what a chunk takes, with its header.
func (h *Heap) Size(c Chunk) target.Size { return h.Extent(c).Size() }

// Extent returns where a chunk lies, with its header.
func (h *Heap) Extent(c Chunk) target.Range {
	s, i := h.locate(c)
	return s.chunk(i)
}

// Data returns the bytes of a chunk that its owner may use.
func (h *Heap) Data(c Chunk) target.Range {
	s, i := h.locate(c)
	return s.data(i)
}

// Used yields the used chunks, each with its Extent.
func (h *Heap) Used() iter.Seq2[Chunk, target.Range] {
	return func(yield func(Chunk, target.Range) bool) {
		for _, s := range h.spans {
			for i, e := range s.entries {
				if e.state() == used && !yield(s.first+Chunk(i), s.chunk(i)) {
					return
				}
			}
		}
	}
}
