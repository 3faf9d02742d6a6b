package hotspot

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

func encodeVarints(excluded uint32, numbers ...uint32) (p []byte) {
	final := 192 - excluded
	for _, n := range numbers {
		for i := 0; n >= final && i < 4; i++ {
			n -= final
			p, n = append(p, byte(192+n%64)), n/64
		}
		p = append(p, byte(n+excluded))
	}
	return p
}

func TestVarintsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbers, excluded := rapid.SliceOf(rapid.Uint32()).Draw(t, "numbers"), rapid.Uint32Max(1).Draw(t, "excluded")
		v := varints{data: encodeVarints(excluded, numbers...), excluded: excluded}
		for _, want := range numbers {
			if got := v.next(); got != want || v.overrun {
				t.Fatalf("got %d, want %d", got, want)
			}
		}
		if v.next() != 0 || !v.overrun {
			t.Fatal("a read past the end went unnoticed")
		}
	})
}

var someFieldFlags = fieldFlags{nullFree: 1, flat: 2, nullMarker: 4, initialized: 8, injected: 16, generic: 32, stable: 64, contended: 128}

func TestFieldStreamRoundTripsAndNoticesACut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.Uint32Range(1, 20).Draw(t, "count")
		numbers := []uint32{count, 0}
		var want []fieldRecord
		for i := range count {
			offset, flags := rapid.Uint32().Draw(t, "offset"), rapid.Uint32Max(someFieldFlags.known()).Draw(t, "flags")
			numbers = append(numbers, i, 300*i, offset, uint32(heap.AccessStatic), flags)
			for _, optional := range []uint32{someFieldFlags.initialized, someFieldFlags.generic, someFieldFlags.contended} {
				if flags&optional != 0 {
					numbers = append(numbers, 1000)
				}
			}
			record := fieldRecord{name: int(i), signature: int(300 * i), offset: target.Size(offset), access: heap.AccessStatic, injected: flags&someFieldFlags.injected != 0}
			if flags&someFieldFlags.flat != 0 {
				numbers, record.flat, record.layout = append(numbers, uint32(nullableLayout)), true, nullableLayout
			}
			if flags&someFieldFlags.nullMarker != 0 {
				numbers, record.nullMarker = append(numbers, 500), 500
			}
			want = append(want, record)
		}
		data := encodeVarints(1, numbers...)
		if got, err := decodeFieldStream(varints{data: data, excluded: 1}, someFieldFlags); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v, want %v", got, err, want)
		}
		cut := data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")]
		if _, err := decodeFieldStream(varints{data: cut, excluded: 1}, someFieldFlags); !errors.Is(err, target.ErrCorrupt) {
			t.Fatalf("a cut stream gives %v", err)
		}
	})
}

func TestFieldStreamRefusesUnknownFlags(t *testing.T) {
	_, err := decodeFieldStream(varints{data: encodeVarints(1, 1, 0, 1, 2, 12, 0, someFieldFlags.known()+1), excluded: 1}, someFieldFlags)
	if !errors.Is(err, target.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}
