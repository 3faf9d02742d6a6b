// Package malloc reads the chunks of glibc's allocator with no symbols, and divides them among those who point to them.
// It needs a target that stands still.
package malloc

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// Allocator is what serves a process's calls of malloc.
type Allocator string

// The allocators that are told apart. Only the chunks of Glibc are read.
const (
	Glibc    Allocator = "glibc"
	Jemalloc Allocator = "jemalloc"
	Tcmalloc Allocator = "tcmalloc"
	Mimalloc Allocator = "mimalloc"
	Musl     Allocator = "musl"
	Unknown  Allocator = "unknown"
)

// Heap is all that malloc has. Under any Allocator but Glibc it is empty. Many goroutines may read it.
type Heap struct {
	Allocator Allocator
	// Arenas counts the main one too.
	Arenas int
	// Ranges is sorted, and holds the arenas' heaps and the chunks that have mappings of their own.
	// What is neither in Free nor in Unread is in use.
	Ranges []target.Range
	// Free is sorted. Trimmable is the whole pages in it that malloc_trim gives back.
	Free, Trimmable []target.Range
	// Unread is the heaps whose chunks made no sense.
	Unread []target.Range
	// UsedBytes and FreeBytes are sizes, resident or not. CachedBytes is the part of FreeBytes
	// that threads keep for themselves, which mallinfo counts as used.
	UsedBytes, FreeBytes, CachedBytes target.Size
	// Flaws says, in sentences for people, which self-checks have failed.
	Flaws []string
	// Prefix is the length of a header that callers may put before their data, as Native Memory Tracking does. At allows for it.
	Prefix target.Size

	target target.Target
	spans  []span
}

// leastForJVM is far less than any JVM takes. Beside another allocator, glibc's may have served a few calls.
const leastForJVM = 256 << 10

// Read finds the chunks. Those with a mapping of their own are looked for only in unclaimed, which must leave out the Java heap.
// Damage costs the part that has it, and is told in Flaws.
func Read(ctx context.Context, t target.Target, unclaimed []target.Range) (*Heap, error) {
	g, err := newGlibc(t)
	if err != nil {
		return nil, err
	}
	h := &Heap{Allocator: Glibc, target: t}
	arenas := g.arenas()
	var size target.Size
	for _, a := range arenas {
		size += a.size
	}
	if size < leastForJVM {
		h.Allocator = otherAllocator(g.mappings)
		return h, nil
	}
	h.Arenas = len(arenas)
	unclaimed = target.Merge(slices.Clone(unclaimed))
	// The pieces of the main heap are looked for in what the others leave.
	for _, a := range slices.Backward(arenas) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err := g.readArena(a, unclaimed); err != nil {
			h.Flaws = append(h.Flaws, fmt.Sprintf("malloc's arena at %v, of %d kB, was in mid-change or is damaged: %v", a.at, a.size>>10, err))
		}
	}
	if err := g.readMapped(arenas[0], unclaimed, size); err != nil {
		h.Flaws = append(h.Flaws, err.Error())
	}
	h.Ranges, h.Unread = target.Merge(g.ranges), target.Merge(g.unread)
	h.number(g.spans)
	for _, a := range arenas {
		g.freeFastBins(h, a)
	}
	g.freeThreadCaches(h)
	g.sum(h, arenas[0])
	return h, nil
}

func otherAllocator(mappings []target.Mapping) Allocator {
	// One that is preloaded comes before the C library's.
	for _, a := range []Allocator{Jemalloc, Tcmalloc, Mimalloc, Musl} {
		if slices.ContainsFunc(mappings, func(m target.Mapping) bool { return m.Executable && strings.Contains(path.Base(m.Path), string(a)) }) {
			return a
		}
	}
	return Unknown
}

// number puts the spans in order. Those that overlap come of damage, and are dropped.
func (h *Heap) number(spans []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.Start, b.Start) })
	var end target.Address
	for _, s := range spans {
		if s.Start >= end {
			s.first, end = Chunk(h.Len()), s.End
			h.spans = append(h.spans, s)
		}
	}
}

// sum fills in what follows from the chunks' states.
func (g *glibc) sum(h *Heap, main arena) {
	free := g.spare
	for _, s := range h.spans {
		// A trim first joins the chunks of fast bins with their free neighbours.
		var run target.Range
		for i, e := range s.entries {
			r := s.chunk(i)
			switch e.state() {
			case used:
				h.UsedBytes += r.Size()
				continue
			case cached:
				h.CachedBytes += r.Size()
			case binned:
				if run.End != r.Start {
					h.trim(run, g.page)
					run.Start = r.Start
				}
				run.End = r.End
			case top:
				if run.End == r.Start {
					r.Start, run = run.Start, target.Range{}
				}
				// Only brk's top is given back.
				if r.Contains(main.top) && !main.inPieces {
					h.trim(r, g.page)
				}
				r = s.chunk(i)
			}
			h.FreeBytes += r.Size()
			free = append(free, r)
		}
		h.trim(run, g.page)
	}
	h.Free, h.Trimmable = target.Merge(free), target.Merge(h.Trimmable)
}

func (h *Heap) trim(free target.Range, page target.Size) {
	// The header and four links stay.
	const kept = 48
	pages := target.Range{Start: alignUp(free.Start+kept, page), End: free.End &^ target.Address(page-1)}
	if pages.Start < pages.End {
		h.Trimmable = append(h.Trimmable, pages)
	}
}

func alignUp(a target.Address, unit target.Size) target.Address {
	return target.Address(target.Size(a).AlignUp(unit))
}
