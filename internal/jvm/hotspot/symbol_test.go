package hotspot

import (
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// encodeModifiedUTF8 follows section 4.4.7 of the JVM specification.
func encodeModifiedUTF8(text string) (p []byte) {
	for _, u := range utf16.Encode([]rune(text)) {
		switch {
		case u != 0 && u < 0x80:
			p = append(p, byte(u))
		case u < 0x800:
			p = append(p, 0xC0|byte(u>>6), 0x80|byte(u&0x3F))
		default:
			p = append(p, 0xE0|byte(u>>12), 0x80|byte(u>>6&0x3F), 0x80|byte(u&0x3F))
		}
	}
	return p
}

func TestModifiedUTF8RoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + rapid.SampledFrom([]string{"", "\x00", "𝒳"}).Draw(t, "special")
		if got := SymbolText(encodeModifiedUTF8(text)); got != text {
			t.Fatalf("%q comes back as %q", text, got)
		}
	})
}

func TestAnyBytesDecodeToValidText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if got := SymbolText(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")); !utf8.ValidString(got) {
			t.Fatalf("got %q", got)
		}
	})
}

// countedMemory starts at the address 0.
type countedMemory struct {
	data []byte
	read int
}

func (m *countedMemory) Read(p []byte, a target.Address) error {
	m.read += copy(p, m.data[a:])
	return nil
}

func TestALongSymbolIsCopiedOnce(t *testing.T) {
	const at = 1 << 16
	want := strings.Repeat("x", 0xffff)
	memory := &countedMemory{data: append(make([]byte, at), "\xff\xff"+want...)}
	entries, long := symbolEntries{Body: vmstructs.Field{Offset: 2}}, &longSymbols{texts: map[target.Address]string{}}
	for range 10 {
		if got := entries.text(vmstructs.NewReader(memory, 8), long, at); got != want {
			t.Fatalf("a symbol of %d bytes", len(got))
		}
	}
	if memory.read > 2*len(want) {
		t.Errorf("%d bytes were read", memory.read)
	}
}
