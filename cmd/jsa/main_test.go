package main

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestEveryCommandHasAnExampleAndIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	root := new(app).rootCommand()
	for _, top := range root.Commands() {
		for _, cmd := range append(top.Commands(), top) {
			var help strings.Builder
			run(append(strings.Fields(cmd.CommandPath())[1:], "--help"), &help, &help)
			_, examples, _ := strings.Cut(help.String(), "\nExamples:\n")
			if examples, _, _ = strings.Cut(examples, "\n\n"); !strings.Contains(examples, cmd.CommandPath()) {
				t.Errorf("%s has no example", cmd.CommandPath())
			}
			entry := "## " + cmd.Name()
			if cmd != top {
				entry = "(## " + top.Name() + " |\\| `)" + cmd.Name()
			}
			if !regexp.MustCompile("(?m)^#?" + entry + `\b`).Match(manual) {
				t.Errorf("docs/commands.md lacks %s", cmd.CommandPath())
			}
		}
	}
}

func TestDurationsAsPeopleTypeThem(t *testing.T) {
	const refused = 0
	for typed, want := range map[string]time.Duration{
		"500ms": 500 * time.Millisecond, " 2 Seconds": 2 * time.Second, "1min 30s": 90 * time.Second, "0.5s": time.Second / 2,
		"100": refused, "-1s": refused, "0": refused, "soon": refused, "": refused,
	} {
		var d duration
		if err := d.Set(typed); d.value != want || (err != nil) != (want == refused) {
			t.Errorf("%q gives %v, %v, want %v", typed, d.value, err, want)
		}
	}
}

func TestUsageErrorsAreOneSafeLine(t *testing.T) {
	for _, args := range [][]string{{"layuot", "--json"}, {"layout", "--\x1b[2J", "--json"}, {"layout", "--json"}, {"layout", " ", "1", "--json"}} {
		var stdout, stderr strings.Builder
		code := run(args, &stdout, &stderr)
		if code != int(exitUsage) || strings.Count(stderr.String(), "\n") != 1 || strings.Contains(stderr.String(), "\x1b") || !strings.Contains(stdout.String(), `"code": 2`) {
			t.Errorf("%q: exit %d, stdout %q, stderr %q", args, code, &stdout, &stderr)
		}
	}
}

func TestClosedPipeIsQuiet(t *testing.T) {
	var stderr strings.Builder
	a := &app{stderr: &stderr}
	a.report.Complete = true
	if code := a.finish(syscall.EPIPE); code != 141 || stderr.Len() > 0 {
		t.Errorf("exit %d, stderr %q", code, &stderr)
	}
}
