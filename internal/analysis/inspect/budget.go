package inspect

import (
	"fmt"
	"math"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/procfs"
)

const (
	// all is more elements or characters than Java can have.
	all = math.MaxInt32
	// maxString is the characters that fit the most that is read from a target at once.
	maxString = 32 << 20
)

// budget bounds a whole tree.
type budget struct {
	values, text int
	// scalarsPerValue is how many elements of a primitive array count as one value.
	scalarsPerValue int
	// forPause is set where the bound is there for a stopped JVM, and not for memory.
	forPause bool
}

var pauseBudget = budget{values: 100_000, text: 1 << 21, scalarsPerValue: 1, forPause: true}

// budgetFor bounds a file or a capture only by the memory that is free.
func budgetFor(h *heap.Heap) budget {
	if !h.IsCopy() {
		return pauseBudget
	}
	// These include the copies that are made on the way out, and garbage.
	const bytesPerValue, bytesPerScalar, bytesPerCharacter = 1000, 100, 50
	// Without that figure the usual bounds hold.
	free, _ := procfs.FreeMemory()
	return budget{
		values:          max(int(free/2/bytesPerValue), pauseBudget.values),
		text:            max(int(free/4/bytesPerCharacter), pauseBudget.text),
		scalarsPerValue: bytesPerValue / bytesPerScalar,
	}
}

// links is how many nodes of collections may be followed.
func (b budget) links() int { return 3 * b.values }

func (b budget) explanation() string {
	if b.forPause {
		return fmt.Sprintf("the value was cut to keep the pause short (at about %d values or %d characters): %v, or inspect a snapshot, which gives all",
			b.values, b.text, remedy.ShowLess)
	}
	return fmt.Sprintf("the value was cut to fit in memory (at about %d values, %d characters, or %d in one string): %v, or inspect a part of it",
		b.values, b.text, maxString, remedy.ShowLess)
}
