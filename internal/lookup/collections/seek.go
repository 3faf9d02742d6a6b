package collections

import (
	"math"

	"github.com/jsa-tools/jsa/target"
)

// seeker reads only those entries of a map among which a key must be. It reports whether it can tell which they are.
type seeker func(w *walk, o object, k Key) bool

var seekers = map[string]seeker{
	util + "HashMap":                     (*walk).seekHashed,
	util + "LinkedHashMap":               (*walk).seekHashed,
	util + "Hashtable":                   (*walk).seekHashtable,
	util + "Properties":                  (*walk).seekHashtable,
	util + "TreeMap":                     (*walk).seekTree,
	concurrent + "ConcurrentHashMap":     (*walk).seekConcurrent,
	concurrent + "ConcurrentSkipListMap": (*walk).seekSkipList,
}

// bucket returns the first node in the slot that place picks, by a key's hash and the table's length.
func (w *walk) bucket(o object, k Key, place func(hash, n uint32) uint32) (first object, i int, known bool) {
	// Earlier releases mix the hash in other ways.
	const sinceFolded = 8
	table := w.storage(o, w.array)
	hash, known := k.hash()
	if !known || table.Length == 0 || w.heap.Release < sinceFolded {
		return object{}, 0, false
	}
	i = int(place(hash, uint32(table.Length)))
	return w.at(w.slot(table, i)), i, true
}

func folded(hash, n uint32) uint32 { return (hash ^ hash>>16) & (n - 1) }

func (w *walk) seekHashed(o object, k Key) bool {
	first, _, known := w.bucket(o, k, folded)
	w.entries(first, "next", "value")
	return known
}

func (w *walk) seekHashtable(o object, k Key) bool {
	first, _, known := w.bucket(o, k, func(hash, n uint32) uint32 { return hash & math.MaxInt32 % n })
	w.entries(first, "next", "value")
	return known
}

func (w *walk) seekConcurrent(o object, k Key) bool {
	first, i, known := w.bucket(o, k, folded)
	w.concurrentBin(first, i, w.Capacity)
	return known
}

// place compares k with a key in a map of natural order. All keys of that are of one type, so another ends the search as an equal one does.
func (w *walk) place(k Key, key target.Address) int {
	other, err := keyOf(w.at(key), len(k.Text)+1)
	if w.fail(err); other.Type != k.Type {
		return 0
	}
	return k.compare(other)
}

func (w *walk) inNaturalOrder(o object, k Key) bool {
	return k.hasOrder() && o.Has("comparator") && w.address(o, "comparator") == 0
}

func (w *walk) seekTree(o object, k Key) bool {
	if !w.inNaturalOrder(o, k) {
		return false
	}
	for node := w.ref(o, "root"); w.enter(node); {
		switch side := w.place(k, w.address(node, "key")); {
		case side < 0:
			node = w.ref(node, "left")
		case side > 0:
			node = w.ref(node, "right")
		default:
			w.entry(w.address(node, "key"), w.address(node, "value"))
			return true
		}
	}
	return true
}

func (w *walk) seekSkipList(o object, k Key) bool {
	if !w.inNaturalOrder(o, k) {
		return false
	}
	var before object
	for index := w.ref(o, "head"); w.enter(index); {
		before = w.ref(index, "node")
		if right := w.ref(index, "right"); !right.IsNull() && w.place(k, w.address(w.ref(right, "node"), "key")) > 0 {
			index = right
		} else {
			index = w.ref(index, "down")
		}
	}
	for e := range w.skipListEntries(before) {
		if w.place(k, e.Key) <= 0 {
			w.entry(e.Key, e.Value)
			break
		}
	}
	return true
}
