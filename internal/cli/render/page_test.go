package render

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/target"
)

func isPlain(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) })
}

var hostileText = rapid.Custom(func(t *rapid.T) string {
	part := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\x1b[2J", "\u009b", "\x9b", "\u202e", "\u2066", "\x7f", "\n", "\xe2\x80"}))
	return strings.Join(rapid.SliceOf(part).Draw(t, "parts"), "")
})

func TestSafe(t *testing.T) {
	if got, want := Safe("größe大\x1b\n\xff\u202e"), `größe大\u001b\n\xff\u202e`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	rapid.Check(t, func(t *rapid.T) {
		if got := Safe(hostileText.Draw(t, "text")); !isPlain(got) || Safe(got) != got {
			t.Fatalf("got %q", got)
		}
	})
}

func TestJSONIsSafeAndLosesNothing(t *testing.T) {
	type result struct {
		Text string
		List []int
	}
	rapid.Check(t, func(t *rapid.T) {
		text := hostileText.Draw(t, "text")
		var out strings.Builder
		if err := JSON(&out, result{Text: text}, Source{}, attach.Report{}); err != nil {
			t.Fatal(err)
		}
		var got struct {
			Text           string
			List, Warnings []int
		}
		err := json.Unmarshal([]byte(out.String()), &got)
		if err != nil || got.Text != string([]rune(text)) || got.List == nil || got.Warnings == nil || !isPlain(strings.ReplaceAll(out.String(), "\n", "")) {
			t.Fatalf("%v in %q", err, out.String())
		}
	})
}

func TestTableAlignsByWidthOnATerminal(t *testing.T) {
	var out strings.Builder
	p := NewPage(&out)
	p.Table([]Align{Left, Right}, [][]string{{"長さ", "1"}, {"e\u0301", "22"}, {"\t", "3"}})
	if err, want := p.Flush(), "長さ   1\ne\u0301     22\n\\t     3\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v, want %q", out.String(), err, want)
	}
}

func TestNumbers(t *testing.T) {
	for n, want := range map[int]string{0: "0", 999: "999", 1000: "1,000", -123456: "-123,456", 1234567: "1,234,567"} {
		if got := Thousands(n); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for size, want := range map[target.Size]string{0: "0 B", 1023: "1023 B", 1536: "1.5 KB", 1<<20 - 1: "1 MB", 1<<64 - 1: "16 EB"} {
		if got := Bytes(size); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
