package malloc

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// An arena starts with its lock and its flags. Then come its fast bins, which some releases lack, and its top. These count from the top.
const (
	binsOffset      = 2 * word
	binCount        = 127
	nextOffset      = binsOffset + binCount*2*word + 2*word
	systemMemOffset = nextOffset + 3*word
	arenaEndOffset  = systemMemOffset + 2*word

	farthestTop   = 16 * word
	noncontiguous = 2 << 32
	mostArenas    = 1 << 14
)

type arena struct {
	at, top target.Address
	// size is what the arena has taken from the system.
	size                   target.Size
	main, locked, inPieces bool
}

// glibc is the state of one reading.
type glibc struct {
	*words
	mappings []target.Mapping
	// writable is sorted, and is the private anonymous memory.
	writable []target.Range
	page     target.Size
	// libc is the data in which the main arena lies, and topOffset where an arena has its top.
	libc      target.Range
	topOffset target.Address
	// steps is how many more chunks and bins may be visited.
	steps int
	// masked is set once a list has shown that its links are.
	masked bool

	spans                 []span
	ranges, unread, spare []target.Range
}

func newGlibc(t target.Target) (*glibc, error) {
	mappings, err := t.Mappings()
	if err != nil {
		return nil, err
	}
	const largestPage = 64 << 10
	bounds := target.Address(largestPage)
	for _, m := range mappings {
		bounds |= m.Start | m.End
	}
	g := &glibc{words: &words{target: t}, mappings: mappings, writable: anonymous(mappings), page: max(leastPage, target.Size(bounds&-bounds))}
	// A sound heap has each chunk visited once in its chain and once in a list, and again in the search for pieces.
	g.steps = int(3 * (target.TotalSize(g.writable) / leastChunk))
	return g, nil
}

func anonymous(mappings []target.Mapping) (ranges []target.Range) {
	for _, m := range mappings {
		if m.Writable && !m.Shared && (!path.IsAbs(m.Path) || strings.HasPrefix(m.Path, "/anon_hugepage")) {
			ranges = append(ranges, m.Range)
		}
	}
	return target.Merge(ranges)
}

// within reports whether one of some sorted ranges holds all of r.
func within(ranges []target.Range, r target.Range) bool {
	i, found := slices.BinarySearchFunc(ranges, r.Start, target.Range.Compare)
	return found && r.Start < r.End && r.End <= ranges[i].End
}

// arenas returns the main arena and then the others, or nil.
func (g *glibc) arenas() []arena {
	const largestData = 1 << 20
	if g.target.Arch().PointerSize() != word {
		return nil
	}
	for _, m := range g.mappings {
		name := path.Base(m.Path)
		if !m.Writable || m.Size() > largestData || !strings.HasPrefix(name, "libc.so") && !strings.HasPrefix(name, "libc-") {
			continue
		}
		for top := m.Start; top+arenaEndOffset <= m.End; top += word {
			if !g.hasBins(top) {
				continue
			}
			for g.topOffset = word; g.topOffset <= farthestTop; g.topOffset += word {
				if ring := g.ring(top - g.topOffset); ring != nil {
					g.libc = m.Range
					return ring
				}
			}
		}
	}
	return nil
}

// hasBins reports whether bins follow an address. An empty one points to itself, as if it were a chunk, and the last is never used.
func (g *glibc) hasBins(top target.Address) bool {
	empty := func(i target.Address) bool {
		bin := top + binsOffset + i*2*word
		return g.pointer(bin) == bin-headerSize && g.pointer(bin+word) == bin-headerSize
	}
	return empty(binCount-1) && !empty(binCount)
}

// ring follows the arenas until they lead back to the main one. It returns nil if they do not.
func (g *glibc) ring(main target.Address) (ring []arena) {
	for at := main; len(ring) < mostArenas && g.steps > 0 && g.hasBins(at+g.topOffset); g.steps -= binCount {
		top, lockAndFlags := at+g.topOffset, g.pointer(at)
		ring = append(ring, arena{
			at: at, top: g.pointer(top), size: g.size(top + systemMemOffset),
			main: at == main, locked: uint32(lockAndFlags) != 0, inPieces: lockAndFlags&noncontiguous != 0,
		})
		if at = g.pointer(top + nextOffset); at == main {
			return ring
		}
	}
	return nil
}

// Steady fails with heap.ErrUnsettled if a thread was caught while it changed an arena, so that Read would lose a part of that.
// It reads only the arenas that are locked.
func Steady(t target.Target) error {
	g, err := newGlibc(t)
	if err != nil {
		return err
	}
	for _, a := range g.arenas() {
		if !a.locked {
			continue
		}
		if err := g.readArena(a, g.writable); err != nil {
			return target.Errorf(heap.ErrUnsettled, "a thread was in the midst of malloc: %w", err)
		}
	}
	return nil
}

func (g *glibc) readArena(a arena, unclaimed []target.Range) error {
	before := len(g.ranges)
	var err error
	if a.main {
		err = g.readMain(a, unclaimed)
	} else {
		err = g.readHeaps(a)
	}
	if err != nil {
		return err
	}
	found := target.TotalSize(g.ranges[before:])
	// brk may start out of line with the pages, and with the chunks.
	if max(found, a.size)-min(found, a.size) >= g.page {
		return fmt.Errorf("its heaps have %d kB", found>>10)
	}
	return nil
}
