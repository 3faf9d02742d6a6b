package heap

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

func (m g1Marking) limit(region g1Region) target.Address {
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

func (g *g1) findMarking(r *vmstructs.Reader, regions []g1Region) g1Marking {
	if len(regions) == 0 {
		return g1Marking{}
	}
	bitmap, double := g.findBitmap(r)
	// The limit is the last member that points into its own region in every region. With two
	// bitmaps (up to JDK 19) there is a pair, and the first belongs to the completed marking.
	var inside []target.Size
	for at := target.Size(0); at+wordSize <= target.Size(len(regions[0])); at += wordSize {
		outside := func(region g1Region) bool {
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
	r.Fail(target.Errorf(vmstructs.ErrUnsupported, "cannot find G1's mark bitmap in this JVM, so its heap cannot be walked"))
	return g1Marking{}
}

// findBitmap searches the objects that G1CollectedHeap points to, and itself, for five words:
// the heap's start, its size in words, a shift, the bitmap's address and its number of bits.
func (g *g1) findBitmap(r *vmstructs.Reader) (bitmap *markBitmap, double bool) {
	const (
		searched     = 512
		maxHeapBytes = 1 << 14
	)
	heap := r.StaticPointer(g.Heap.Instance)
	members := g1Region(r.Bytes(heap, min(g.HeapSize, maxHeapBytes)))
	for at := target.Size(0); at < target.Size(len(members)); at += wordSize {
		owner := members.word(at)
		if owner == 0 || target.Size(owner)%wordSize != 0 || g.vm.Reserved.Contains(owner) {
			continue
		}
		if bitmap, double = g.bitmapIn(owner, g.vm.Reader().Bytes(owner, searched)); bitmap != nil {
			return bitmap, double
		}
	}
	return nil, false
}

func (g *g1) bitmapIn(owner target.Address, data g1Region) (bitmap *markBitmap, double bool) {
	const described = 5 * wordSize
	reserved := g.vm.Reserved
	words := target.Address(reserved.Size() / wordSize)
	var found []target.Size
	for at := target.Size(0); at+described <= target.Size(len(data)); at += wordSize {
		shift := uint32(data.word(at + 2*wordSize))
		if data.word(at) == reserved.Start && data.word(at+wordSize) == words && shift < 8 && data.word(at+4*wordSize) == words>>shift {
			found = append(found, at)
		}
	}
	read := func(at target.Size) *markBitmap {
		return &markBitmap{covers: reserved.Start, shift: uint(uint32(data.word(at+2*wordSize))) + 3, bits: data.word(at + 3*wordSize)}
	}
	switch len(found) {
	case 1:
		return read(found[0]), false
	case 2:
		// Two pointers follow, which G1 swaps. The first names the completed bitmap; it points
		// to the start of the C++ object, which may begin with a vtable.
		for at := found[1] + described; at < target.Size(len(data)); at += wordSize {
			for _, candidate := range found {
				if owner.Add(candidate).Sub(data.word(at)) <= wordSize {
					return read(candidate), true
				}
			}
		}
	}
	return nil, false
}
