package hotspot

import (
	"testing"
	"unicode/utf8"

	"github.com/jsa-tools/jsa/heap"
)

func FuzzFieldStream(f *testing.F) {
	f.Add([]byte{2, 1, 5, 6, 13, 2, 1}, true)
	f.Add([]byte{1, 0, 4, 5, 12, 1, byte(someFieldFlags.generic), 9}, false)
	f.Add([]byte{255, 255, 255, 255, 255, 255, 255, 255, 255, 255}, true)
	f.Fuzz(func(t *testing.T, data []byte, skipsZero bool) {
		stream := varints{data: data}
		if skipsZero {
			stream.excluded = 1
		}
		const leastPerField = 5
		if records, _ := decodeFieldStream(stream, someFieldFlags); leastPerField*len(records) > len(data) {
			t.Errorf("%d fields in %d bytes", len(records), len(data))
		}
	})
}

func FuzzFieldArray(f *testing.F) {
	f.Add([]byte{0, 8, 1, 0, 2, 0, 0, 0, 49, 0, 0, 0, 3, 0}, 1, uint(2))
	f.Add([]byte{0, 8, 1}, -1, uint(99))
	f.Fuzz(func(t *testing.T, data []byte, javaCount int, tagBits uint) {
		const rowSize = 12
		if records := decodeFieldArray(data, javaCount, tagBits); rowSize*len(records) > len(data) {
			t.Errorf("%d fields in %d bytes", len(records), len(data))
		}
	})
}

func FuzzSymbol(f *testing.F) {
	for _, seed := range []string{"java/lang/Object", "\xc0\x80", "\xed\xa0\xbd\xed\xb8\x80", "\xed\xa0", "[[Lx;", "[", "[L", "A+0x1", ""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text := SymbolText(data)
		heap.Descriptor(text).Basic()
		if name := heap.Descriptor(text).SourceName(); !utf8.ValidString(text) || !utf8.ValidString(JavaName(text)) {
			t.Errorf("%q gives %q and %q", data, text, name)
		}
	})
}

func FuzzBytecode(f *testing.F) {
	f.Add([]byte{opGoto, 0, 0}, uint8(1))
	f.Add([]byte{opAStore, 200, opIfNull, 255, 254, opReturn}, uint8(70))
	f.Add([]byte{opLookupSwitch, 0, 0, 0, 0, 0, 0, 0, 127, 255, 255, 255}, uint8(0))
	f.Add([]byte{opLookupSwitch - 1, 0, 0, 0, 0, 0, 0, 0, 128, 0, 0, 0, 127, 255, 255, 255}, uint8(0))
	f.Fuzz(func(t *testing.T, code []byte, parameters uint8) {
		if sets := referenceLocals(code, exceptionFlow{[]handlerRow{{End: uint16(len(code)), Handler: uint16(parameters)}}, true}, int(parameters)); sets != nil && len(sets) != len(code) {
			t.Errorf("%d sets for %d bytes", len(sets), len(code))
		}
	})
}
