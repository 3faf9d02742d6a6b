package e2e

import (
	"fmt"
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
	java := []string{jvmtest.Need(t, "25").Tool("java"), "-Xms256m", "-Xmx256m", "-XX:+UseSerialGC", "-XX:+PerfDisableSharedMem"}
	java = slices.Concat(java, f.Flags, []string{"-cp", f.ClassPath(t), f.Class}, f.Args)
	path := "PATH=" + filepath.Dir(jvmtest.Binary(t)) + ":" + os.Getenv("PATH")
	return runIn(t, t.TempDir(), []string{path}, slices.Concat(unshare, []string{"bash", "-c", startAs4242 + script, "bash"}, java)...)
}

func manualPages(t *testing.T) map[string]string {
	names, _ := filepath.Glob("../../../docs/*.md")
	reference, _ := filepath.Glob("../../../docs/commands/*.md")
	pages := map[string]string{}
	for _, name := range slices.Concat(names, reference, []string{"../../../README.md"}) {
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
	promptLine  = regexp.MustCompile(`(?m)^\$ `)
	// commandLines ends at the first newline outside quotes.
	commandLines = regexp.MustCompile(`^(?:'[^']*'|"[^"]*"|[^\n])*`)
	javaLine     = regexp.MustCompile("`java ((?:-\\S+ )*)([A-Z][a-z]\\w*)((?: \\w+)*)`")
	jsaCall      = regexp.MustCompile(`(?m)(?:^|[ (])jsa((?: +(?:'[^'\n]*'|[^\s|;&<>#()']+))+)`)
	shellWord    = regexp.MustCompile(`'[^']*'|\S+`)
)

// An example is code on a page. Of a console block it is one command, with the output that is shown for it.
type example struct {
	code, shown string
	check       check
}

// A check is how much of an example is tested.
type check int

const (
	commandExists check = iota
	succeeds
	sameWords
	sameWordsAndNumbers
)

// examplesOn returns the examples of a page, in order.
func examplesOn(page string) (examples []example) {
	for _, match := range blockOrSpan.FindAllStringSubmatch(page, -1) {
		language, mark, _ := strings.Cut(match[1], " ")
		block, span := match[2], match[3]
		add := func(code, shown string, c check) {
			if mark == "not-run" || strings.Contains(code, "jsa trace") {
				c = commandExists
			}
			examples = append(examples, example{code, shown, c})
		}
		switch {
		case language == "console":
			c := sameWordsAndNumbers
			if mark == "varies" {
				c = sameWords
			}
			for _, exchange := range promptLine.Split(block, -1)[1:] {
				code := commandLines.FindString(exchange)
				add(code, strings.TrimPrefix(exchange[len(code):], "\n"), c)
			}
		case language == "sh" && jsaCall.MatchString(block):
			add(block, "", succeeds)
		case language == "yaml":
			add(block, "", commandExists)
		case strings.HasPrefix(span, "jsa ") && strings.Contains(span, " 4242"):
			add(span, "", succeeds)
		case span != "":
			add(span, "", commandExists)
		}
	}
	return examples
}

// examplesScript begins the script of a page. A fixture says READY before it is back in its read of stdin,
// and until then its stack and roots are not those that the examples show.
const examplesScript = `exec 2>&1; set -E; trap 'echo "failed: $BASH_COMMAND"' ERR
settle() {
	for _ in {1..200}; do
		if jsa stack 4242 2>&1 | grep FileInputStream.readBytes >/dev/null; then return; fi
	done
	return 1
}
sleep() { echo >&3; grep -q READY <&4; settle; }
settle
`

// runExamples runs examples in one shell, and returns what each printed.
func runExamples(t *testing.T, f jvmtest.Fixture, examples []example) []string {
	const separator = "\x1e"
	var script strings.Builder
	for _, e := range examples {
		redirect := ""
		if e.check == succeeds {
			redirect = " >/dev/null"
		}
		fmt.Fprintf(&script, "{ %s\n}%s; printf %s\n", e.code, redirect, separator)
	}
	printed := strings.Split(runBeside4242(t, f, examplesScript+script.String()), separator)
	if len(printed) != len(examples)+1 {
		t.Fatalf("%d of %d examples ran", len(printed)-1, len(examples))
	}
	return printed
}

func TestDocumentedCommandsRun(t *testing.T) {
	t.Parallel()
	found := map[check]int{}
	for name, page := range manualPages(t) {
		examples := slices.DeleteFunc(examplesOn(page), func(e example) bool { return e.check == commandExists })
		if len(examples) == 0 {
			continue
		}
		for _, e := range examples {
			found[e.check]++
		}
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			fixture := jvmtest.Fixture{Class: "Shop"}
			if java := javaLine.FindStringSubmatch(page); java != nil {
				fixture = jvmtest.Fixture{Class: java[2], Flags: strings.Fields(java[1]), Args: strings.Fields(java[3])}
			}
			switch fixture.Class {
			case "Storefront":
				fixture = jvmtest.Tomcat(t, fixture.Args...)
			case "Keeper":
				fixture = jvmtest.ZooKeeper(t)
			}
			printed := runExamples(t, fixture, examples)
			for i, e := range examples {
				if e.check != succeeds && !e.shows(printed[i]) {
					t.Errorf("%s shows\n$ %s\n%s\nbut it prints\n%s", name, e.code, e.shown, printed[i])
				}
			}
		})
	}
	if found[succeeds] < 30 || found[sameWords] < 10 || found[sameWordsAndNumbers] < 10 {
		t.Errorf("too few examples were found for some check: %v", found)
	}
}

// With --help, jsa still refuses a command or flag that it does not have.
func TestDocumentedCommandsExist(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for name, page := range manualPages(t) {
		var calls [][]string
		for _, e := range examplesOn(page) {
			calls = append(calls, jsaCall.FindAllStringSubmatch(e.code, -1)...)
		}
		for _, call := range calls {
			args := shellWord.FindAllString(call[1], -1)
			if dash := slices.Index(args, "--"); dash >= 0 {
				args = args[:dash]
			}
			// metadata allows no --help of another command, so that is asked directly.
			if len(args) > 1 && args[0] == "metadata" {
				args = args[1:]
			}
			line := strings.Join(args, " ")
			if seen[line] || line == "…" || line == "*" || strings.HasPrefix(line, "COMMAND") {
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
			t.Errorf("the README's tables lack %s", name)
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
