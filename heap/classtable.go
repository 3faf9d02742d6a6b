package heap

import (
	"errors"
	"math"

	"github.com/jsa-tools/jsa/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// classTable finds a class from the word in an object's header, and counts its objects. It is
// open-addressed, filled on demand, and belongs to one goroutine.
type classTable struct {
	heap *Heap
	// slots is what the hot loops touch; kinds has the rest, at the same index.
	slots []classSlot
	kinds []*kind
	used  int
	// watch, if set, picks the classes whose objects the hot loops must leave to the slow path.
	watch func(*hotspot.Class) bool
}

type classSlot struct {
	word hotspot.ClassWord
	// An object's size is fixed + length*perElement, rounded down to the alignment.
	// A class that needs the slow path has a fixed part that fits no buffer.
	fixed, perElement uint32
	instances         int64
	bytes             target.Size
}

// kind is a class as a walk needs it.
type kind struct {
	class   *hotspot.Class
	sizing  sizing
	watched bool
}

const (
	// No header holds emptyWord: a narrow class is shorter, and a wide one is aligned.
	emptyWord     hotspot.ClassWord = math.MaxUint64
	slowPath                        = math.MaxUint32
	initialSlots                    = 1 << 11
	fibonacciHash                   = 0x9E3779B97F4A7C15
)

func newClassTable(h *Heap, watch func(*hotspot.Class) bool) *classTable {
	t := &classTable{heap: h, watch: watch}
	t.resize(initialSlots)
	return t
}

// home is where the search for a word starts, before masking.
func home(word hotspot.ClassWord) uint64 { return uint64(word) * fibonacciHash >> 40 }

// position returns the index of word's slot, or of the empty one where it would go.
func (t *classTable) position(word hotspot.ClassWord) int {
	mask := uint64(len(t.slots) - 1)
	i := home(word) & mask
	for t.slots[i].word != word && t.slots[i].word != emptyWord {
		i = (i + 1) & mask
	}
	return int(i)
}

func (t *classTable) resize(n int) {
	slots, kinds := t.slots, t.kinds
	t.slots, t.kinds = make([]classSlot, n), make([]*kind, n)
	for i := range t.slots {
		t.slots[i] = classSlot{word: emptyWord, fixed: slowPath}
	}
	for i, k := range kinds {
		if k != nil {
			at := t.position(slots[i].word)
			t.slots[at], t.kinds[at] = slots[i], k
		}
	}
}

// errNoClass is returned bare, as it is the common answer where addresses are only guesses.
var errNoClass = errors.New("no valid class")

// find returns the index of a class word, which holds until the next call.
func (t *classTable) find(word hotspot.ClassWord) (int, error) {
	if i := t.position(word); t.kinds[i] != nil {
		return i, nil
	}
	format := t.heap.VM.Format
	if word == 0 {
		return 0, errNoClass
	}
	class, err := t.heap.VM.ClassAt(format.Klass(word))
	if isBadData(err) {
		return 0, errNoClass
	}
	if err != nil {
		return 0, err
	}
	k := &kind{class: class, watched: t.watch != nil && t.watch(class)}
	if k.sizing, err = t.heap.sizingOf(class); err != nil {
		return 0, err
	}
	// A sparse table keeps most searches to one probe.
	if t.used++; t.used > len(t.slots)/4 {
		t.resize(2 * len(t.slots))
	}
	i := t.position(word)
	t.slots[i], t.kinds[i] = classSlot{word: word, fixed: slowPath}, k
	if plain := class.IsArray() || k.sizing.perUnit == 0; plain && !k.watched {
		t.slots[i].fixed, t.slots[i].perElement = uint32(k.sizing.fixed+format.Alignment-1), uint32(k.sizing.perUnit)
	}
	return i, nil
}

// isBadData tells bytes that make no sense from a target that is gone or has been released.
func isBadData(err error) bool {
	return errors.Is(err, vmstructs.ErrCorrupt) || errors.Is(err, target.ErrUnreadable)
}
