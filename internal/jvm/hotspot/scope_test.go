package hotspot

import (
	"slices"
	"testing"
)

func TestMonitorOfAnObjectThatWasNeverAllocated(t *testing.T) {
	const lock, onStack, byID, boxInFull = 1, 0, 6, 7
	var location locationEntries
	location.TypeMask.Value, location.Narrow.Value, location.InRegister.Value, location.OffsetShift.Value = 0xF, 9, 0x10, 5
	then := []byte{lock, onStack, 2 << 5, 0}
	for _, c := range []struct {
		first []byte
		want  []monitorPlace
	}{
		{[]byte{lock, byID, 9, 1}, []monitorPlace{{lost: true, eliminated: true}, {offset: 8}}},
		// What follows the id is the box's class and fields, and no flag.
		{[]byte{lock, boxInFull, 9, 0}, []monitorPlace{{lost: true, eliminated: true}}},
	} {
		stream := (&VM{}).varints(slices.Concat([]byte{2}, c.first, then))
		if got := decodeMonitors(stream, 0, &location, 10); !slices.Equal(got, c.want) {
			t.Errorf("% x: got %+v, want %+v", c.first, got, c.want)
		}
	}
}
