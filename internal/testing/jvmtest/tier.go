package jvmtest

import (
	"hash/crc32"
	"os"
	"strings"
	"sync"
	"testing"
)

// A tier is the part of the suite that a run covers, as JSA_TIER names it. Quick and rest make up the whole,
// and have no JVM in common.
type tier string

const (
	whole tier = ""
	// quick has a sample of each test's cells, and the tests that have no cells.
	quick tier = "quick"
	// rest has the other cells, and the tests that call Slow.
	rest tier = "rest"
)

// sampleStride is the distance between the cells of a sample. It is a prime above the number of any
// JDK's collectors, so that a sample runs across both the JDKs and the collectors.
const sampleStride = 11

func currentTier(t testing.TB) tier {
	t.Helper()
	current := tier(os.Getenv("JSA_TIER"))
	if current != whole && current != quick && current != rest {
		t.Fatalf("JSA_TIER is %q, and must be %q, %q or empty", current, quick, rest)
	}
	return current
}

// sample returns the cells of the named test that belong to the tier. The name decides where the quick
// ones begin, so that a test always gets the same, and all tests together cover the matrix.
func sample[C any](current tier, test string, cells []C) []C {
	if current == whole || len(cells) == 0 {
		return cells
	}
	first := int(crc32.ChecksumIEEE([]byte(test)) % uint32(min(len(cells), sampleStride)))
	var chosen []C
	for i, cell := range cells {
		if (i%sampleStride == first) == (current == quick) {
			chosen = append(chosen, cell)
		}
	}
	return chosen
}

// A lineage is a set of running tests, each with its subtests.
type lineage struct{ names sync.Map }

func (l *lineage) add(t testing.TB) {
	l.names.Store(t.Name(), true)
	t.Cleanup(func() { l.names.Delete(t.Name()) })
}

func (l *lineage) has(t testing.TB) bool {
	for name := t.Name(); name != ""; name = name[:max(strings.LastIndex(name, "/"), 0)] {
		if _, ok := l.names.Load(name); ok {
			return true
		}
	}
	return false
}

var (
	// admitted holds the cells and the slow tests of this tier. All that they do is part of it.
	admitted lineage
	// undivided holds the tests that took a JDK outside any cell, and so are left out of the rest.
	undivided lineage
)

// covered returns those of a test's cells that this run covers. Each must be run with runCell.
func covered[C any](t *testing.T, cells []C) []C {
	t.Helper()
	skipIfShort(t)
	if admitted.has(t) {
		return cells
	}
	checkDivisible(t)
	return sample(currentTier(t), t.Name(), cells)
}

// runCell runs one of the cells that covered has returned, as a parallel subtest.
func runCell(t *testing.T, name string, test func(t *testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		admitted.add(t)
		t.Parallel()
		test(t)
	})
}

// Slow leaves a test to `make test-all`.
func Slow(t testing.TB) {
	t.Helper()
	skipIfShort(t)
	if admitted.has(t) {
		return
	}
	checkDivisible(t)
	if currentTier(t) == quick {
		t.Skip("run by `make test-all`")
	}
	admitted.add(t)
}

// enterTier skips a test that is about to take a JDK, unless this run covers it.
func enterTier(t testing.TB) {
	t.Helper()
	skipIfShort(t)
	if admitted.has(t) {
		return
	}
	if currentTier(t) == rest {
		t.Skip("run by `make test`")
	}
	undivided.add(t)
}

func checkDivisible(t testing.TB) {
	t.Helper()
	if undivided.has(t) {
		t.Fatal("JSA_TIER=rest would never get here, since Need or Any was called before: call Toolkit, or use a subtest")
	}
}

func skipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("left out by -short")
	}
}
