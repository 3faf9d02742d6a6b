package gc

import (
	"slices"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// g1Marking is the result of G1's last marking. Below each region's limit the dead objects may
// have lost their classes, so only marked addresses can be trusted. HotSpot exports neither
// the limit nor the bitmap; everything that is inferred about G1 is in this file.
type g1Marking struct {
	limitAt target.Size
	bitmap  *markBitmap
}

// sinceSingleBitmap is the first JDK whose G1 does not alternate between two bitmaps.
const sinceSingleBitmap = 20

func (m g1Marking) limit(region rawStruct) target.Address {
	if m.bitmap == nil {
		return 0
	}
	return region.word(m.limitAt)
}

// markBitmap has one bit for each place where an object can start, lowest bit first.
type markBitmap struct {
	covers target.Address
	bits   target.Address
	// shift turns a distance in bytes into a bit number.
	shift uint
}

func (g *g1) findMarking(r *vmstructs.Reader, regions []rawStruct) g1Marking {
	if len(regions) == 0 {
		return g1Marking{}
	}
	double := g.vm.Version.Feature < sinceSingleBitmap
	bitmap := g.findBitmap(r, double)
	// The limit is the last member that points into its own region in every region. With two
	// bitmaps there is a pair, and the first belongs to the completed marking.
	var inside []target.Size
	for at := target.Size(0); at+wordSize <= target.Size(len(regions[0])); at += wordSize {
		outside := func(region rawStruct) bool {
			return region.word(at) < region.word(g.Bottom.Offset) || region.word(at) > region.word(g.End.Offset)
		}
		if at > max(g.Bottom.Offset, g.End.Offset, g.Top.Offset) && !slices.ContainsFunc(regions, outside) {
			inside = append(inside, at)
		}
	}
	n := len(inside)
	switch {
	case bitmap != nil && double && n >= 2 && inside[n-2]+wordSize == inside[n-1]:
		return g1Marking{inside[n-2], bitmap}
	case bitmap != nil && !double && n >= 1:
		return g1Marking{inside[n-1], bitmap}
	}
	r.Fail(target.Errorf(target.ErrUnsupported, "cannot find G1's mark bitmap in this JVM, so its heap cannot be walked"))
	return g1Marking{}
}

// findBitmap searches the objects that G1CollectedHeap points to for the one that owns the bitmaps.
func (g *g1) findBitmap(r *vmstructs.Reader, double bool) *markBitmap {
	const searched, maxHeapBytes = 640, 1 << 14
	members := rawStruct(r.Bytes(r.StaticPointer(g.Heap.Instance), min(g.HeapSize, maxHeapBytes)))
	for at := target.Size(0); at < target.Size(len(members)); at += wordSize {
		owner := members.word(at)
		if owner == 0 || target.Size(owner)%wordSize != 0 || g.vm.Reserved.Contains(owner) {
			continue
		}
		data := rawStruct(g.vm.Reader().Bytes(owner, searched))
		places, bitmaps := g.bitmapsIn(data)
		if !double && len(bitmaps) == 1 {
			return bitmaps[0]
		}
		if double && len(bitmaps) == 2 {
			if i := completedBitmap(owner, data, places); i >= 0 {
				return bitmaps[i]
			}
		}
	}
	return nil
}

// bitmapsIn finds each run of the heap's start, its size in words and a shift, which is soon
// followed by the bitmap's address and its number of bits.
func (g *g1) bitmapsIn(data rawStruct) (places []target.Size, bitmaps []*markBitmap) {
	const firstCount, lastCount, wordShift = 4 * wordSize, 8 * wordSize, 3
	reserved := g.vm.Reserved
	words := target.Address(reserved.Size() / wordSize)
	for at := target.Size(0); at < target.Size(len(data)); at += wordSize {
		shift := uint(uint32(data.word(at + 2*wordSize)))
		if data.word(at) != reserved.Start || data.word(at+wordSize) != words || wordSize<<shift != g.vm.Format.Alignment {
			continue
		}
		for count := at + firstCount; count <= at+lastCount; count += wordSize {
			if bits := data.word(count - wordSize); data.word(count) == words>>shift && bits != 0 {
				places, bitmaps = append(places, at), append(bitmaps, &markBitmap{covers: reserved.Start, bits: bits, shift: shift + wordShift})
				break
			}
		}
	}
	return places, bitmaps
}

// completedBitmap tells which of two bitmaps is the finished one, or returns -1. Each points to
// itself; after that come two adjacent pointers that G1 swaps, and the first of them is the answer.
func completedBitmap(owner target.Address, data rawStruct, places []target.Size) int {
	// A pointer names the start of the C++ object, which may begin with a vtable.
	named := func(at target.Size) int {
		return slices.IndexFunc(places, func(place target.Size) bool { return owner.Add(place).Sub(data.word(at)) <= wordSize })
	}
	for at := target.Size(len(data)); at > places[1]; at -= wordSize {
		if first, second := named(at-wordSize), named(at); first >= 0 && second == 1-first {
			return first
		}
	}
	return -1
}
