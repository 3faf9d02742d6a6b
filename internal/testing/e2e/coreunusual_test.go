package e2e

import (
	"bytes"
	"debug/elf"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func listsMappedFiles(t *testing.T, core string) bool {
	t.Helper()
	file, err := elf.Open(core)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	notes, err := io.ReadAll(file.Progs[0].Open())
	if err != nil || file.Progs[0].Type != elf.PT_NOTE {
		t.Fatalf("the core does not start with notes: %v", err)
	}
	const typeAndName = "ELIF" + "CORE"
	return bytes.Contains(notes, []byte(typeAndName))
}

// The kernel leaves NT_FILE out if the paths come to more than 4 MB, or 16 MB at its highest setting.
func TestCoreWithoutItsListOfFiles(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25"}, func(t *testing.T, jdk jvmtest.JDK) {
		mapped := filepath.Join(t.TempDir(), strings.Repeat(strings.Repeat("d", 250)+"/", 14), "index")
		mustShell(t, `mkdir -p "${1%/*}"; echo data >"$1"`, mapped)
		vm := startStill(t, jdk, jvmtest.G1, "-Dmap="+mapped)
		live := readAnswers(t, vm.Target())
		core := kernelCore(t, vm.PID, vm.Dir)
		if listsMappedFiles(t, core) {
			t.Fatal("the core has NT_FILE")
		}
		live.check(t, core)
		checkStillItems(t, takeSnapshot(t, core).File)
	})
}

func TestSnapshotPackedWithZstd(t *testing.T) {
	t.Parallel()
	needToRun(t, "zstd", "--version")
	snap := takeSnapshot(t, startStill(t, jvmtest.Any(t), jvmtest.Serial).Target()).File
	packed := snap + ".zst"
	// From a pipe zstd does not know the size, so it keeps the whole window.
	for _, packer := range []string{"zstd --long=31", "pzstd"} {
		mustShell(t, `cat "$1" | `+packer+` -1 -q >"$2"`, snap, packed)
		checkStillItems(t, packed)
	}
	if err := os.Truncate(packed, 100); err != nil {
		t.Fatal(err)
	}
	checkMentions(t, jvmtest.Fails(t, 6, "histo", packed), "cut short")
}
