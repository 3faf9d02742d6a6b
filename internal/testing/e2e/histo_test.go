package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type histoResult struct {
	jvmtest.Outcome
	Classes []struct {
		Name      string `json:"name"`
		Instances int64  `json:"instances"`
		Bytes     int64  `json:"bytes"`
	} `json:"classes"`
	TotalInstances int64 `json:"total_instances"`
	TotalBytes     int64 `json:"total_bytes"`
	SkippedBytes   int64 `json:"skipped_bytes"`
	Live           bool  `json:"live"`
}

func (r histoResult) rows() jvmtest.Histogram {
	var h jvmtest.Histogram
	for _, c := range r.Classes {
		h = append(h, jvmtest.Row{Name: c.Name, Count: jvmtest.Count{Instances: c.Instances, Bytes: c.Bytes}})
	}
	return h
}

// withWideClassPointers holds the releases of the matrix that take -XX:-UseCompressedClassPointers.
var withWideClassPointers = jvmtest.Set{"8", "11", "17", "21", "25"}

// quietHeap keeps the heap still between two histograms: compiler threads allocate, and resizing collects.
var quietHeap = []string{"-Xint", "-Xms256m", "-Xmx256m", "-Xmn32m"}

func startCensus(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, flags ...string) *jvmtest.JVM {
	t.Helper()
	return jdk.Start(t, jvmtest.Fixture{
		Class: "Census",
		Flags: jdk.Flags(gc, slices.Concat(quietHeap, flags)...),
		Args:  []string{string(gc)},
	})
}

func TestHistoEqualsJcmd(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Matrix.With(jvmtest.Smoke), jvmtest.Walkable, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		checkCensus(t, startCensus(t, jdk, gc))
	})
}

func TestHistoWithOtherObjectLayouts(t *testing.T) {
	t.Parallel()
	for _, mode := range []struct {
		name       string
		flags      string
		jdks       jvmtest.Set
		collectors []jvmtest.Collector
	}{
		{"compact headers", "-XX:+UseCompactObjectHeaders", jvmtest.Set{"24", "25"}, jvmtest.Walkable},
		{"compact headers, oops off", "-XX:+UseCompactObjectHeaders -XX:-UseCompressedOops", jvmtest.Set{"25"}, []jvmtest.Collector{jvmtest.G1}},
		{"compact headers off", "-XX:-UseCompactObjectHeaders", jvmtest.Set{"27"}, []jvmtest.Collector{jvmtest.Parallel, jvmtest.G1}},
		{"oops off", "-XX:-UseCompressedOops", jvmtest.Matrix, []jvmtest.Collector{jvmtest.CMS, jvmtest.G1}},
		{"class pointers off", "-XX:-UseCompressedClassPointers", withWideClassPointers, []jvmtest.Collector{jvmtest.CMS, jvmtest.G1}},
		{"alignment 16", "-XX:ObjectAlignmentInBytes=16", jvmtest.Matrix, []jvmtest.Collector{jvmtest.CMS, jvmtest.G1}},
		{"heap based", "-XX:HeapBaseMinAddress=33g", jvmtest.Set{"8", "25"}, []jvmtest.Collector{jvmtest.Parallel}},
		{"no TLABs", "-XX:-UseTLAB", jvmtest.Set{"8", "25"}, []jvmtest.Collector{jvmtest.Serial}},
	} {
		t.Run(mode.name, func(t *testing.T) {
			t.Parallel()
			jvmtest.EachCollector(t, mode.jdks, mode.collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
				checkCensus(t, startCensus(t, jdk, gc, strings.Fields(mode.flags)...))
			})
		})
	}
}

func TestHistoAfterClassUnloading(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string]string{
		"full collection":  "-XX:-ExplicitGCInvokesConcurrent",
		"concurrent cycle": "-XX:+ExplicitGCInvokesConcurrent",
		// One bit of the mark bitmap then covers two words.
		"concurrent cycle, alignment 16": "-XX:+ExplicitGCInvokesConcurrent -XX:ObjectAlignmentInBytes=16",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			jvmtest.Each(t, jvmtest.Matrix, func(t *testing.T, jdk jvmtest.JDK) {
				flags := slices.Concat(quietHeap, strings.Fields(flags), []string{"-XX:MaxTenuringThreshold=0"})
				vm := jdk.Start(t, jvmtest.Fixture{Class: "Unloading", Flags: jdk.Flags(jvmtest.G1, flags...)})
				checkKnownCounts(t, wholeHisto(t, vm), vm.Truth)
				vm.Histogram(t, "-all") // the first jcmd allocates
				want := vm.Histogram(t, "-all")
				checkSameHistogram(t, jdk, wholeHisto(t, vm), want)
			})
		})
	}
}

