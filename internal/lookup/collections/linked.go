package collections

import "iter"

func (w *walk) linkedItems(o object) { w.items(w.ref(o, "first"), w.number(o, w.size)) }

func (w *walk) items(first object, length int) {
	w.expect(length, func() {
		for node := range w.chain(first, "next") {
			w.element(w.address(node, "item"))
		}
	})
}

// The head of a LinkedBlockingQueue holds no item.
func (w *walk) linkedBlockingQueue(o object) {
	w.items(w.ref(w.ref(o, "head"), "next"), w.number(w.ref(o, "count"), "value"))
}

// lockFreeQueue reads the queues that record no size and leave spent nodes linked.
func (w *walk) lockFreeQueue(o object) {
	w.count(func() {
		first := w.ref(o, "head")
		// The head of a deque may lag behind its first node.
		if first.Has("prev") {
			for node := range w.chain(first, "prev") {
				first = node
			}
			clear(w.visited)
		}
		// A transfer queue also has a node for each waiting consumer.
		mixed := first.Has("isData")
		for node := range w.chain(first, "next") {
			item := w.address(node, "item")
			if item != 0 && item != node.Address && (!mixed || w.number(node, "isData") != 0) {
				w.element(item)
			}
		}
	})
}

func (w *walk) treeMap(o object) {
	w.expect(w.number(o, w.size), func() {
		var pending []object
		for node := w.ref(o, "root"); ; {
			for left := range w.chain(node, "left") {
				pending = append(pending, left)
			}
			if len(pending) == 0 || w.done() {
				return
			}
			node, pending = pending[len(pending)-1], pending[:len(pending)-1]
			w.entry(w.address(node, "key"), w.address(node, "value"))
			node = w.ref(node, "right")
		}
	})
}

func (w *walk) skipListMap(o object) {
	traverse := func() {
		index := w.ref(o, "head")
		if index.IsNull() {
			return
		}
		for entry := range w.skipListEntries(w.ref(index, "node")) {
			w.entry(entry.Key, entry.Value)
		}
	}
	if !o.Has("adder") {
		w.count(traverse)
	} else if adder := w.ref(o, "adder"); adder.IsNull() {
		w.expect(0, traverse)
	} else {
		w.expect(w.stripedSum(adder, "base", "cells"), traverse)
	}
}

func (w *walk) skipListEntries(first object) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		valueField := "val"
		if !first.Has(valueField) {
			valueField = "value"
		}
		// The header and the markers have no key, and a deleted node has no value.
		for node := range w.chain(first, "next") {
			if e := (Entry{w.address(node, "key"), w.address(node, valueField)}); e.Key != 0 && e.Value != 0 && !yield(e) {
				return
			}
		}
	}
}
