package e2e

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestHistoOfADatabaseUnderLoad(t *testing.T) {
	t.Parallel()
	const runs = 3
	collectors := []jvmtest.Collector{jvmtest.G1, jvmtest.ZGC, jvmtest.GenZGC, jvmtest.Shenandoah}
	jvmtest.EachCollector(t, jvmtest.Set{"17", "25", "27"}, collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		// By default a full collection leaves some dead space in place, which jcmd counts as filler arrays.
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Database", Flags: jdk.Flags(gc, "-XX:MarkSweepDeadRatio=0"), Args: []string{jvmtest.H2(t)}})
		for range runs {
			vm.Send(t, "progress")
			checkKnownCounts(t, jvmtest.JSON[histoResult](t, "histo", vm.Target()).rows(), vm.Truth)
			checkKnownCounts(t, jvmtest.JSON[histoResult](t, "histo", "--live", vm.Target()).rows(), vm.Truth)
		}
		vm.Send(t, "rest")
		vm.Histogram(t) // the first jcmd allocates
		got := jvmtest.JSON[histoResult](t, "histo", "--live", vm.Target()).rows()
		checkTotalsWithin(t, 0.001, got, vm.Histogram(t))
	})
}

// checkTotalsWithin compares the totals of two histograms, and names the classes that differ most.
func checkTotalsWithin(t *testing.T, share float64, got, want jvmtest.Histogram) {
	t.Helper()
	near := func(got, want int64) bool { return math.Abs(float64(got-want)) <= share*float64(want) }
	g, w := got.Total(), want.Total()
	t.Logf("jsa counts %+v, jcmd %+v", g, w)
	if near(g.Instances, w.Instances) && near(g.Bytes, w.Bytes) {
		return
	}
	ours, theirs := got.ByName(), want.ByName()
	both := maps.Clone(ours)
	maps.Copy(both, theirs)
	gap := func(name string) int { return int(math.Abs(float64(ours[name].Bytes - theirs[name].Bytes))) }
	var rows []string
	for _, name := range slices.SortedFunc(maps.Keys(both), func(a, b string) int { return gap(b) - gap(a) })[:8] {
		rows = append(rows, fmt.Sprintf("%s: jsa %v, jcmd %v", name, ours[name], theirs[name]))
	}
	t.Errorf("the totals differ by more than %g%%:\n%s", 100*share, strings.Join(rows, "\n"))
}
