package gc

import (
	"errors"
	"math"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// classTable finds a class from the word in an object's header, and counts its objects.
// It is filled on demand, and belongs to one goroutine.
type classTable struct {
	source *Source
	place  heap.ClassWordPlace
	kinds  map[heap.ClassWord]*kind
	// watch, if set, picks the classes whose objects the hot loops must leave to the slow path.
	watch func(*heap.Class) bool

	// hot is a direct-mapped cache for the hot loops, and owners says whose each slot is.
	hot    [1 << hotBits]hotSlot
	owners [1 << hotBits]*kind
}

// kind is a class as a walk needs it.
type kind struct {
	// Tally lacks what the class's hot slot has counted.
	heap.Tally
	sizing  heap.Sizing
	watched bool
}

type hotSlot struct {
	// key is the class word, masked but not shifted.
	key uint64
	// An object's size is fixed + length*perElement, rounded down to the alignment.
	fixed, perElement uint32
	instances         int64
	bytes             target.Size
}

const (
	hotBits = 13
	// An unused slot matches a null class, so it gives a size that fits no window.
	unusedSlotSize = math.MaxUint32
	fibonacciHash  = 0x9E3779B97F4A7C15
)

func hotIndex(key uint64) uint64 { return key * fibonacciHash >> (64 - hotBits) }

func newClassTable(src *Source, watch func(*heap.Class) bool) *classTable {
	t := &classTable{source: src, watch: watch, place: src.Format.ClassWordPlace(), kinds: map[heap.ClassWord]*kind{}}
	t.hot[hotIndex(0)].fixed = unusedSlotSize
	return t
}

// errNoClass is returned bare, as it is the common answer where addresses are only guesses.
var errNoClass = errors.New("no valid class")

func (t *classTable) find(word heap.ClassWord) (*kind, error) {
	key := uint64(word) << t.place.Shift
	i := hotIndex(key)
	if t.hot[i].key == key && t.owners[i] != nil {
		return t.owners[i], nil
	}
	k := t.kinds[word]
	if k == nil {
		var err error
		if k, err = t.load(word); err != nil {
			return nil, err
		}
	}
	// Of two classes that share a slot, the one with more objects gets it.
	plain := k.Class.IsArray() || k.sizing.PerUnit == 0
	if owner := t.owners[i]; plain && !k.watched && (owner == nil || owner.Instances+t.hot[i].instances < k.Instances) {
		t.flush(i)
		t.owners[i] = k
		t.hot[i] = hotSlot{key: key, fixed: uint32(k.sizing.Fixed + t.source.Format.Alignment - 1), perElement: uint32(k.sizing.PerUnit)}
	}
	return k, nil
}

func (t *classTable) load(word heap.ClassWord) (*kind, error) {
	class, err := t.source.ClassAt(t.source.Format.Klass(word))
	if heap.IsBadData(err) {
		return nil, errNoClass
	} else if err != nil {
		return nil, err
	}
	k := &kind{Tally: heap.Tally{Class: class}, watched: t.watch != nil && t.watch(class)}
	if k.sizing, err = t.source.Heap.SizingOf(class); err != nil {
		return nil, err
	}
	t.kinds[word] = k
	return k, nil
}

// flush hands a hot slot's counts to its class.
func (t *classTable) flush(i uint64) {
	if owner, slot := t.owners[i], &t.hot[i]; owner != nil {
		owner.Instances += slot.instances
		owner.Bytes += slot.bytes
		slot.instances, slot.bytes = 0, 0
	}
}

// sumTables adds up the counts. Like jcmd it leaves out the archived objects of classes that are not loaded.
func sumTables(tables []*classTable) (tallies []heap.Tally) {
	row := map[*heap.Class]int{}
	for _, t := range tables {
		for i := range uint64(len(t.hot)) {
			t.flush(i)
		}
		for _, k := range t.kinds {
			if i, seen := row[k.Class]; seen {
				tallies[i].Instances += k.Instances
				tallies[i].Bytes += k.Bytes
			} else if k.Instances > 0 && !k.Class.NotLoaded {
				row[k.Class], tallies = len(tallies), append(tallies, k.Tally)
			}
		}
	}
	return tallies
}
