package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// runShell gives a shell a whole script.
func runShell(t *testing.T, script string, args ...string) jvmtest.Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), jvmtest.Binary(t), append([]string{"shell"}, args...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(script), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return jvmtest.Result{Args: cmd.Args[1:], Stdout: stdout.String(), Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
}

// startShell returns a function that asks a shell one thing, and one that ends it.
func startShell(t *testing.T, target string) (ask func(line string) jvmtest.Result, end func() (stderr string)) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), jvmtest.Binary(t), "shell", "--json", target)
	cmd.Stderr = &stderr
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	end = func() string {
		_ = stdin.Close()
		_ = cmd.Wait()
		return stderr.String()
	}
	t.Cleanup(func() { end() })
	answers := bufio.NewReader(stdout)
	return func(line string) jvmtest.Result {
		t.Helper()
		fmt.Fprintln(stdin, line)
		answer, err := answers.ReadString('\n')
		if err != nil {
			t.Fatalf("%s: %v\n%s", line, err, end())
		}
		return jvmtest.Result{Args: []string{"shell:", line}, Stdout: answer}
	}, end
}

// checkShellAnswersAs compares each reading command in a shell with the same command on a file.
func checkShellAnswersAs(t *testing.T, ask func(string) jvmtest.Result, file string) {
	t.Helper()
	item := jvmtest.Decode[instancesResult](t, ask("instances Still$Item --live --top 1")).Instances[0].Address
	// What follows these would show an index that they had spoilt.
	for _, command := range []string{"dump", "dump --all", "report"} {
		inside, outside := filepath.Join(t.TempDir(), "in"), filepath.Join(t.TempDir(), "out")
		if r := ask(command + " -o " + inside); !jvmtest.Decode[jvmtest.Outcome](t, r).Complete {
			t.Fatal(r)
		}
		jvmtest.Text(t, append(strings.Fields(command), "-o", outside, file)...)
		if !bytes.Equal(readBytes(t, inside), readBytes(t, outside)) {
			t.Errorf("%s writes another file in the shell", command)
		}
	}
	lines := []string{"stack --mixed --group", "counters", "inspect Still.NONE"}
	for _, command := range []string{"inspect", "whatis", "path", "referrers", "retained --under"} {
		lines = append(lines, fmt.Sprint(command, " ", item))
	}
	for _, c := range readingCommands {
		lines = append(lines, c.line)
	}
	for _, line := range lines {
		want := jvmtest.Decode[map[string]any](t, jvmtest.Run(t, append(strings.Fields(line), "--json", file)...))
		if diff := cmp.Diff(want, jvmtest.Decode[map[string]any](t, ask(line))); diff != "" {
			t.Errorf("%s (-outside +shell):\n%s", line, diff)
		}
	}
}

func TestShellAnswersAsASnapshotOfItsMoment(t *testing.T) {
	t.Parallel()
	collectors := []jvmtest.Collector{jvmtest.Serial, jvmtest.G1, jvmtest.Shenandoah, jvmtest.GenZGC}
	jvmtest.EachCollector(t, jvmtest.Set{"8", "17", "25"}, collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := startStill(t, jdk, gc)
		ask, end := startShell(t, vm.Target())
		ask("version")
		vm.Kill()
		if got := jvmtest.Decode[instancesResult](t, ask("instances Still$Item")); got.Count != stillItems {
			t.Errorf("%d items, want %d", got.Count, stillItems)
		}
		file := filepath.Join(t.TempDir(), "still.snap")
		ask("snapshot -o " + file)
		checkShellAnswersAs(t, ask, file)
		diff := jvmtest.Decode[struct {
			B       struct{ Target string }
			Classes []struct{ Name string }
		}](t, ask("diff "+file))
		if diff.B.Target != vm.Target() || len(diff.Classes) > 0 {
			t.Errorf("the moment differs from its snapshot: %+v", diff)
		}
		if stderr := end(); strings.Count(stderr, "paused") != 1 {
			t.Errorf("want one pause in\n%s", stderr)
		}
	})
}

