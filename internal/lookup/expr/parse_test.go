package expr

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jsa-tools/jsa/target"
)

func TestParseAcceptsWhatPeopleType(t *testing.T) {
	for text, want := range map[string]string{
		"0X00000007FF8A1230":       "0x7ff8a1230",
		"4096.next":                "0x1000.next",
		" a.B . c [ 010 ] [0x10] ": "a.B.c[10][16]",
		"java/util/Map$Entry.é":    "java/util/Map$Entry.é",
		"A$$Lambda/0x01.arg$1":     "A$$Lambda/0x01.arg$1",
	} {
		if e, err := Parse(text); err != nil || e.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, e, err, want)
		}
	}
}

func TestParseNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                    "must begin",
		"[0]":                 "must begin",
		"7ff8a1230":           "no address",
		"0x10000000000000000": "no address",
		"A..b":                "follow each dot",
		"A.b[1":               "not closed",
		"A.b[-1]":             `not "-1"`,
		"A.b[2147483648]":     "an index is",
		"A.b.size()":          "cannot be called",
		"A.b[0]c":             `before "c"`,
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
		for _, isField := range rapid.SliceOf(rapid.Bool()).Draw(t, "steps") {
			step := Step{Index: rapid.IntRange(0, math.MaxInt32).Draw(t, "index")}
			if isField {
				step = Step{Field: name.Draw(t, "field")}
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
