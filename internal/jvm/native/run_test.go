package native

import (
	"testing"

	"github.com/jsa-tools/jsa/target"
)

func TestRunKeepsBothEnds(t *testing.T) {
	for _, n := range []int{1, keptAtEachEnd + 1, 2 * keptAtEachEnd, 2*keptAtEachEnd + 1, 5*keptAtEachEnd + 7} {
		var run frameRun
		for i := range n {
			run.add(Frame{PC: target.Address(i)})
		}
		next := 0
		for _, f := range run.ends() {
			if f.Stub == Cut {
				next += f.LeftOut
			} else if next++; f.PC != target.Address(next-1) {
				t.Fatalf("of %d frames, number %d stands in the place of %d", n, f.PC, next-1)
			}
		}
		if next != n {
			t.Errorf("%d of %d frames are listed or counted", next, n)
		}
	}
}
