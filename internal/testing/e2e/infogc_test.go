package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type pauseSum struct {
	Kind   string
	Count  int64
	TimeMS float64 `json:"time_ms"`
}

type collectionSums struct {
	Collections int64
	Pauses      []pauseSum
	Untimed     string
	PausedMS    float64   `json:"paused_ms"`
	Percent     float64   `json:"paused_percent"`
	InProgress  *pauseSum `json:"in_progress"`
}

// beanKinds leaves out the beans that count cycles, as that of CMS's old generation does.
var beanKinds = map[string]string{
	"Copy": "young", "ParNew": "young", "PS Scavenge": "young", "G1 Young Generation": "young",
	"MarkSweepCompact": "full", "PS MarkSweep": "full", "G1 Old Generation": "full",
	"G1 Concurrent GC": "concurrent", "ZGC Pauses": "concurrent", "ZGC Minor Pauses": "minor", "ZGC Major Pauses": "major", "Shenandoah Pauses": "all",
}

func beanSums(t *testing.T, vm *jvmtest.JVM) map[string]pauseSum {
	sums := map[string]pauseSum{}
	for name, text := range vm.Send(t, "beans") {
		if sum := (pauseSum{Kind: beanKinds[name]}); sum.Kind != "" {
			if _, err := fmt.Sscan(text, &sum.Count, &sum.TimeMS); err != nil {
				t.Fatal(err)
			}
			sums[sum.Kind] = sum
		}
	}
	return sums
}

func TestInfoCountsThePauses(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Set{"8", "21", "27"}, collecting, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm, _ := startPausing(t, jdk, gc, "-XX:+UsePerfData", "-XX:+PerfDisableSharedMem")
		vm.Send(t, "collect")
		before := beanSums(t, vm)
		answers := []infoResult{jvmtest.JSON[infoResult](t, "info", vm.Target()), jvmtest.JSON[infoResult](t, "info", takeSnapshot(t, vm.Target()).File)}
		after := beanSums(t, vm)
		if len(before) == 0 {
			t.Fatal("no bean counts pauses")
		}
		for _, got := range answers {
			for kind, low := range before {
				// The beans round down, and their timers start and stop a little apart from the counters'.
				i, high := slices.IndexFunc(got.GC.Pauses, func(p pauseSum) bool { return p.Kind == kind }), after[kind]
				if i < 0 || got.GC.Pauses[i].Count < low.Count || got.GC.Pauses[i].Count > high.Count+1 ||
					got.GC.Pauses[i].TimeMS < low.TimeMS/2 || got.GC.Pauses[i].TimeMS > 2*high.TimeMS+50 {
					t.Errorf("got %+v, want from %+v to %+v", got.GC, low, high)
				}
			}
			if share := 100 * got.GC.PausedMS / float64(got.UptimeMS); got.GC.PausedMS <= 0 || got.GC.Percent < share-0.01 || got.GC.Percent > share+0.01 {
				t.Errorf("got %+v after %d ms", got.GC, got.UptimeMS)
			}
		}
	})
}

func TestInfoWithoutCountersSaysWhatIsNotKnown(t *testing.T) {
	t.Parallel()
	vm, _ := startPausing(t, jvmtest.Need(t, "25"), jvmtest.Serial, "-XX:-UsePerfData")
	vm.Send(t, "collect")
	beans, got := beanSums(t, vm), jvmtest.JSON[infoResult](t, "info", vm.Target()).GC
	if got.Collections != beans["young"].Count+beans["full"].Count || len(got.Pauses) > 0 || !strings.Contains(got.Untimed, "-XX:-UsePerfData") {
		t.Errorf("got %+v, and the JVM says %+v", got, beans)
	}
	if text := jvmtest.Text(t, "info", vm.Target()); !strings.Contains(text, fmt.Sprintf("so far: %d. Their kinds and time are not known", got.Collections)) {
		t.Errorf("got:\n%s", text)
	}
}

func TestInfoShowsAPauseInProgress(t *testing.T) {
	t.Parallel()
	vm := startCollecting(t, "-XX:+UsePerfData", "-XX:+PerfDisableSharedMem")
	var got infoResult
	pollUntil(t, "a pause to be seen", func() bool {
		got = jvmtest.JSON[infoResult](t, "info", vm.Target())
		return got.GC.InProgress != nil && got.GC.InProgress.TimeMS > 0
	})
	if now := got.GC.InProgress; now.Kind != "full" || now.TimeMS > float64(got.UptimeMS) || now.TimeMS > got.GC.PausedMS {
		t.Errorf("got %+v in %+v", now, got)
	}
}