// checkCensus puts one JVM through all the checks of histo and instances, because starting it costs the most.
func checkCensus(t *testing.T, vm *jvmtest.JVM) {
	t.Helper()
	// No jcmd has touched this JVM yet.
	checkKnownCounts(t, wholeHisto(t, vm), vm.Truth)

	// The first jcmd allocates. Each one retires the TLABs, so the threads take new ones and jsa goes first.
	vm.Histogram(t, "-all")
	truth := maps.Clone(vm.Truth)
	maps.Copy(truth, vm.Send(t, "allocate"))
	got := wholeHisto(t, vm)
	table := vm.Jcmd(t, "GC.class_histogram", "-all")
	want := jvmtest.ParseHistogram(t, table)
	checkKnownCounts(t, got, truth)
	checkSameHistogram(t, vm.JDK, got, want)

	checkJmapTable(t, vm.JDK, jvmtest.Text(t, "histo", vm.Target()), table)
	checkInstances(t, vm, want.ByName())

	if got, want := vm.Send(t, "collections").Int(t, "collections"), vm.Truth.Int(t, "collections"); got != want {
		t.Errorf("the JVM has collected %d times, but %d times before jsa ran", got, want)
	}
}

// wholeHisto runs histo, and checks that it left nothing out and adds up.
func wholeHisto(t *testing.T, vm *jvmtest.JVM) jvmtest.Histogram {
	t.Helper()
	r := jvmtest.JSON[histoResult](t, "histo", vm.Target())
	if r.SkippedBytes != 0 || r.Live || r.PauseMS <= 0 {
		t.Errorf("skipped_bytes = %d, live = %t, pause_ms = %g; want 0, false and a pause", r.SkippedBytes, r.Live, r.PauseMS)
	}
	rows := r.rows()
	if total := (jvmtest.Count{Instances: r.TotalInstances, Bytes: r.TotalBytes}); total != rows.Total() {
		t.Errorf("the total is %+v, but the classes add up to %+v", total, rows.Total())
	}
	return rows
}

// checkKnownCounts compares with what a fixture said as "count CLASS".
func checkKnownCounts(t *testing.T, got jvmtest.Histogram, truth jvmtest.Truth) {
	t.Helper()
	counts, known := got.ByName(), 0
	for key := range truth {
		if class, ok := strings.CutPrefix(key, "count "); ok {
			known++
			if got, want := counts[class].Instances, truth.Int(t, key); got != want {
				t.Errorf("%d instances of %s, but the fixture made %d", got, class, want)
			}
		}
	}
	if known == 0 {
		t.Error("the fixture said no counts")
	}
}

// mayBeFiller reports whether the JVM plugs holes in the heap with objects of the class.
func mayBeFiller(jdk jvmtest.JDK, class string) bool {
	if jdk.Release < 20 {
		return class == "[I" || class == "java.lang.Object"
	}
	return strings.Contains(class, "jdk.internal.vm.Filler")
}

// checkSameHistogram compares row by row, so that classes of one name in several loaders must stay apart.
func checkSameHistogram(t *testing.T, jdk jvmtest.JDK, got, want jvmtest.Histogram) {
	t.Helper()
	comparable := func(h jvmtest.Histogram) (rows []string) {
		for _, row := range h {
			if !mayBeFiller(jdk, row.Name) {
				rows = append(rows, fmt.Sprintf("%s: %d instances, %d bytes", row.Name, row.Instances, row.Bytes))
			}
		}
		slices.Sort(rows)
		return rows
	}
	if diff := cmp.Diff(comparable(want), comparable(got)); diff != "" {
		t.Errorf("histogram (-jcmd +jsa):\n%s", diff)
	}
	if jdk.Release >= 20 {
		return
	}
	// Real objects share these rows with fillers, of which jcmd sees the most: it makes one of each TLAB's tail.
	for _, class := range []string{"[I", "java.lang.Object"} {
		if got, most := got.ByName()[class], want.ByName()[class]; got.Instances == 0 || got.Instances > most.Instances || got.Bytes > most.Bytes {
			t.Errorf("%s: %+v, want some, and at most jcmd's %+v", class, got, most)
		}
	}
}
