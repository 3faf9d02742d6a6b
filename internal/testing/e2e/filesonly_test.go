package e2e

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// The builds for macOS and Windows cannot be run here. This one has the same source files.
func TestFilesOnlyBuildAnswersAsTheFullOne(t *testing.T) {
	jvmtest.Slow(t)
	t.Parallel()
	dir := t.TempDir()
	filesOnly := filepath.Join(dir, "jsa")
	runIn(t, "../../..", []string{"CGO_ENABLED=0"}, "go", "build", "-trimpath", "-buildvcs=false", "-tags", "filesonly", "-o", filesOnly, "./cmd/jsa")
	run := func(program string, args ...string) (output string, exit int) {
		cmd := exec.Command(program, args...)
		cmd.Dir = dir
		out, _ := cmd.CombinedOutput()
		return string(out), cmd.ProcessState.ExitCode()
	}
	vm := startHolders(t, jvmtest.Any(t), jvmtest.G1)
	snapshot, dump := takeSnapshot(t, vm.Target()).File, filepath.Join(dir, "heap.hprof.gz")
	jvmtest.Text(t, "dump", "-o", dump, vm.Target())

	anyFile := []string{
		"histo", "instances Holders$Session", "inspect Holders.SESSIONS", "retained --depth 2", "path Holders.leak", "footprint Holders.SESSIONS",
		"duplicates", "estimate", "stack", "classes", "loaders", "props", "info", "diff " + snapshot,
	}
	ofJVM := []string{"compressed-refs", "layout HashMap", "flags", "counters", "vmstructs Klass", "stack --mixed --locks"}
	for file, commands := range map[string][]string{dump: anyFile, snapshot: append(ofJVM, anyFile...)} {
		for _, command := range commands {
			args := append(strings.Fields(command), file)
			want, _ := run(jvmtest.Binary(t), args...)
			if got, exit := run(filesOnly, args...); exit != 0 || got != want {
				t.Errorf("%q exits with %d and prints\n%.400s\nwant\n%.400s", args, exit, got, want)
			}
		}
	}
	for _, command := range []string{"dump", "report", "snapshot"} {
		full, own := filepath.Join(dir, command+".full"), filepath.Join(dir, command+".own")
		jvmtest.Text(t, command, "-o", full, snapshot)
		if out, exit := run(filesOnly, command, "-o", own, snapshot); exit != 0 {
			t.Fatalf("%s: %s", command, out)
		}
		if out, _ := run(filesOnly, command, "-o", own, snapshot); !strings.Contains(out, "exists already") || !bytes.Equal(readBytes(t, own), readBytes(t, full)) {
			t.Errorf("%s wrote another file than the full build, or replaced it: %s", command, out)
		}
	}
	if drafts, _ := filepath.Glob(filepath.Join(dir, ".jsa-*")); drafts != nil {
		t.Errorf("left behind: %q", drafts)
	}
	for _, args := range [][]string{{"histo", vm.Target()}, {"histo", "Holders"}, {"ps"}, {"trace", "gc", vm.Target()}} {
		if out, exit := run(filesOnly, args...); exit == 0 || strings.Count(out, "\n") != 1 || !strings.Contains(out, "reads only heap dumps, snapshots and cores") {
			t.Errorf("%q exits with %d and prints %q", args, exit, out)
		}
	}
}
