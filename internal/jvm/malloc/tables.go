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
		s.search(r, 3)
	}
	s.search(libjvm, 1)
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

func (s *tableSearch) search(root target.Range, depth int) {
	for level := []target.Range{root}; depth >= 0; depth-- {
		var next []target.Range
		for _, r := range level {
			for at, value := range s.scan.in(r) {
				s.consider(at, value)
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

func (s *tableSearch) consider(at, start target.Address) {
	if start%leastPage != 0 || !within(s.open, target.Range{Start: start, End: start + 1}) {
		return
	}
	beside := s.peek.pointer(at + word)
	for _, end := range []target.Address{beside, start + beside} {
		if r := (target.Range{Start: start, End: end}); end%leastPage == 0 && within(s.open, r) {
			s.found = append(s.found, r)
		}
	}
}
