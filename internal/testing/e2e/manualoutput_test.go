package e2e

import (
	"regexp"
	"strings"
	"testing"
)

// docs/writing-the-manual.md says what may differ between an example's output and the page.
var (
	pauseLine = regexp.MustCompile(`(?m)^jsa: the JVM was paused for .*\n`)
	hexNumber = regexp.MustCompile(`0x[0-9a-f]+`)
	jdkUpdate = regexp.MustCompile(`\b25\.0\.\d[\w.+-]*`)
	anyNumber = regexp.MustCompile(`\d+([,.]\d+)*( ([KMG]?B|[µm]?s)\b)?`)
	padding   = regexp.MustCompile(`(?m)^[ \t]+|[ \t]+$`)
	spaces    = regexp.MustCompile(`[ \t]+`)
)

func (e example) mask(output string) string {
	output = pauseLine.ReplaceAllString(output, "")
	output = hexNumber.ReplaceAllString(output, "ADDRESS")
	output = jdkUpdate.ReplaceAllString(output, "25")
	if e.check == sameWords {
		output = anyNumber.ReplaceAllString(output, "NUMBER")
	}
	return spaces.ReplaceAllString(padding.ReplaceAllString(output, ""), " ")
}

// shows reports whether the page shows what the example printed.
func (e example) shows(printed string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(e.mask(e.shown)) {
		if line == "…\n" {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*"))
		}
	}
	return regexp.MustCompile("^" + pattern.String() + "$").MatchString(e.mask(printed))
}

func TestManualOutputIsCompared(t *testing.T) {
	const printed = "Order at 0xf0: 32 B\n  id  7\n  paid\njsa: the JVM was paused for 5.4 ms\n"
	for _, c := range []struct {
		mark, shown string
		want        bool
	}{
		{"", "Order at 0x1234: 32 B\nid 7\npaid\n", true},
		{"", "Order at …\n…\n", true},
		{"", "…\nid 7\n…\n", true},
		{"", "Order at 0xf0: 24 B\n…\n", false},
		{"", "Order at …\npaid\n", false},
		{"", "Order at …\nid 7\n", false},
		{"", "id 7\npaid\n", false},
		{"", "…\npaid\nid 7\n…\n", false},
		{"", "…\npaid\nshipped\n", false},
		{"", "", false},
		{" varies", "Order at 0xf0: 1,024.5 KB\nid 8\npaid\n", true},
		{" varies", "Order at 0xf0: 32 B\nkey 7\npaid\n", false},
		{" varies", "Order at 0xf0: 32 B\nid\npaid\n", false},
	} {
		e := examplesOn("```console" + c.mark + "\n$ jsa inspect\n" + c.shown + "```\n")[0]
		if got := e.shows(printed); got != c.want {
			t.Errorf("console%s with %q: %t, want %t", c.mark, c.shown, got, c.want)
		}
	}
}
