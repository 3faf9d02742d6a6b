package e2e

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type liveResult struct {
	histoResult
	Conservative jvmtest.Count `json:"conservative"`
}

func TestLiveKeepsWhatAFullCollectionWould(t *testing.T) {
	t.Parallel()
	library := jvmtest.Toolkit(t).CompileC(t, "roots.c", "-shared", "-fPIC")
	run := func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, flags ...string) {
		// Nothing collects after the fixture has dropped its objects, and both compilers get to work.
		flags = slices.Concat([]string{"-Xms256m", "-Xmx256m", "-Xmn64m", "-Xbatch", "-XX:TieredStopAtLevel=4"}, flags)
		checkLive(t, gc, jdk.Start(t, jvmtest.Fixture{Class: "Roots", Flags: jdk.Flags(gc, flags...), Args: []string{library}}))
	}
	jvmtest.EachCollector(t, jvmtest.Matrix, jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) { run(t, jdk, gc) })
	t.Run("smoke", func(t *testing.T) {
		t.Parallel()
		jvmtest.Each(t, jvmtest.Smoke, func(t *testing.T, jdk jvmtest.JDK) { run(t, jdk, jvmtest.G1) })
	})
	for _, flags := range []string{"-XX:+UseCompactObjectHeaders", "-XX:-UseCompressedOops -XX:ObjectAlignmentInBytes=16", "-XX:HeapBaseMinAddress=33g"} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			run(t, jvmtest.Need(t, "25"), jvmtest.Parallel, strings.Fields(flags)...)
		})
	}
}

// Concurrent collectors leave a waiting thread's references as they were, and use the old pages again.
func TestLiveFollowsStaleStacks(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Matrix, jvmtest.Traced, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "StaleStack", Flags: jdk.Flags(gc, "-Xmx512m", "-Xbatch")})
		checkKnownCounts(t, jvmtest.JSON[histoResult](t, "histo", "--live", vm.Target()).rows(), vm.Truth)
	})
}

func TestLiveKeepsTheLocalsThatTheCollectorKeeps(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Matrix, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Handlers", Flags: []string{"-Xint"}})
		got, want := jvmtest.JSON[histoResult](t, "histo", "--live", vm.Target()).rows().ByName(), vm.Histogram(t).ByName()
		counts := map[string]int64{"KeptFromBeforeTry": 2, "KeptByHandler": 2, "LostPastHandler": 0, "LostInHandler": 0, "LostToAnInt": 0,
			"KeptFromBeforeAnyThrow": 2, "KeptThoughBrieflyAnInt": 2}
		if jdk.Release >= 27 {
			counts["KeptFromBeforeAnyThrow"], counts["KeptThoughBrieflyAnInt"] = 0, 0
		}
		for class, n := range counts {
			if class = "Handlers$" + class; got[class].Instances != n || want[class].Instances != n {
				t.Errorf("%s: jsa counts %d and jcmd %d, want %d", class, got[class].Instances, want[class].Instances, n)
			}
		}
	})
}

func checkLive(t *testing.T, gc jvmtest.Collector, vm *jvmtest.JVM) {
	t.Helper()
	live := jvmtest.JSON[liveResult](t, "histo", "--live", vm.Target())
	truth := vm.Truth
	if gc == jvmtest.Epsilon || gc == jvmtest.ZGC && vm.JDK.Release == 11 {
		// These unload no classes, so they keep what the classes hold.
		delete(truth, "count Roots$OfDeadLoader")
	}
	checkKnownCounts(t, live.rows(), truth)
	if !live.Live || live.SkippedBytes != 0 {
		t.Errorf("live = %t, skipped_bytes = %d", live.Live, live.SkippedBytes)
	}
	// Two frames hold two objects each. JNI references are not conservative, and there are 300.
	if n := live.Conservative.Instances; n < 4 || n >= 100 {
		t.Errorf("%d objects are labelled conservative", n)
	}
	if r := jvmtest.JSON[instancesResult](t, "instances", "--live", "Roots$BySoftReference", vm.Target()); r.Count != 100 || len(r.Instances) != 100 {
		t.Errorf("instances --live: count %d, %d listed, want 100", r.Count, len(r.Instances))
	}
	if slices.Contains(jvmtest.Walkable, gc) {
		// The garbage is still there, so leaving it out took no collection.
		if n := wholeHisto(t, vm).ByName()["Roots$Dropped"].Instances; n != 10_000 {
			t.Errorf("%d dropped objects are left in the heap, want 10000", n)
		}
	}
	if gc == jvmtest.Epsilon {
		return
	}

	total := func(h jvmtest.Histogram) jvmtest.Count {
		return slices.DeleteFunc(h, func(row jvmtest.Row) bool { return mayBeFiller(vm.JDK, row.Name) }).Total()
	}
	// The first jcmd allocates, and each collection gives the JDK's cleaners work that makes garbage for the next.
	// They do it when they get a processor, so jcmd must count the same before jsa looks and after.
	// Under ZGC and Shenandoah jcmd does not always collect, so the fixture does.
	collected := func() jvmtest.Count {
		vm.Send(t, "gc")
		return total(vm.Histogram(t))
	}
	vm.Histogram(t)
	var got jvmtest.Count
	want := collected()
	pollUntil(t, "the heap to settle", func() bool {
		before := want
		got = total(jvmtest.JSON[histoResult](t, "histo", "--live", vm.Target()).rows())
		want = collected()
		return math.Abs(float64(before.Instances-want.Instances)) < 10
	})
	if math.Abs(float64(got.Instances-want.Instances)) > 0.001*float64(want.Instances) || math.Abs(float64(got.Bytes-want.Bytes)) > 0.001*float64(want.Bytes) {
		t.Errorf("--live finds %+v, and jcmd %+v: more than 0.1%% apart", got, want)
	}
}
