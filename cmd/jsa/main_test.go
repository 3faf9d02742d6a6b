package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExampleInItsHelp(t *testing.T) {
	for _, top := range new(app).rootCommand().Commands() {
		for _, cmd := range append(top.Commands(), top) {
			var help strings.Builder
			run(append(strings.Fields(cmd.CommandPath())[1:], "--help"), &help, &help)
			_, examples, _ := strings.Cut(help.String(), "\nExamples:\n")
			if examples, _, _ = strings.Cut(examples, "\n\n"); !strings.Contains(examples, cmd.CommandPath()) {
				t.Errorf("%s has no example", cmd.CommandPath())
			}
		}
	}
}

func readPage(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// referenceOf follows the README's row for a command's question, and returns the command's section on that page.
func referenceOf(t *testing.T, cmd *cobra.Command) string {
	t.Helper()
	row := regexp.MustCompile(`(?m)^\| \[` + regexp.QuoteMeta(cmd.GroupID) + `\]\((.*?)\) .*` + "`" + cmd.Name() + "`")
	link := row.FindStringSubmatch(readPage(t, "README.md"))
	if link == nil {
		t.Fatalf("the README does not list it under %q", cmd.GroupID)
	}
	sections := strings.Split(readPage(t, link[1]), "\n## ")
	i := slices.IndexFunc(sections, func(section string) bool { return strings.Fields(section)[0] == cmd.Name() })
	if i < 0 || !strings.HasPrefix(sections[0], "# "+cmd.GroupID+"\n") {
		t.Fatalf("%s needs the title %q and a section for it", link[1], cmd.GroupID)
	}
	return sections[i]
}

func TestEveryCommandAndFlagIsInTheManual(t *testing.T) {
	shared := readPage(t, "docs/commands.md")
	for _, top := range new(app).rootCommand().Commands() {
		t.Run(top.Name(), func(t *testing.T) {
			section := referenceOf(t, top)
			if !strings.Contains(section, "\n$ "+top.CommandPath()) {
				t.Error("its section has no example of output")
			}
			for _, cmd := range append(top.Commands(), top) {
				if cmd != top && !strings.Contains(section, "\n| `"+cmd.Name()) {
					t.Errorf("its section has no row for %s", cmd.Name())
				}
				for _, flag := range listedFlag.FindAllStringSubmatch(cmd.LocalFlags().FlagUsages()+cmd.InheritedFlags().FlagUsages(), -1) {
					if !regexp.MustCompile("`" + flag[1] + "[` =]").MatchString(section + shared) {
						t.Errorf("the manual lacks %s of %s", flag[1], cmd.CommandPath())
					}
				}
			}
		})
	}
}

// listedFlag finds a flag in the help, by its short name if it has one.
var listedFlag = regexp.MustCompile(`(?m)^ +(-[\w-]+)`)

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
