package hotspot

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jsa-tools/jsa/internal/target"
	"github.com/jsa-tools/jsa/internal/vmstructs"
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

func TestFieldStreamRoundTripsAndNoticesACut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.Uint32Range(1, 20).Draw(t, "count")
		numbers := []uint32{count, 0}
		var want []fieldRecord
		for i := range count {
			offset, flags := rapid.Uint32().Draw(t, "offset"), rapid.Uint32Max(knownFieldFlags).Draw(t, "flags")
			numbers = append(numbers, i, 300*i, offset, uint32(AccessStatic), flags)
			for _, optional := range []uint32{fieldInitialized, fieldGeneric, fieldContended} {
				if flags&optional != 0 {
					numbers = append(numbers, 1000)
				}
			}
			want = append(want, fieldRecord{int(i), int(300 * i), target.Size(offset), AccessStatic, flags&fieldInjected != 0})
		}
		data := encodeVarints(1, numbers...)
		if got, err := decodeFieldStream(varints{data: data, excluded: 1}); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v, want %v", got, err, want)
		}
		cut := data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")]
		if _, err := decodeFieldStream(varints{data: cut, excluded: 1}); !errors.Is(err, vmstructs.ErrCorrupt) {
			t.Fatalf("a cut stream gives %v", err)
		}
	})
}

func TestFieldStreamRefusesUnknownFlags(t *testing.T) {
	_, err := decodeFieldStream(varints{data: encodeVarints(1, 1, 0, 1, 2, 12, 0, knownFieldFlags+1), excluded: 1})
	if !errors.Is(err, vmstructs.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}
