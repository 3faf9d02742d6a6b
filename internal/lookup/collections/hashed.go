package collections

import "github.com/jsa-tools/jsa/target"

func (w *walk) entries(first object, link, value string) {
	for node := range w.chain(first, link) {
		w.entry(w.address(node, "key"), w.address(node, value))
	}
}

// The nodes of a bin that has become a tree keep their next links, so it needs no care.
func (w *walk) buckets(o object, backward bool) {
	w.expect(w.number(o, w.size), func() {
		for _, first := range w.slots(w.storage(o, w.array), backward) {
			w.entries(w.at(first), "next", "value")
		}
	})
}

func (w *walk) hashMap(o object)   { w.buckets(o, false) }
func (w *walk) hashtable(o object) { w.buckets(o, true) }

func (w *walk) linkedHashMap(o object) {
	w.storage(o, w.array)
	w.expect(w.number(o, w.size), func() { w.entries(w.ref(o, "head"), "after", "value") })
}

// unmask undoes the stand-in that some maps store for null.
func unmask(a, null target.Address) target.Address {
	if a == null {
		return 0
	}
	return a
}

// The size field of a WeakHashMap still counts the entries whose keys were collected.
func (w *walk) weakHashMap(o object) {
	table, null := w.storage(o, w.array), w.address(o, "NULL_KEY")
	recorded, stale := w.number(o, w.size), 0
	w.count(func() {
		for _, first := range w.slots(table, true) {
			for node := range w.chain(w.at(first), "next") {
				if key := w.address(node, "referent"); key != 0 {
					w.entry(unmask(key, null), w.address(node, "value"))
				} else {
					stale++
				}
			}
		}
	})
	if !w.AtLeast && w.found+stale != recorded {
		w.doubt("it records %d entries but holds %d", recorded, w.found+stale)
	}
}

// pairs reads a table in which keys and values take turns.
func (w *walk) pairs(o object, null target.Address) {
	table := w.storage(o, w.array)
	w.Capacity /= 2
	w.expect(w.number(o, w.size), func() {
		for i, key := range w.slots(table, false) {
			if i%2 == 0 {
				w.entry(unmask(key, null), w.slot(table, i+1))
			}
		}
	})
}

func (w *walk) identityHashMap(o object) { w.pairs(o, w.address(o, "NULL_KEY")) }
func (w *walk) probedMap(o object)       { w.pairs(o, 0) }

func (w *walk) probedSet(o object) {
	w.expect(w.number(o, "size"), func() {
		for _, element := range w.slots(w.storage(o, "elements"), false) {
			w.element(element)
		}
	})
}

func (w *walk) concurrentHashMap(o object) {
	table := w.storage(o, w.array)
	w.expect(w.stripedSum(o, w.base, w.cells), func() {
		for i, first := range w.slots(table, false) {
			w.concurrentBin(w.at(first), i, table.Length)
		}
	})
}

// concurrentBin reads bin i of a table of n. A negative hash marks a node that is no entry.
func (w *walk) concurrentBin(first object, i, n int) {
	const forwarding, tree, reserved = -1, -2, -3
	if first.IsNull() {
		return
	}
	switch w.number(first, "hash") {
	case forwarding:
		// A resize has split the bin over a table twice as long. That growth bounds the recursion.
		next := w.ref(first, "nextTable")
		if next.Length != 2*n {
			w.doubt("a table of %d bins forwards to one of %d", n, next.Length)
		} else if !w.done() && w.spend(slotsPerNode) {
			w.concurrentBin(w.at(w.slot(next, i)), i, next.Length)
			w.concurrentBin(w.at(w.slot(next, i+n)), i+n, next.Length)
		}
	case tree:
		w.entries(w.ref(first, "first"), "next", "val")
	case reserved:
	default:
		w.entries(first, "next", "val")
	}
}

// stripedSum adds up a counter that contending threads have spread over cells.
func (w *walk) stripedSum(o object, base, cells string) int {
	sum, array := w.number(o, base), w.ref(o, cells)
	for i := range min(array.Length, maxCells) {
		if cell := w.at(w.slot(array, i)); !cell.IsNull() {
			sum += w.number(cell, "value")
		}
	}
	return sum
}
