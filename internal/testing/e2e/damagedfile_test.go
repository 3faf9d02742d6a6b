package e2e

import (
	"debug/elf"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestFlippedBitNeverChangesAnAnswerSilently(t *testing.T) {
	t.Parallel()
	name := takeSnapshot(t, startStill(t, jvmtest.Any(t), jvmtest.Serial).Target()).File
	want, whole := jvmtest.Text(t, "duplicates", name), readBytes(t, name)
	core, err := elf.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer core.Close()
	// The heap comes last, and the command reads all of it.
	const heapEnd = 512 << 10
	random, noticed := rand.New(rand.NewPCG(5, 6)), 0
	for i := range 18 {
		at := []int{random.IntN(int(core.Progs[0].Filesz)), random.IntN(len(whole)), len(whole) - 1 - random.IntN(heapEnd)}[i%3]
		overwrite(t, name, at, whole[at]^1<<random.IntN(8))
		switch r := jvmtest.Run(t, "duplicates", name); {
		case r.Exit != 0 && strings.Contains(r.Stderr, "damaged"):
			noticed++
		case r.Exit != 0 || r.Stdout != want || i%3 != 1:
			t.Errorf("a flip in byte %d of %d: %v", at, len(whole), r)
		}
		if i == 2 {
			checkMentions(t, jvmtest.Run(t, "snapshot", name, "-o", os.DevNull).Stderr, "cannot be made", "damaged")
		}
		overwrite(t, name, at, whole[at])
	}
	t.Logf("%d flips were noticed, and the others lay in blocks that were not read", noticed)
}

func overwrite(t *testing.T, name string, at int, value byte) {
	t.Helper()
	file, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteAt([]byte{value}, int64(at)); err != nil {
		t.Fatal(err)
	}
}
