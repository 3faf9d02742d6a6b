package layout

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

func TestGaps(t *testing.T) {
	const padding = 128
	at := func(offset, size target.Size) Field { return Field{Offset: offset, Size: size} }
	for name, c := range map[string]struct {
		class              Class
		gaps               []Gap
		internal, external target.Size
	}{
		"packed":    {class: Class{InstanceSize: 16, Fields: []Field{at(12, 4)}}},
		"aligned":   {Class{InstanceSize: 32, Fields: []Field{at(16, 8), at(24, 1)}}, []Gap{{12, 4, FieldAlignment}, {25, 7, ObjectAlignment}}, 4, 7},
		"contended": {Class{InstanceSize: 272, Fields: []Field{at(140, 4)}}, []Gap{{12, 128, Contended}, {144, 128, Contended}}, 128, 128},
		"static":    {Class{InstanceSize: 16, Static: true, Fields: []Field{at(112, 4), at(120, 8)}}, []Gap{{116, 4, FieldAlignment}}, 4, 0},
		"array":     {Class{InstanceSize: 24, Array: &Array{Base: 24}}, []Gap{{16, 8, FieldAlignment}}, 8, 0},
	} {
		got := c.class
		got.HeaderSize = 12
		got.findGaps(heap.Format{Alignment: 8}, padding)
		if !slices.Equal(got.Gaps, c.gaps) || got.InternalLoss != c.internal || got.ExternalLoss != c.external {
			t.Errorf("%s: got %v, losing %d and %d; want %v, %d and %d", name, got.Gaps, got.InternalLoss, got.ExternalLoss, c.gaps, c.internal, c.external)
		}
	}
}

func TestConversions(t *testing.T) {
	e := heap.Encoding{Enabled: true, Base: 0x1000, Shift: 3, Bits: 32}
	want := Conversion{Narrow: 2, Address: 0x1010}
	if got, err := Decode(e, 2); got != want || err != nil {
		t.Errorf("decoded %v, %v", got, err)
	}
	if got, err := Encode(e, 0x1010); got != want || err != nil {
		t.Errorf("encoded %v, %v", got, err)
	}
	_, tooWide := Decode(e, 1<<32)
	_, uncompressed := Decode(heap.Encoding{}, 2)
	_, unaligned := Encode(e, 0x1011)
	for _, err := range []error{tooWide, uncompressed, unaligned} {
		if !errors.Is(err, ErrNoConversion) {
			t.Errorf("got %v", err)
		}
	}
}

func TestALargeHeapIsToldTheLeastAlignmentThatFits(t *testing.T) {
	for heap, want := range map[target.Size]string{40: "InBytes=16,", 64: "InBytes=32,", 2000: "lower -Xmx to 31g"} {
		got := heapTooLarge(Encoding{Alignment: 8, MaxHeap: heap * gigabyte, CompressionLimit: 32 * gigabyte})
		if !strings.Contains(got, want) || strings.Contains(got, "InBytes") != strings.Contains(want, "InBytes") {
			t.Errorf("%d GB: got %q, want %q", heap, got, want)
		}
	}
}
