package trace

import "testing"

// The real JVMs of the end-to-end test all have symbols, and counts that can be read.
func TestAPauseIsNotNamedWithoutEvidence(t *testing.T) {
	before := tally{7, 2, true}
	for _, c := range []struct {
		evidence
		want pauseKind
	}{
		{evidence{operation: "G1CollectForAllocation", before: before, after: tally{8, 2, true}}, youngOrMixed},
		{evidence{operation: "G1CollectForAllocation", before: before, after: tally{8, 3, true}}, fullPause},
		{evidence{operation: "G1Concurrent", before: before, after: before}, remarkOrCleanup},
		{evidence{operation: "GenCollectForAllocation", before: before, after: before, neverMixed: true}, noCollection},
		{evidence{operation: "GenCollectForAllocation", before: before, neverMixed: true}, unknownPause},
		{evidence{operation: "GenCollectForAllocation", before: before, after: tally{8, 900, true}, neverMixed: true}, unknownPause},
		{evidence{operation: "ZOperation", before: before, after: tally{8, 3, true}, neverMixed: true}, unknownPause},
		{evidence{before: before, after: tally{8, 2, true}, neverMixed: true}, unknownPause},
	} {
		if got := c.kind(); got != c.want {
			t.Errorf("%+v is %s, want %s", c.evidence, got, c.want)
		}
	}
}
