package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// bothCores is held by a test whose JVM takes all the processor time that it can get.
var bothCores sync.Mutex

func takeBothCores(t *testing.T) {
	bothCores.Lock()
	t.Cleanup(bothCores.Unlock)
}

// busyFlags make each collector work all the time on a small heap.
func busyFlags(jdk jvmtest.JDK, gc jvmtest.Collector) []string {
	flags := append([]string{"-Xms48m", "-Xmx48m"}, jvmtest.DefaultCompilation...)
	switch gc {
	case jvmtest.Epsilon:
		return append(flags, "-Xmx2g")
	case jvmtest.Serial, jvmtest.Parallel:
		return append(flags, "-Xmn12m")
	case jvmtest.CMS, jvmtest.G1:
		return append(flags, "-Xmn12m", "-XX:+ExplicitGCInvokesConcurrent")
	case jvmtest.Shenandoah:
		return append(flags, "-XX:ShenandoahGCHeuristics=aggressive")
	case jvmtest.ZGC, jvmtest.GenZGC:
		flags = append(flags, "-Xmx96m", "-XX:ZFragmentationLimit=1")
		if jdk.Release == 17 || jdk.Release >= 25 {
			flags = append(flags, "-XX:+ZStressRelocateInPlace")
		}
	}
	return flags
}

func startBusy(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, flags ...string) *jvmtest.JVM {
	t.Helper()
	takeBothCores(t)
	return jdk.Start(t, jvmtest.Fixture{Class: "Busy", Flags: jdk.Flags(gc, append(busyFlags(jdk, gc), flags...)...), Args: []string{string(gc)}})
}

func TestBusyJVMIsCountedExactly(t *testing.T) {
	jvmtest.EachCollector(t, jvmtest.Matrix, jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := startBusy(t, jdk, gc)
		checkBusy(t, vm, "allocating")
		if gc != jvmtest.Epsilon && (gc != jvmtest.ZGC || jdk.Release > 11) { // those unload no classes
			vm.Send(t, "unload")
			checkBusy(t, vm, "unloading")
		}
		if jdk.Release >= 21 {
			maps.Copy(vm.Truth, vm.Send(t, "park"))
			checkBusy(t, vm, "virtual threads")
		}
		if vm.Send(t, "collections").Int(t, "collections") == 0 && gc != jvmtest.Epsilon {
			t.Error("the JVM never collected")
		}
	})
}

// With compact headers, forwarding an object overwrites its class.
func TestBusyJVMWithCompactHeaders(t *testing.T) {
	collectors := []jvmtest.Collector{jvmtest.Parallel, jvmtest.G1, jvmtest.Shenandoah, jvmtest.GenZGC}
	jvmtest.EachCollector(t, jvmtest.Set{"25"}, collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := startBusy(t, jdk, gc, "-XX:+UseCompactObjectHeaders")
		vm.Send(t, "unload")
		maps.Copy(vm.Truth, vm.Send(t, "park"))
		checkBusy(t, vm, "virtual threads")
	})
}

// checkBusy puts the Busy fixture through every command that reads objects.
func checkBusy(t *testing.T, vm *jvmtest.JVM, phase string) {
	t.Helper()
	repeatHisto(t, vm, phase)
	live := jvmtest.JSON[histoResult](t, "histo", "--live", vm.Target())
	if wrong := miscounted(t, live.rows(), vm.Truth); wrong != "" {
		t.Errorf("%s, histo --live: %s", phase, wrong)
	}
	if got, want := jvmtest.JSON[instancesResult](t, "instances", "Busy$Juggled", vm.Target()), vm.Truth.Int(t, "count Busy$Juggled"); got.Count != want || int64(len(got.Instances)) != want {
		t.Errorf("%s, instances: %+v, want %d", phase, got, want)
	}
	stride := vm.Truth.Int(t, "stride")
	milestones := inspectValue(t, vm, "Busy.MILESTONES", "--depth", "3").Elements
	if want := vm.Truth.Int(t, "count Busy$Node") / stride; int64(len(milestones)) != want {
		t.Errorf("%s, inspect: %d milestones, want %d", phase, len(milestones), want)
	}
	for i, node := range milestones {
		id := int64(i) * stride
		want := fmt.Sprintf("id=%d name=node %d next=Busy$Node, id=%d name=null next=Busy$Node", id, id, id+1)
		if got := node.fieldList() + ", " + node.Fields[len(node.Fields)-1].fieldList(); got != want {
			t.Errorf("%s, inspect: %s, want %s", phase, got, want)
		}
	}
}

// soakRuns is how often to repeat a command, which `make soak` raises.
func soakRuns(t *testing.T, usual int) int {
	t.Helper()
	runs, err := strconv.Atoi(cmp.Or(os.Getenv("JSA_BUSY_RUNS"), strconv.Itoa(usual)))
	if err != nil || runs < 1 {
		t.Fatal("JSA_BUSY_RUNS must be a positive number")
	}
	return runs
}

// repeatHisto wants an exact and complete histogram in every run, and logs the figures for `make soak`.
func repeatHisto(t *testing.T, vm *jvmtest.JVM, phase string) {
	t.Helper()
	runs := soakRuns(t, 20)
	var stops []int
	var pauses []float64
	exact := 0
	for i := range runs {
		run := jvmtest.Run(t, "histo", vm.Target())
		n, pause := stopsAndPause(t, run)
		stops, pauses = append(stops, n), append(pauses, pause)
		if run.Exit != 0 {
			t.Errorf("%s, run %d: exit %d: %s", phase, i, run.Exit, run.Stderr)
		} else if wrong := miscounted(t, jvmtest.ParseHistogram(t, run.Stdout), vm.Truth); wrong != "" {
			t.Errorf("%s, run %d: %s%s", phase, i, wrong, run.Stderr)
		} else {
			exact++
		}
	}
	slices.Sort(stops)
	slices.Sort(pauses)
	t.Logf("soak: %-52s %-16s exact %d/%d  stops median %d worst %d  pause median %.1f ms worst %.1f ms",
		t.Name(), phase, exact, runs, stops[runs/2], stops[runs-1], pauses[runs/2], pauses[runs-1])
}

var pauseNote = regexp.MustCompile(`paused for ([0-9.]+) ms(?: in (\d+) stops)?`)

// stopsAndPause reads what a run said on stderr. The pause is in milliseconds.
func stopsAndPause(t *testing.T, run jvmtest.Result) (stops int, pause float64) {
	t.Helper()
	match := pauseNote.FindStringSubmatch(run.Stderr)
	if match == nil {
		t.Fatalf("no pause is stated: %v", run)
	}
	pause, _ = strconv.ParseFloat(match[1], 64)
	stops, _ = strconv.Atoi(cmp.Or(match[2], "1"))
	return stops, pause
}

// miscounted describes where a histogram differs from what a fixture said as "count CLASS".
func miscounted(t *testing.T, got jvmtest.Histogram, truth jvmtest.Truth) (wrong string) {
	t.Helper()
	counts := got.ByName()
	for key := range truth {
		if class, ok := strings.CutPrefix(key, "count "); ok && counts[class].Instances != truth.Int(t, key) {
			wrong += fmt.Sprintf("%d instances of %s, but the fixture made %s; ", counts[class].Instances, class, truth[key])
		}
	}
	return wrong
}
