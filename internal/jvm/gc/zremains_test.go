package gc

import (
	"encoding/binary"
	"sync/atomic"
	"testing"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// tableOfMoves has a page in each granule that a move starts from.
func tableOfMoves(moves map[zOffset]zOffset) *forwardingTable {
	const granules, shift = 4, 3
	table := &forwardingTable{known: make([]atomic.Pointer[forwarding], granules), byEntry: map[uint64]*forwarding{}}
	for granule := range uint64(granules) {
		memory, start := &madeHeap{}, zOffset(granule<<granuleShift)
		for from, to := range moves {
			if from.granule() == granule {
				memory.data = binary.LittleEndian.AppendUint64(memory.data, uint64(from-start)>>shift<<32|uint64(to))
			}
		}
		table.byEntry[granule] = &forwarding{
			start: start, shift: shift, slots: slotTable{memory, target.Range{End: target.Address(len(memory.data))}},
			split: func(slot uint64) (uint64, zOffset, bool) { return slot >> 32, zOffset(uint32(slot)), true },
		}
		table.known[granule].Store(table.byEntry[granule])
	}
	return table
}

func TestRemainsInAReusedPageStandForTheMovedObject(t *testing.T) {
	const here, there, third = 1<<granuleShift + 64, 2<<granuleShift + 8, 3 << granuleShift
	type moves = map[zOffset]zOffset
	for name, c := range map[string]struct {
		young, old moves
		alike      bool
		want       zOffset
	}{
		"left behind":                      {moves{here: there}, nil, true, there},
		"left behind by an old object":     {nil, moves{here: there}, true, there},
		"a new object in its place":        {moves{here: there}, nil, false, here},
		"nothing has left":                 {moves{third: there}, nil, true, here},
		"its twin has moved in":            {moves{here: there, third: here}, nil, true, here},
		"a twin of the other generation":   {moves{third: here}, moves{here: there}, true, here},
		"its twin has moved down in place": {moves{here: here - 16, here + 16: here}, nil, true, here},
	} {
		tables := []*forwardingTable{tableOfMoves(c.young), tableOfMoves(c.old)}
		if got := departed(tables, here, func(zOffset) bool { return c.alike }); got != c.want {
			t.Errorf("%s: %#x, want %#x", name, got, c.want)
		}
	}
}

func TestOnlyAClaimedPageHasObjectsAboveItsTop(t *testing.T) {
	table := tableOfMoves(nil)
	table.byEntry[1].pageRetained = true
	table.byEntry[2].pageRetained, table.byEntry[2].pageClaimed = true, true
	z := zHeap{vm: &hotspot.VM{Collector: hotspot.GenerationalZGC}, tables: []*forwardingTable{table}}
	for granule, want := range []bool{false, false, true} {
		if got := z.beingCompacted(&vmstructs.Reader{}, 0, zOffset(granule)<<granuleShift); got != want {
			t.Errorf("page %d: %t", granule, got)
		}
	}
}
