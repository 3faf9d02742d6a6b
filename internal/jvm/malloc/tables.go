package malloc

import (
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// CollectorTables finds the mappings that a collector has made for itself, which HotSpot does not export. It takes the address of the
// CollectedHeap, libjvm's data, and what neither malloc nor anything else has claimed. The result is sorted, and within unclaimed.
//
// Each is described by a page's address beside an end or a size: in libjvm's data, or a few pointers from that or from the CollectedHeap.
func (h *Heap) CollectorTables(collectedHeap target.Address, libjvm target.Range, unclaimed []target.Range) []target.Range {
	mappings, err := h.target.Mappings()
	if err != nil {
		return nil
	}
	s := tableSearch{heap: h, scan: &words{target: h.target}, peek: &words{target: h.target}, seen: map[target.Address]bool{}}
	all := target.Range{End: ^target.Address(0)}
	taken := slices.Concat(all.Without(target.Merge(slices.Clone(unclaimed))), h.Ranges)
	var mapped []target.Range
	for _, m := range mappings {
		if m.Path == "" || !m.Shared && m.Writable && m.Inode == 0 {
			mapped = append(mapped, m.Range)
		}
	}
	s.open, s.writable = all.Without(target.Merge(append(taken, all.Without(target.Merge(mapped))...))), anonymous(mappings)
	if r, ok := s.block(collectedHeap); ok {
		s.search(r, 3, 2)
	}
	s.search(libjvm, 2, -1)
	return target.Merge(s.found)
}

type tableSearch struct {
	heap       *Heap
	scan, peek *words
	// open is where a table may lie.
	open, writable []target.Range
	seen           map[target.Address]bool
	found          []target.Range
}

// block returns the part worth reading of what a pointer leads to, the first time that it is asked.
func (s *tableSearch) block(a target.Address) (target.Range, bool) {
	const (
		longest    = 16 << 10
		guessed    = 2 << 10
		mostBlocks = 1 << 18
	)
	r := target.Range{Start: a, End: a + guessed}
	if s.heap.Allocator == Glibc {
		chunk, ok := s.heap.Around(a)
		if !ok {
			return r, false
		}
		r = s.heap.Data(chunk)
	} else if a%word != 0 || !within(s.writable, r) || !within(s.open, r) {
		return r, false
	}
	if s.seen[r.Start] || len(s.seen) >= mostBlocks {
		return r, false
	}
	s.seen[r.Start], r.End = true, min(r.End, r.Start+longest)
	return r, true
}

// search reads what lies up to depth pointers from a root. Within the first near of them, a pointer needs no size.
func (s *tableSearch) search(root target.Range, depth, near int) {
	defer clear(s.seen)
	for level := []target.Range{root}; depth >= 0; depth, near = depth-1, near-1 {
		var next []target.Range
		for _, r := range level {
			for at, value := range s.scan.in(r) {
				s.consider(at, value, near >= 0)
				if depth == 0 {
					continue
				}
				if block, ok := s.block(value); ok {
					next = append(next, block)
				}
			}
		}
		level = next
	}
}

func (s *tableSearch) consider(at, page target.Address, near bool) {
	i, isOpen := slices.BinarySearchFunc(s.open, page, target.Range.Compare)
	if page%leastPage != 0 || !isOpen {
		return
	}
	before, after := s.peek.pointer(at-word), s.peek.pointer(at+word)
	// A card table has its size first.
	for _, end := range []target.Address{after, page + after, page + before} {
		if r := (target.Range{Start: page, End: end}); end%leastPage == 0 && within(s.open, r) {
			s.found = append(s.found, r)
		}
	}
	j, isWritable := slices.BinarySearchFunc(s.writable, page, target.Range.Compare)
	if !near || s.heap.Allocator != Glibc {
		return
	}
	// What lies above a mapping is older, and before the collector there was little but the allocator.
	if isWritable {
		s.found = append(s.found, target.Range{Start: page, End: s.open[i].End})
	}
	// The mark stacks of the first ZGC lie at a round address, and have only a top and an end.
	const round = 1 << 40
	if !isWritable && j > 0 && s.writable[j-1].End == page && s.open[i].Start%round == 0 {
		s.found = append(s.found, s.open[i])
	}
}