func TestShellReadsFiles(t *testing.T) {
	t.Parallel()
	for kind, write := range map[string]func(*testing.T, *jvmtest.JVM) string{
		"core": func(t *testing.T, vm *jvmtest.JVM) string { return gcore(t, vm.PID) },
		"heap dump": func(t *testing.T, vm *jvmtest.JVM) string {
			file := filepath.Join(t.TempDir(), "still.hprof")
			vm.Jcmd(t, "GC.heap_dump", file)
			return file
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			file := write(t, startStill(t, jvmtest.Need(t, "25"), jvmtest.Serial, "-XX:+UsePerfData"))
			ask, _ := startShell(t, file)
			checkShellAnswersAs(t, ask, file)
		})
	}
}

func TestShellRunsAScript(t *testing.T) {
	t.Parallel()
	pid := startStill(t, jvmtest.Need(t, "25"), jvmtest.Serial).Target()
	file := filepath.Join(t.TempDir(), "still.snap")
	jvmtest.Text(t, "snapshot", pid, "-o", file)

	t.Run("as people write it", func(t *testing.T) {
		want := jvmtest.Text(t, "instances", "Still.Item", "--top", "2", pid) + jvmtest.Text(t, "instances", "Still.Item", pid) +
			jvmtest.Text(t, "classes", "Still", pid) + jvmtest.Text(t, "flags", pid)
		script := "\ufeff# items\r\n\r\njsa instances 'Still$Item' --top 2 " + pid + " --sudo\r\n  instances Still$Item # all\nclasses Still\nflags " + pid
		for target, script := range map[string]string{pid: script, file: strings.ReplaceAll(script, pid, file) + "\nexit\nhisto"} {
			if r := runShell(t, script, target); r.Exit != 0 || r.Stdout != want {
				t.Errorf("%v\nwant %s", r, want)
			}
		}
	})
	t.Run("goes on, and exits with the first failure", func(t *testing.T) {
		r := runShell(t, "inspect Still.NONE\nhsito\ninspect Still.COUNT\n", pid)
		if r.Exit != 5 || !strings.Contains(r.Stdout, "5000") || strings.Count(r.Stderr, "\n") != 3 {
			t.Error(r)
		}
	})
	t.Run("refuses in one line", func(t *testing.T) {
		marker := filepath.Join(t.TempDir(), "started")
		lines := []string{
			"ps", "doctor", "profile -o " + marker, "trace gc -- touch " + marker, "probes", "metadata histo " + pid, "shell", "completion bash", "help nothing",
			"histo | touch " + marker, "histo 1", "inspect", "inspect 'Still", "diff", "diff " + pid + " " + pid, "histo --assume -Xmx1g", "histo --top x",
		}
		r := runShell(t, strings.Join(lines, "\n"), "--json", pid)
		made, _ := filepath.Glob(marker)
		if r.Exit != codeUsage || made != nil || strings.Count(r.Stderr, "\n") != 1+len(lines) || strings.Count(r.Stdout, `{"error":{"code":2,`) != len(lines) {
			t.Error(r)
		}
	})
	t.Run("flags hold for one line, or for all", func(t *testing.T) {
		r := runShell(t, "retained --timeout 1ns\nretained --top 1\nhelp\ninspect Still.COUNT --json=false\ninspect Still.COUNT\n", "--json", pid)
		lines := slices.Collect(strings.Lines(r.Stdout))
		if r.Exit != 6 || len(lines) != 5 {
			t.Fatal(r)
		}
		for i, start := range []string{`{"error":{"code":6,"message":"gave up: --timeout 1ns`, `{"`, `{"help"`, "5000", `{"result"`} {
			if !strings.HasPrefix(lines[i], start) || i > 0 && strings.Contains(lines[i], `"complete":false`) {
				t.Errorf("line %d is %s, want %s…", i+1, lines[i], start)
			}
		}
	})
	t.Run("outlasts a pipe that nobody reads", func(t *testing.T) {
		fifo := filepath.Join(t.TempDir(), "fifo")
		mustRun(t, "mkfifo", fifo)
		if r := runShell(t, "dump --timeout 100ms -o "+fifo+"\ninspect Still.COUNT --timeout 1m\n", file); r.Exit != 6 || r.Stdout != "5000 (int)\n" {
			t.Error(r)
		}
	})
	t.Run("no target", func(t *testing.T) {
		jvmtest.Fails(t, 4, "shell", file+".missing")
		checkMentions(t, jvmtest.Fails(t, 6, "shell", "--max-pause", "1us", pid), "--max-pause")
	})
}
