package malloc

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// A heap of any arena but the main one starts with the arena, the heap before it, its size, and the size that is accessible.
const (
	previousHeapOffset = word
	heapSizeOffset     = 2 * word
	accessibleOffset   = 3 * word
)

// heapAlignments has the usual one, and then four times each size of a huge page.
var heapAlignments = []target.Address{64 << 20, 8 << 20, 128 << 20, 2 << 30, 4 << 30}

// readHeaps reads an arena that is not the main one.
func (g *glibc) readHeaps(a arena) (failure error) {
	i := slices.IndexFunc(heapAlignments, func(unit target.Address) bool {
		return g.pointer(a.top&^(unit-1)) == a.at && g.pointer(a.at&^(unit-1)) == a.at
	})
	if i < 0 {
		return errors.New("its top is in none of its heaps")
	}
	unit := heapAlignments[i]
	seen := map[target.Address]bool{}
	for at := a.top &^ (unit - 1); at != 0; at = g.pointer(at + previousHeapOffset) {
		r := target.Range{Start: at, End: at.Add(g.size(at + heapSizeOffset))}
		if seen[at] || at%unit != 0 || g.pointer(at) != a.at || r.Size() > target.Size(unit) || !within(g.writable, r) {
			return fmt.Errorf("%v is none of its heaps", at)
		}
		seen[at] = true
		// The arena follows the header of its first heap.
		first := at + a.at%unit
		if first == a.at {
			first += g.topOffset + arenaEndOffset
		}
		failure = cmp.Or(failure, g.readRun(r, alignUp(first, alignment), a))
		// A heap that has shrunk keeps its addresses.
		if spare := (target.Range{Start: r.End, End: at.Add(g.size(at + accessibleOffset))}); spare.End <= at+unit && within(g.writable, spare) {
			g.spare = append(g.spare, spare)
		}
	}
	return failure
}

// readRun reads the chunks that fill a range from first on.
func (g *glibc) readRun(r target.Range, first target.Address, a arena) error {
	g.ranges = append(g.ranges, r)
	spans, end, err := g.walk(target.Range{Start: first, End: r.End}, a)
	if err == nil && r.End.Sub(end) >= leastChunk {
		err = fmt.Errorf("its chunks end at %v, and their heap at %v", end, r.End)
	}
	if err != nil {
		g.unread = append(g.unread, r)
		return err
	}
	g.spans = append(g.spans, spans...)
	return nil
}

// walk follows chunks up to the arena's top, or to the fence that ends a heap which has been left for another.
func (g *glibc) walk(r target.Range, a arena) (spans []span, end target.Address, _ error) {
	for at, head := r.Start, g.size(r.Start+word); ; g.steps-- {
		size := head &^ sizeFlags
		chunk := target.Range{Start: at, End: at.Add(size)}
		switch {
		case g.steps <= 0, head&isMapped != 0, size > r.End.Sub(at), a.main && head&notMain != 0:
		case at == a.top && size >= leastChunk:
			return appendChunk(spans, chunk, top), chunk.End, nil
		case size == 0 && !a.main && at+headerSize == r.End:
			return spans, r.End, nil
		case size == headerSize:
			// A fence has two headers, or in the main heap three if the old top was too small to free.
			for end = chunk.End; end < r.End && end-at < 3*headerSize && g.size(end+word)&^sizeFlags <= headerSize; {
				if end += headerSize; end%leastPage == 0 {
					return spans, end, nil
				}
			}
		case size >= leastChunk && size%alignment == 0 && chunk.End < r.End:
			st := used
			if head = g.size(chunk.End + word); head&previousInUse == 0 {
				st = binned
			}
			if st == used || g.size(chunk.End) == size {
				spans, at = appendChunk(spans, chunk, st), chunk.End
				continue
			}
		}
		return nil, 0, fmt.Errorf("its chain of chunks breaks at %v", at)
	}
}

// readMain reads the main arena. Its heap is one piece that ends with the top, until brk fails or someone else calls it.
func (g *glibc) readMain(a arena, unclaimed []target.Range) error {
	end := a.top.Add(g.size(a.top+word) &^ sizeFlags)
	if whole := (target.Range{Start: end - target.Address(a.size), End: end}); !a.inPieces && within(g.writable, whole) {
		return g.readRun(whole, alignUp(whole.Start, alignment), a)
	}
	var next target.Address
	for rest := range g.pagesOf(unclaimed) {
		if rest.Start < next || g.pointer(rest.Start) != 0 || g.size(rest.Start+word)&sizeFlags != previousInUse {
			continue
		}
		if spans, end, err := g.walk(rest, a); err == nil && len(spans) > 0 {
			g.spans, g.ranges, next = append(g.spans, spans...), append(g.ranges, target.Range{Start: rest.Start, End: end}), end
		}
	}
	return nil
}

// startsWithChunk reads no more of a page than a header, which would have no chunk before it.
func (g *glibc) startsWithChunk(page target.Address, header []byte) bool {
	if g.target.Read(header, page) != nil {
		return false
	}
	previous, head := binary.LittleEndian.Uint64(header), binary.LittleEndian.Uint64(header[word:])
	return previous <= hugePages && (head%alignment == previousInUse || head%alignment == isMapped) && head >= leastChunk
}

// pagesOf yields each page of anonymous memory that starts with a chunk, is in some sorted ranges and is not yet known as malloc's,
// as a range from there to the end of that memory.
func (g *glibc) pagesOf(ranges []target.Range) iter.Seq[target.Range] {
	all := target.Range{End: ^target.Address(0)}
	taken := target.Merge(slices.Concat(g.ranges, g.spare, all.Without(ranges), all.Without(g.writable)))
	return func(yield func(target.Range) bool) {
		header := make([]byte, headerSize)
		for _, r := range all.Without(taken) {
			for _, part := range written(g.target, r) {
				for at := alignUp(part.Start, g.page); at < part.End && at >= part.Start; at = at.Add(g.page) {
					if g.startsWithChunk(at, header) && !yield(target.Range{Start: at, End: r.End}) {
						return
					}
				}
			}
		}
	}
}
