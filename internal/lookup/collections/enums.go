package collections

import (
	"math/bits"

	"github.com/jsa-tools/jsa/heap"
)

func (w *walk) enumMap(o object) {
	keys, null := w.ref(o, "keyUniverse"), w.address(o, "NULL")
	w.expect(w.number(o, "size"), func() {
		for i, value := range w.slots(w.storage(o, "vals"), false) {
			w.entry(w.slot(keys, i), unmask(value, null))
		}
	})
}

// An EnumSet has a bit for each constant, in one long or an array of them.
func (w *walk) enumSet(o object) {
	const wordBits, maxConstants = 64, 1 << 16
	universe, words := w.ref(o, "universe"), []heap.Value{w.field(o, "elements")}
	if array := w.at(words[0].Address()); !array.IsNull() {
		var err error
		words, err = array.Elements(0, maxConstants/wordBits)
		w.fail(err)
	}
	w.count(func() {
		for i, word := range words {
			for set := uint64(word.Int()); set != 0 && !w.done() && w.spend(1); set &= set - 1 {
				w.element(w.slot(universe, i*wordBits+bits.TrailingZeros64(set)))
			}
		}
	})
}
