package e2e

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type legible struct {
	Type             string
	Text             *string
	Holds            *legible
	Fields, Elements []legible
}

func (v legible) String() string {
	if v.Holds != nil {
		return v.Holds.String()
	} else if v.Text == nil {
		return "no value"
	}
	return *v.Text
}

func legibleIn(t *testing.T, target, expr string) legible {
	t.Helper()
	return jvmtest.JSON[struct{ Result legible }](t, "inspect", expr, target).Result
}

func TestValuesReadAsJavaWritesThem(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Matrix.With(jvmtest.Smoke), func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Legible"})
		for _, target := range []string{vm.Target(), jcmdDump(t, vm, "legible.hprof")} {
			cases := legibleIn(t, target, "Legible.CASES").Elements
			if want := vm.Truth.Int(t, "cases"); int64(len(cases)) != want {
				t.Fatalf("%s: %d cases, want %d", target, len(cases), want)
			}
			for i, c := range cases {
				if want := vm.Truth.Get(t, "case "+strconv.Itoa(i)); c.String() != want {
					t.Errorf("%s: case %d, a %s:\n got %s\nwant %s", target, i, c.Type, c, want)
				}
			}
		}

		redacted := filepath.Join(t.TempDir(), "redacted.hprof")
		jvmtest.Text(t, "dump", "--redact", vm.Target(), "-o", redacted)
		for i, c := range legibleIn(t, redacted, "Legible.CASES.elementData").Elements {
			if got := c.String(); got != "no value" && got != vm.Truth.Get(t, "case "+strconv.Itoa(i)) {
				t.Errorf("redacted: case %d, a %s, reads as %q", i, c.Type, got)
			}
		}
	})
}

func TestValuesInText(t *testing.T) {
	t.Parallel()
	vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Legible"})
	text := func(args ...string) string {
		return regexp.MustCompile(` @0x\w+`).ReplaceAllString(jvmtest.Text(t, slices.Concat([]string{"inspect"}, args, []string{vm.Target()})...), "")
	}
	const want = `
  created = (Instant) 2026-03-01T09:30:00Z
  price = (BigDecimal) 19.90
  log = (StringBuilder) "say \"hi\"\u001b"
  body = byte[5] "GET /"
  key = byte[2] [1, 2]
  tags = (Optional) java.util.Arrays$ArrayList, size 1
    [0] = "a"
  nothing = (Optional) empty
  circle = (AtomicReference) (AtomicReference) `
	if got := text("Legible.SAMPLE"); !strings.Contains(got, want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
	for want, args := range map[string][]string{
		"1772357400 (long)":            {"Legible.SAMPLE.created.seconds"},
		"\n  seconds = 1772357400\n":   {"Legible.SAMPLE.created"},
		"\n    seconds = 1772357400\n": {"Legible.SAMPLE", "--raw"},
		"[71, 69, 84, 32, 47]":         {"Legible.SAMPLE.body", "--raw"},
	} {
		if got := text(args...); !strings.Contains(got, want) {
			t.Errorf("%v lacks %q:\n%s", args, want, got)
		}
	}
	if fields := legibleIn(t, vm.Target(), "Legible.SAMPLE").Fields; len(fields[0].Fields) != 2 || len(fields[3].Elements) != 5 {
		t.Errorf("JSON lacks the fields of an Instant or the elements of a text: %#v", fields)
	}
}
