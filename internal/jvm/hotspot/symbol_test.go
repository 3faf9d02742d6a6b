package hotspot

import (
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"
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
		if got := decodeModifiedUTF8(encodeModifiedUTF8(text)); got != text {
			t.Fatalf("%q comes back as %q", text, got)
		}
	})
}

func TestAnyBytesDecodeToValidText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if got := decodeModifiedUTF8(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")); !utf8.ValidString(got) {
			t.Fatalf("got %q", got)
		}
	})
}
