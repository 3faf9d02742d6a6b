package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestHarmTerminalEscapesStayText(t *testing.T) {
	t.Parallel()
	const (
		evil   = "\x1b]0\a\x1bc\r\n\u009b2J\u202e\x7f"
		victim = "Escapes$Victim" + evil + "_____"
	)
	vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Escapes"})
	if got := inspectValue(t, vm, "Escapes.all[2]").Value; got != evil {
		t.Errorf("the JSON decodes to %q, want %q", got, evil)
	}
	for _, c := range []struct {
		fails bool
		args  []string
	}{
		{false, []string{"histo"}},
		{false, []string{"histo", "--live"}},
		{false, []string{"layout", victim}},
		{false, []string{"instances", victim}},
		{false, []string{"inspect", "Escapes", "--depth=4"}},
		{false, []string{"inspect", "Escapes.all", "--depth=3", "--raw"}},
		{false, []string{"inspect", "Escapes.all[0]"}},
		{true, []string{"inspect", "Escapes.all[0].missing"}},
		{true, []string{"inspect", "Escapes.all[0][1]"}},
		{true, []string{"layout", victim + "x"}},
		{true, []string{"layout", victim, "--loader=missing"}},
	} {
		for _, format := range []string{"--json=false", "--json"} {
			r := jvmtest.Run(t, append(c.args, format, vm.Target())...)
			all := r.Stdout + r.Stderr
			// A line break from the target would put the rest of the escapes at the start of a line.
			steers := strings.Contains(all, "\n\\u009b") || strings.ContainsFunc(all, func(r rune) bool {
				return r != '\n' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
			})
			if steers || (r.Exit != 0) != c.fails || !strings.Contains(all, `\u001b]0`) || format == "--json" && !json.Valid([]byte(r.Stdout)) {
				t.Errorf("want the escapes as text from %q", r.String())
			}
		}
	}
}
