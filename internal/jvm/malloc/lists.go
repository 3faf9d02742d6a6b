package malloc

import "github.com/jsa-tools/jsa/target"

// The chunks in fast bins and in the caches of threads are free, yet look used to their neighbours. Each list has one size.
const (
	fastBins  = 10
	cacheBins = 64
)

func binSize(bin target.Address) target.Size { return target.Size(leastChunk + bin*alignment) }

// list appends the entries of a list whose links point so far into their chunks. It reports whether the list is sound.
func (g *glibc) list(h *Heap, entries []*entry, link, into target.Address, size target.Size) ([]*entry, bool) {
	// Brent's way to notice a cycle.
	var mark target.Address
	for n := 1; link != 0; n++ {
		s, i := h.find(link - into)
		if g.steps--; g.steps <= 0 || s == nil || link == mark || s.entries[i].state() != used || s.chunk(i) != (target.Range{Start: link - into, End: (link - into).Add(size)}) {
			return entries, false
		}
		if n&(n-1) == 0 {
			mark = link
		}
		entries = append(entries, &s.entries[i])
		at := link - into + headerSize
		// From glibc 2.32 on, a link is masked with the number of its own page.
		link = g.pointer(at)
		if plain, _ := h.find(link); link != 0 && (plain == nil || link%alignment != 0 || g.masked) {
			link, g.masked = link^at>>12, g.masked || link == at>>12
		}
	}
	return entries, true
}

func setAll(entries []*entry, st state) {
	for _, e := range entries {
		*e = entry(e.offset()) | entry(st)
	}
}

func (g *glibc) freeFastBins(h *Heap, a arena) {
	if g.topOffset <= fastBins*word {
		return
	}
	for bin := range target.Address(fastBins) {
		if entries, ok := g.list(h, nil, g.pointer(a.at+g.topOffset-(fastBins-bin)*word), 0, binSize(bin)); ok {
			setAll(entries, binned)
		}
	}
}

// cacheHeads returns where the lists start in a chunk of some size that is a thread's cache, or 0. Their counts come first.
func cacheHeads(size target.Size) target.Address {
	switch size {
	case 0x250: // glibc 2.26 to 2.29
		return cacheBins
	case 0x290: // 2.30 to 2.41
		return 2 * cacheBins
	case 0x300: // 2.42 adds 12 lists for large chunks, which are unused by default
		return 2 * (cacheBins + 12)
	}
	return 0
}

// freeThreadCaches knows a cache by its size, and in that each of its lists has chunks of the right size alone.
func (g *glibc) freeThreadCaches(h *Heap) {
	var entries []*entry
	for _, r := range h.Used() {
		heads := cacheHeads(r.Size())
		sound := heads != 0
		entries = entries[:0]
		for bin := target.Address(0); sound && bin < cacheBins; bin++ {
			entries, sound = g.list(h, entries, g.pointer(r.Start+headerSize+heads+bin*word), headerSize, binSize(bin))
		}
		if sound {
			setAll(entries, cached)
		}
	}
}
