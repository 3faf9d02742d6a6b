package sudo

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/target"
)

func TestArgumentsLoseSudoAndNameThePID(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringP("output", "o", "", "")
	flags.Bool("live", false, "")
	refusal := &attach.NamedError{Name: "Shop", PID: 42, Cause: target.ErrAccess}
	for typed, want := range map[string]string{
		"histo --sudo --live Shop":      "histo --live 42",
		"layout Shop Shop --sudo=true":  "layout Shop 42",
		"dump Shop -o Shop --sudo":      "dump 42 -o Shop",
		"dump --output --sudo Shop":     "dump --output --sudo 42",
		"classes --sudo -- --sudo Shop": "classes -- --sudo 42",
	} {
		if got := strings.Join(Arguments(strings.Fields(typed), flags, refusal), " "); got != want {
			t.Errorf("%q gives %q, want %q", typed, got, want)
		}
	}
}

func TestSudosWordsAreHeldBackUntilJSASpeaks(t *testing.T) {
	var out strings.Builder
	r := &relay{out: &out}
	for _, step := range []struct{ written, shown string }{
		{"sudo: a lecture\njs", ""},
		{"a: paused", "sudo: a lecture\njsa: paused"},
		{" for 1 ms", "sudo: a lecture\njsa: paused for 1 ms"},
	} {
		_, _ = r.Write([]byte(step.written))
		if out.String() != step.shown || r.fromJSA != (step.shown != "") {
			t.Errorf("after %q stderr has %q, want %q", step.written, &out, step.shown)
		}
	}
}
