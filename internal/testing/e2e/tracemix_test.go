package e2e

import (
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// checkShares wants each class with a tenth of the bytes within 15%.
func checkShares(t *testing.T, command string, truth jvmtest.Truth, summary workLine) {
	t.Helper()
	var total, worst float64
	for class := range truth {
		total += float64(truth.Int(t, class))
	}
	for class := range truth {
		got, want := float64(rowNamed(summary.Classes, class).Bytes), float64(truth.Int(t, class))
		if want < total/10 {
			continue
		}
		if worst = max(worst, math.Abs(got-want)/want); math.Abs(got-want) > 0.15*want {
			t.Errorf("%s: %.0f bytes of %s, want about %.0f", command, got, class, want)
		}
	}
	t.Logf("%s: at worst %.1f%% off, with %.0f%% of the bytes counted", command, 100*worst, 100*float64(summary.Counted)/total)
}

func TestTraceAllocOfMixtures(t *testing.T) {
	releases := jvmtest.Set{"8", "27"}
	if os.Getenv("JSA_BUSY_RUNS") != "" {
		releases = jvmtest.Matrix.With(jvmtest.Set{"10", "20", "22", "23", "24"})
	}
	jvmtest.EachCollector(t, releases, jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		jvmtest.NeedTracing(t)
		heap, megabytes := "-Xmx512m", 1000
		switch {
		case gc == jvmtest.Epsilon:
			heap, megabytes = "-Xmx1g", 250
		case jdk.Release == 8 && gc != jvmtest.G1:
			// No probe sees the large arrays here, so they are a sample too, and it takes more of them.
			megabytes = 4000
		}
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Mixtures", Flags: append(jdk.Flags(gc, heap), jvmtest.DefaultCompilation...)})
		for _, command := range []string{fmt.Sprint("large ", megabytes), fmt.Sprint("rhythm ", megabytes), fmt.Sprint("phases ", megabytes), "threads 40"} {
			truth, _, summary := traceWork(t, vm, command, "alloc")
			checkShares(t, command, truth, summary)
		}
	})
}

// Under these collectors, the code of JDK 8's C1 passes a probe only when eden is full.
func TestTraceAllocOfUnseenBuffers(t *testing.T) {
	jvmtest.EachCollector(t, jvmtest.Set{"8"}, []jvmtest.Collector{jvmtest.Serial, jvmtest.Parallel}, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		jvmtest.NeedTracing(t)
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Mixtures", Flags: jdk.Flags(gc, "-Xmx512m", "-XX:TieredStopAtLevel=1")})
		for _, command := range []string{"rhythm 1000", "threads 40"} {
			truth, _, summary := traceWork(t, vm, command, "alloc")
			checkShares(t, command, truth, summary)
		}
	})
}
