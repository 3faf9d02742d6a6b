package target

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSplitPutsEachAddressOnItsSide(t *testing.T) {
	const space = 64
	random := rand.New(rand.NewPCG(1, 2))
	some := func() (ranges []Range) {
		for range random.IntN(8) {
			start := Address(random.IntN(space))
			ranges = append(ranges, Range{start, start + Address(random.IntN(12))})
		}
		return Merge(ranges)
	}
	has := func(ranges []Range, a Address) bool {
		_, found := slices.BinarySearchFunc(ranges, a, Range.Compare)
		return found
	}
	for range 2000 {
		ranges, by := some(), some()
		inside, outside := Split(ranges, by)
		for a := range Address(2 * space) {
			if has(inside, a) != (has(ranges, a) && has(by, a)) || has(outside, a) != (has(ranges, a) && !has(by, a)) {
				t.Fatalf("%v split by %v gives %v and %v, which is wrong at %v", ranges, by, inside, outside, a)
			}
		}
	}
}
