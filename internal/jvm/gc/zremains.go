package gc

import (
	"bytes"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// pastRemains returns where an object went, if what lies at an address is only the bytes that it left, and else the address.
// ZGC hands an emptied page out again without clearing it, so old copies last in what no allocation has yet written over.
// A new object that equals the moved one to the last bit cannot be told from those.
func (z *zHeap) pastRemains(h *heap.Heap, a target.Address) target.Address {
	return z.at(departed(z.tables, zOffset(a.Sub(z.view.Start)), func(to zOffset) bool {
		moved := h.At(z.at(to))
		return moved.Size <= largestRemains && z.alike(a, moved)
	}))
}

// largestRemains is the limit of a TLAB. All else that is below a page's top has been written over.
const largestRemains target.Size = 256 << 10

// departed returns where an object went from an offset to which none has been moved, if the two places are alike. Otherwise it returns the offset.
func departed(tables []*forwardingTable, from zOffset, alike func(to zOffset) bool) zOffset {
	for _, table := range tables {
		if to, err := table.forward(from); err == nil && to != from && alike(to) &&
			!slices.ContainsFunc(tables, func(t *forwardingTable) bool { return t.leadsTo(from) }) {
			return to
		}
	}
	return from
}

// alike compares the bytes at an address with an object, apart from its lock and hash.
func (z *zHeap) alike(a target.Address, o heap.Object) bool {
	r := z.vm.Reader()
	body := func(at target.Address) []byte { return r.Bytes(at.Add(wordSize), o.Size-wordSize) }
	return o.Err() == nil && o.Size >= wordSize && z.sameClass(a, o.Address) && bytes.Equal(body(a), body(o.Address)) && r.Err() == nil
}

// leadsTo reports whether any loaded forwarding has moved an object to an offset. It reads all of their slots.
func (t *forwardingTable) leadsTo(o zOffset) (found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	buffer := make([]byte, 32<<10)
	for _, f := range t.byEntry {
		if err := f.eachMove(buffer, func(m move) { found = found || m.to() == o }); found || err != nil {
			return true
		}
	}
	return false
}
