package stack

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
)

// Recorded is Read for the heap of a heap dump. A thread that cannot be read says so itself.
func Recorded(h *heap.Heap) (Dump, error) {
	return Query{}.readRecorded(&attach.HeapView{Heap: h, Caveats: &heap.Caveats{}}, nil)
}

// Anonymize leaves each thread only its number. Call it before Relate.
func (d *Dump) Anonymize() {
	for _, t := range d.withMounted() {
		if t.Name = ""; t.Mounted != nil {
			t.Mounted.Carrier = t.Label()
		}
	}
}
