package expr

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/target"
)

func TestParseAcceptsWhatPeopleType(t *testing.T) {
	for text, want := range map[string]string{
		"0X00000007FF8A1230":       "0x7ff8a1230",
		"4096.next":                "0x1000.next",
		" a.B . c [ 010 ] [0x10] ": "a.B.c[10][16]",
		"java/util/Map$Entry.é":    "java/util/Map$Entry.é",
		"@0x10.a":                  "0x10.a",
		"<0x0000000000000010> (a java.lang.Object)": "0x10",
		"a.B$C @0x10[1]":  "0x10[1]",
		"byte[3][] @0x10": "0x10",
		"my app@0x10":     "0x10",
		`thread "a" in B.c() → D.e  int[], 3 elements at 0x10`: "0x10",
		"static field A.b":                    "A.b",
		"( app@0x10 )A.b":                     "(app@0x10) A.b",
		"(a b@0x10) A.b":                      "(a b@0x10) A.b",
		"thread main.name":                    `thread "main".name`,
		`thread'a "b"' @0x10 .name`:           `thread "a \"b\""@0x10.name`,
		`thread "DOMAIN\user"`:                `thread "DOMAIN\\user"`,
		"thread.Pool.ALL":                     "thread.Pool.ALL",
		`A.b[ "@0x10]\ud83d\ude00\x1b" ][-1]`: `A.b["@0x10]😀\u001b"][-1]`,
		"A.b[(java.lang.Long) 7][(Character) 'c'][Key @0x10]": "A.b[(Long)7]['c'][@0x10]",
		"A$$Lambda/0x01.arg$1":                                "A$$Lambda/0x01.arg$1",
	} {
		if e, err := Parse(text); err != nil || e.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, e, err, want)
		}
	}
}

func TestParseNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "must begin",
		"[0]":                       "must begin",
		"7ff8a1230":                 "no address",
		"0x10000000000000000":       "no address",
		"A..b":                      "follow each dot",
		"A.b[1":                     "not closed",
		"A.b[*]":                    "needs an index or a key",
		`A.b["a]`:                   "quote is not closed",
		`A.b["a"b"]`:                "a ] must follow",
		"A.b[(Key) 1]":              "not Key",
		"A@1b6d3586":                "hash code",
		`thread "a" in B.c() → D.e`: "give the address",
		"JNI global → A.b":          "give the address",
		"A.b … .next":               "give the address",
		"A.b.<class>.c":             "give the address",
		"A.b.size()":                "cannot be called",
		"A.b[0]c":                   `before "c"`,
	} {
		if _, err := Parse(text); !errors.Is(err, ErrSyntax) || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q): %v; want %q", text, err, want)
		}
	}
}

func TestParseUndoesString(t *testing.T) {
	name := rapid.StringMatching(`[a-zA-Z_$é世][a-z0-9_$/é-]{0,6}`)
	rapid.Check(t, func(t *rapid.T) {
		want := Expr{Steps: []Step{{Field: name.Draw(t, "first")}}}
		if want.HasAddress = rapid.Bool().Draw(t, "has address"); want.HasAddress {
			want.Address = target.Address(rapid.Uint64().Draw(t, "address"))
		}
		if want.HasThread = rapid.Bool().Draw(t, "has thread"); want.HasThread {
			want.Thread = rapid.String().Draw(t, "thread")
		}
		for _, isField := range rapid.SliceOf(rapid.Bool()).Draw(t, "steps") {
			step := Step{Index: rapid.IntRange(0, math.MaxInt32).Draw(t, "index")}
			if isField {
				step = Step{Field: name.Draw(t, "field")}
			} else if rapid.Bool().Draw(t, "is key") {
				step = Step{Key: collections.Key{Type: collections.StringKey, Text: rapid.String().Draw(t, "key")}}
			}
			want.Steps = append(want.Steps, step)
		}
		if got, err := Parse(want.String()); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("Parse(%q) = %#v, %v", want, got, err)
		}
	})
}

func TestAnyTextIsRefusedOrKeepsItsMeaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, err := Parse(rapid.StringMatching(`(a|0x1|7|\.b|\[2\]|[.\[\]( ]){0,6}`).Draw(t, "text"))
		if errors.Is(err, ErrSyntax) {
			return
		}
		if second, err := Parse(first.String()); err != nil || !reflect.DeepEqual(first, second) {
			t.Fatalf("%#v came back as %#v, %v", first, second, err)
		}
	})
}
