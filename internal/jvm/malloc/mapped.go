package malloc

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// From glibc 2.43 on, the first word of a mapped chunk has this flag, and its size leaves out a last header.
const hugePages = 1

// readMapped finds the chunks that have mappings of their own. No list holds them, but malloc knows their sum.
func (g *glibc) readMapped(main arena, unclaimed []target.Range, inArenas target.Size) error {
	want, wantCount, known := g.mappedSum(main)
	var found target.Size
	var count uint32
	var next target.Address
	for rest := range g.pagesOf(unclaimed) {
		if rest.Start < next {
			continue
		}
		size := g.mappedSize(rest.Start, 0)
		if size == 0 || size > rest.Size() || known && size > want {
			continue
		}
		s := span{Range: target.Range{Start: rest.Start, End: rest.Start.Add(size)}, entries: []entry{entry(used)}, mapped: true}
		// memalign writes a second header before the address that it returns.
		for unit := target.Size(2 * alignment); unit < size; unit *= 2 {
			if lead := alignUp(s.Start+headerSize, unit).Sub(s.Start) - headerSize; lead < size && g.mappedSize(s.Start, lead) == size {
				s.lead = lead
			}
		}
		g.spans, g.ranges, found, next = append(g.spans, s), append(g.ranges, s.Range), found+size, s.End
		count++
	}
	g.ranges = append(g.ranges, g.spare...)
	// Such a chunk is mapped and counted with no lock, so one may be in between.
	const tolerated = 200
	switch {
	case !known:
		return errors.New("malloc's own sum of its large chunks was not found, so they are unchecked")
	case count == wantCount && found <= want:
		// glibc 2.43 adds 16 bytes too many to the sum whenever it resizes one.
	case max(found, want)-min(found, want) > (inArenas+want)/tolerated:
		return fmt.Errorf("malloc counts %d kB in large chunks, and %d kB were found", want>>10, found>>10)
	}
	return nil
}

// mappedSize returns the size of a mapping if a header lies so far into it, or 0.
func (g *glibc) mappedSize(start target.Address, lead target.Size) target.Size {
	head := g.size(start.Add(lead + word))
	size := lead + head&^sizeFlags
	if short := size.AlignUp(g.page) - size; head&sizeFlags != isMapped || short != 0 && short != headerSize || g.size(start.Add(lead))&^hugePages != lead {
		return 0
	}
	return size.AlignUp(g.page)
}

// mappedSum reads malloc's parameters, where the number of such chunks, their sum and its peak come before the start of the main heap.
func (g *glibc) mappedSum(main arena) (sum target.Size, count uint32, found bool) {
	// A bin may point to that start too.
	bins := target.Range{Start: main.at, End: main.at + g.topOffset + arenaEndOffset}
	for at := g.libc.Start + 5*word; at < g.libc.End; at += word {
		start, last := g.pointer(at), at-word
		if start == 0 || bins.Contains(at) || !slices.ContainsFunc(g.ranges, func(r target.Range) bool { return r.Start == start }) {
			continue
		}
		// glibc 2.17 has an unused word in between.
		if g.size(last) == 0 && g.size(last-word) != 0 {
			last -= word
		}
		if sum, peak := g.size(last-word), g.size(last); sum <= peak && (sum|peak)%alignment == 0 {
			return sum, uint32(g.size(last - 3*word)), true
		}
	}
	return 0, 0, false
}
