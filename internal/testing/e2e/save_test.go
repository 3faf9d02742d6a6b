package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type saved struct {
	File                   string
	Bytes, Position, Limit int
}

func checkPayload(t *testing.T, vm *jvmtest.JVM, field, file string) (size int) {
	t.Helper()
	want, errWant := os.ReadFile(filepath.Join(vm.Dir, field))
	got, err := os.ReadFile(file)
	if err != nil || errWant != nil || !bytes.Equal(got, want) {
		t.Errorf("%s: %d bytes that differ from the %d that Java wrote: %v, %v", field, len(got), len(want), err, errWant)
	}
	return len(want)
}

func checkSaves(t *testing.T, vm *jvmtest.JVM, target string, fields ...string) {
	t.Helper()
	for _, field := range fields {
		// The name must not change the content.
		file := filepath.Join(t.TempDir(), field+".gz")
		got := jvmtest.JSON[saved](t, "inspect", "Payloads."+field, target, "-o", file)
		if size := checkPayload(t, vm, field, file); got.File != file || got.Bytes != size || field == "slice" && (got.Position != 3 || got.Limit != 7) {
			t.Errorf("%s in %s: %+v", field, target, got)
		}
	}
}

func checkSavesNothing(t *testing.T, target, field string, exit int, why string) {
	t.Helper()
	dir := t.TempDir()
	line := jvmtest.Fails(t, exit, "inspect", "Payloads."+field, target, "-o", filepath.Join(dir, "out"))
	if left, _ := os.ReadDir(dir); !strings.Contains(line, why) || len(left) > 0 {
		t.Errorf("%s in %s: %q, which should say %q, and the files %v", field, target, line, why, left)
	}
}

func TestSavedContentIsWhatJavaHas(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Matrix, []jvmtest.Collector{jvmtest.G1, jvmtest.ZGC, jvmtest.GenZGC}, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Payloads", Flags: jdk.Flags(gc)})
		checkSaves(t, vm, vm.Target(), "large", "empty", "ints", "latin", "wide", "broken", "builder", "slice", "direct", "directSlice", "directInts", "mapped")
		checkSavesNothing(t, vm.Target(), "freed", 5, "has been freed")
		checkSavesNothing(t, vm.Target(), "freedSlice", 5, "has been freed")
	})
}

func TestSavingFromEachSource(t *testing.T) {
	t.Parallel()
	vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Payloads"})
	checkSavesNothing(t, vm.Target(), "view", 5, "only a view")
	checkSavesNothing(t, vm.Target(), "class", 5, "has no bytes")

	dir := t.TempDir()
	snapshot, redacted, file := filepath.Join(dir, "snap"), filepath.Join(dir, "redacted.hprof"), filepath.Join(dir, "out")
	jvmtest.Text(t, "snapshot", vm.Target(), "-o", snapshot)
	checkSaves(t, vm, snapshot, "large", "wide", "direct")
	checkSavesNothing(t, snapshot, "mapped", 1, "only the running JVM has it")

	dump := jcmdDump(t, vm, "payloads.hprof")
	checkSaves(t, vm, dump, "large", "ints", "wide", "slice")
	checkSavesNothing(t, dump, "direct", 1, "a snapshot or a core has it")
	jvmtest.Text(t, "dump", "--redact", snapshot, "-o", redacted)
	checkSavesNothing(t, redacted, "large", 1, "is redacted")

	if r := runShell(t, "inspect Payloads.direct -o "+file+"\n", vm.Target()); r.Exit != 0 {
		t.Error(r)
	}
	checkPayload(t, vm, "direct", file)
	if line := jvmtest.Fails(t, 1, "inspect", "Payloads.latin", snapshot, "-o", file); !strings.Contains(line, "--force") {
		t.Errorf("a file that exists: %s", line)
	}
	if got := jvmtest.Text(t, "inspect", "Payloads.latin", vm.Target(), "-o", "-"); got != "café" {
		t.Errorf("stdout has %q", got)
	}
	t.Run("core", func(t *testing.T) {
		core := kernelCore(t, vm.PID, vm.Dir)
		checkSaves(t, vm, core, "large", "wide", "direct", "directSlice")
	})
}
