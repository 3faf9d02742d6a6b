package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// docs/writing-the-manual.md gives the conventions that these tests rely on.

// startAs4242 begins the script of a pid namespace's first process. Its arguments are a java command.
const startAs4242 = `set -eo pipefail
mkfifo .in .out; exec 3<>.in
echo 4241 >/proc/sys/kernel/ns_last_pid
"$@" <&3 >.out &
exec 4<.out; grep -q READY <&4
`

// runBeside4242 runs a bash script in an empty directory, where the fixture is the only JVM and has the pid 4242.
func runBeside4242(t *testing.T, f jvmtest.Fixture, script string) string {
	t.Helper()
	unshare := []string{"unshare", "--map-root-user", "--pid", "--mount-proc", "--kill-child"}
	needToRun(t, append(unshare, "sh", "-c", "echo 9 >/proc/sys/kernel/ns_last_pid")...)
	java := []string{jvmtest.Need(t, "25").Tool("java"), "-Xmx256m", "-XX:+UseSerialGC", "-XX:+PerfDisableSharedMem", "-cp", f.Compile(t), f.Class}
	path := "PATH=" + filepath.Dir(jvmtest.Binary(t)) + ":" + os.Getenv("PATH")
	return runIn(t, t.TempDir(), []string{path}, slices.Concat(unshare, []string{"bash", "-c", startAs4242 + script, "bash"}, java)...)
}

func manualPages(t *testing.T) map[string]string {
	names, _ := filepath.Glob("../../../docs/*.md")
	pages := map[string]string{}
	for _, name := range append(names, "../../../README.md") {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		pages[strings.TrimPrefix(name, "../../../")] = string(text)
	}
	return pages
}

var (
	blockOrSpan = regexp.MustCompile("(?s)```([^\n]*)\n(.*?)```|`([^`\n]+)`")
	promptLine  = regexp.MustCompile(`(?m)^ *\$ (.*)$`)
	jsaCall     = regexp.MustCompile(`(?m)(?:^|[ (])jsa((?: +(?:'[^'\n]*'|[^\s|;&<>#()']+))+)`)
	shellWord   = regexp.MustCompile(`'[^']*'|\S+`)
)

// documented returns the code of a page that is to be run, and the arguments of every jsa command on it.
func documented(page string) (scripts []string, calls [][]string) {
	for _, match := range blockOrSpan.FindAllStringSubmatch(page, -1) {
		language, code, run := match[1], match[2], true
		switch {
		case match[3] != "":
			code = match[3]
			run = strings.HasPrefix(code, "jsa ") && strings.Contains(code, " 4242")
		case strings.HasPrefix(language, "console"):
			var typed []string
			for _, line := range promptLine.FindAllStringSubmatch(code, -1) {
				typed = append(typed, line[1])
			}
			code = strings.Join(typed, "\n")
		case !strings.HasPrefix(language, "sh") && !strings.HasPrefix(language, "yaml"):
			continue
		}
		found := jsaCall.FindAllStringSubmatch(code, -1)
		for _, call := range found {
			calls = append(calls, shellWord.FindAllString(call[1], -1))
		}
		if run && found != nil && !strings.HasSuffix(language, " not-run") && !strings.Contains(code, "jsa trace") {
			scripts = append(scripts, code)
		}
	}
	return scripts, calls
}

func TestDocumentedCommandsRun(t *testing.T) {
	t.Parallel()
	total := 0
	for name, page := range manualPages(t) {
		scripts, _ := documented(page)
		if total += len(scripts); scripts == nil {
			continue
		}
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			script, fixture := strings.Join(scripts, "\n"), jvmtest.Fixture{Class: "Shop"}
			if strings.Contains(script, "Holders") {
				fixture.Class = "Holders"
			}
			runBeside4242(t, fixture, "sleep() { :; }; exec >/dev/null; set -x\n"+script)
		})
	}
	if total < 30 {
		t.Errorf("only %d examples were found", total)
	}
}

// With --help, jsa still refuses a command or flag that it does not have.
func TestDocumentedCommandsExist(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for name, page := range manualPages(t) {
		_, calls := documented(page)
		for _, args := range calls {
			if dash := slices.Index(args, "--"); dash >= 0 {
				args = args[:dash]
			}
			line := strings.Join(args, " ")
			if seen[line] || line == "…" || strings.HasPrefix(line, "COMMAND") {
				continue
			}
			seen[line] = true
			r := jvmtest.Run(t, append(args, "--help")...)
			unknownKind := len(args) > 1 && args[0] == "trace" && args[1] != "KIND" && !strings.Contains(r.Stdout, "jsa trace "+args[1]+" ")
			if r.Exit != 0 || unknownKind {
				t.Errorf("%s has `jsa %s`: %s", name, line, r.Stderr)
			}
		}
	}
}

func TestManualLinks(t *testing.T) {
	pages := manualPages(t)
	link, punctuation := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`[^\w\n# -]`)
	for name, page := range pages {
		if name != "README.md" && !strings.Contains(pages["README.md"], "]("+name+") |") {
			t.Errorf("the README's table lacks %s", name)
		}
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			to := name
			if match[1] != "" {
				to = filepath.Join(filepath.Dir(name), match[1])
			}
			anchors := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(pages[to]), ""), " ", "-")
			if _, err := os.Stat("../../../" + to); err != nil || match[2] != "" && !strings.Contains(anchors, "#-"+match[2]+"\n") {
				t.Errorf("%s links to %s, which is not there", name, match[0][1:])
			}
		}
	}
}
