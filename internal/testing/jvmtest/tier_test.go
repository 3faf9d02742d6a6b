package jvmtest

import (
	"fmt"
	"slices"
	"testing"
)

func TestQuickAndRestMakeUpTheWhole(t *testing.T) {
	var cells []int
	for n := range 60 {
		cells = append(cells, n)
		sampled := map[int]bool{}
		for i := range 200 {
			name := fmt.Sprint("Test", i)
			few, others := sample(quick, name, cells), sample(rest, name, cells)
			if len(few) == 0 || len(few) > 1+n/sampleStride {
				t.Fatalf("%s gets %v of %d cells", name, few, len(cells))
			}
			if both := slices.Sorted(slices.Values(slices.Concat(few, others))); !slices.Equal(both, sample(whole, name, cells)) {
				t.Fatalf("%s gets %v and %v of %d cells", name, few, others, len(cells))
			}
			for _, cell := range few {
				sampled[cell] = true
			}
		}
		if len(sampled) != len(cells) {
			t.Errorf("all tests together sample %d of %d cells", len(sampled), len(cells))
		}
	}
}

func TestLineageHoldsSubtestsAlone(t *testing.T) {
	var l lineage
	t.Run("jdk1", func(inner *testing.T) {
		l.add(inner)
		inner.Run("G1", func(sub *testing.T) {
			if !l.has(sub) || !l.has(inner) || l.has(t) {
				sub.Errorf("the subtest: %v, the test: %v, its parent: %v", l.has(sub), l.has(inner), l.has(t))
			}
		})
	})
}
