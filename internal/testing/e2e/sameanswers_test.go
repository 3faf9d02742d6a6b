package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// readingCommands must give the same answer on a snapshot or a core as on the idle Still fixture.
var readingCommands = []struct {
	line string
	// varying names the top-level keys that may differ, besides pause_ms and pid. A signal makes a kernel core, and only that shows a crash.
	varying []string
}{
	{line: "compressed-refs"},
	{line: "layout java.util.HashMap"},
	{line: "inspect Still.ITEMS --top 20 --depth 3"},
	{line: "instances Still$Item --top 20"},
	{line: "histo"},
	{line: "histo --live"},
	{line: "duplicates"},
	{line: "suspects"},
	{line: "retained --top 5 --depth 2"},
	{line: "path Still$Item"},
	{line: "referrers Still$Item.class"},
	{line: "footprint Still.ITEMS"},
	{line: "estimate --top 5"},
	{line: "query select(count(_retained))from[Still$Item]"},
	{line: "stack", varying: []string{"time", "usage", "crash"}},
	{line: "stack --virtual --locks", varying: []string{"time", "usage", "crash"}},
	{line: "info", varying: []string{"uptime_ms", "gc", "rss_bytes", "limit_bytes"}},
	{line: "flags"},
	{line: "props"},
	{line: "classes Still"},
	{line: "loaders"},
	{line: "vmstructs Universe"},
}

// answers holds the JSON of each of readingCommands.
type answers map[string]map[string]any

func readAnswers(t *testing.T, target ...string) answers {
	t.Helper()
	all := answers{}
	for _, c := range readingCommands {
		r := jvmtest.Run(t, slices.Concat(strings.Fields(c.line), target, []string{"--json"})...)
		answer := jvmtest.Decode[map[string]any](t, r)
		// Without performance counters a core has no clock.
		if warnings, _ := answer["warnings"].([]any); c.line == "info" && r.Exit == 6 && len(warnings) == 1 && strings.Contains(r.Stderr, "when it was written") {
			answer["complete"], answer["warnings"] = true, []any{}
		} else if r.Exit != 0 {
			t.Fatal(r)
		}
		for _, key := range append([]string{"pause_ms", "pid"}, c.varying...) {
			delete(answer, key)
		}
		all[c.line] = answer
	}
	return all
}

func (want answers) check(t *testing.T, target ...string) {
	t.Helper()
	if diff := cmp.Diff(want, readAnswers(t, target...)); diff != "" {
		t.Errorf("%s differs from the live JVM (-live +file):\n%s", target, diff)
	}
}

const stillItems = 5000

// checkStillItems compares with what the fixture made, so that two answers cannot be wrong alike.
func checkStillItems(t *testing.T, target ...string) {
	t.Helper()
	if got := jvmtest.JSON[instancesResult](t, append([]string{"instances", "Still$Item"}, target...)...); got.Count != stillItems {
		t.Errorf("%s has %d items, want %d", target, got.Count, stillItems)
	}
}

// stillCommand starts a JVM in which nothing happens by itself, and whose address space is small, since gcore writes all of it.
func stillCommand(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, flags ...string) []string {
	heap := []string{"-Xms48m", "-Xmx48m", "-Xmn16m"}
	if slices.Contains(jvmtest.Traced, gc) || gc == jvmtest.Epsilon {
		// A tenth of the largest heap would set off a cycle.
		heap = []string{"-Xms24m", "-Xmx512m"}
	}
	if gc == jvmtest.ZGC || gc == jvmtest.GenZGC {
		heap = append(heap, "-XX:-ZProactive")
	}
	return slices.Concat([]string{
		"env", "MALLOC_ARENA_MAX=1", jdk.Tool("java"), "-Xint", "-XX:-UsePerfData", "-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions",
		"-XX:CompressedClassSpaceSize=16m", "-XX:ReservedCodeCacheSize=8m", "-cp", jvmtest.Fixture{Class: "Still"}.Compile(t),
	}, heap, jdk.Flags(gc, flags...), []string{"Still"})
}

func startStill(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, flags ...string) *jvmtest.JVM {
	t.Helper()
	command := stillCommand(t, jdk, gc, flags...)
	vm := &jvmtest.JVM{Process: jvmtest.Spawn(t, command[0], command[1:]...), JDK: jdk}
	vm.Await(t, "READY")
	awaitReadingStdin(t, vm.PID)
	return vm
}

// awaitReadingStdin waits out what a fixture still allocates after it has said that it is ready.
func awaitReadingStdin(t *testing.T, pid int) {
	t.Helper()
	pollUntil(t, "the fixture to wait for a command", func() bool {
		names, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/syscall", pid))
		return slices.ContainsFunc(names, func(name string) bool {
			call, _ := os.ReadFile(name)
			return strings.HasPrefix(string(call), fmt.Sprintf("%d 0x0 ", unix.SYS_READ))
		})
	})
}

// disposableJDK returns a copy that a test may remove files from. They may be hard links: never write to one.
func disposableJDK(t *testing.T, jdk jvmtest.JDK) jvmtest.JDK {
	t.Helper()
	home := filepath.Join(t.TempDir(), "jdk")
	if exec.Command("cp", "-al", jdk.Home+"/.", home).Run() != nil {
		mustRun(t, "rm", "-rf", home)
		mustRun(t, "cp", "-a", jdk.Home+"/.", home)
	}
	jdk.Home = home
	return jdk
}

// mappedLibjvm returns the JVM's library, which must be that of its own JDK.
func mappedLibjvm(t *testing.T, vm *jvmtest.JVM) string {
	t.Helper()
	for field := range strings.FieldsSeq(string(readBytes(t, fmt.Sprintf("/proc/%d/maps", vm.PID)))) {
		if strings.HasPrefix(field, vm.JDK.Home) && filepath.Base(field) == "libjvm.so" {
			return field
		}
	}
	t.Fatalf("the JVM has no libjvm.so from %s", vm.JDK.Home)
	return ""
}

func readBytes(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
