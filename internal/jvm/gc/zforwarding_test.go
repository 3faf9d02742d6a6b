package gc

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/jsa-tools/jsa/target"
)

func TestOnlyAnUntouchedMappingIsAnEmptyTable(t *testing.T) {
	table := target.Range{Start: 0x7fb6f1dac000, End: 0x7fb6f1db4000}
	for name, c := range map[string]struct {
		mapping target.Mapping
		want    bool
	}{
		"untouched":      {target.Mapping{Range: table, Writable: true}, true},
		"cut off":        {target.Mapping{Range: table, Writable: true, Readable: true}, false},
		"only reserved":  {target.Mapping{Range: table}, false},
		"shared":         {target.Mapping{Range: table, Writable: true, Shared: true}, false},
		"of a file":      {target.Mapping{Range: table, Writable: true, Path: "/file"}, false},
		"half the table": {target.Mapping{Range: target.Range{Start: table.Start, End: table.Start + 0x4000}, Writable: true}, false},
	} {
		if got := neverWritten([]target.Mapping{c.mapping}, table); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}

func TestANewCopyInAPageCompactedInPlaceIsNotMovedAgain(t *testing.T) {
	const start, shift, elsewhere = 4 << 20, 3, 8 << 20
	for name, c := range map[string]struct {
		// to is where the objects from 64, 128 and 192 bytes into the page have gone.
		to       []zOffset
		retained bool
		// old lists the offsets in the page, of 0, 64, 128, 192 and 256, that may hold an old copy.
		old []zOffset
	}{
		"being compacted": {[]zOffset{start, start + 64, start + 128}, true, []zOffset{192, 256}},
		"compacted":       {[]zOffset{start, start + 64, start + 128}, false, nil},
		"being emptied":   {[]zOffset{elsewhere, elsewhere + 64}, true, []zOffset{0, 64, 128, 192, 256}},
	} {
		memory := &madeHeap{}
		for i, to := range c.to {
			memory.data = binary.LittleEndian.AppendUint64(memory.data, uint64(64*(i+1)>>shift)<<32|uint64(to))
		}
		f := &forwarding{
			start: start, shift: shift, pageRetained: c.retained, pageLeaving: true,
			slots: slotTable{memory, target.Range{End: target.Address(len(memory.data))}},
			split: func(slot uint64) (uint64, zOffset, bool) { return slot >> 32, zOffset(uint32(slot)), true },
		}
		var old []zOffset
		for at := zOffset(0); at <= 256; at += 64 {
			if f.mayBeOldCopy(start + at) {
				old = append(old, at)
			}
		}
		if !slices.Equal(old, c.old) {
			t.Errorf("%s: old copies may lie at %v, want %v", name, old, c.old)
		}
	}
}
