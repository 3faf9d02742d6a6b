package e2e

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// TestAfterConcurrentCollectorsMovedObjects reads heaps in which references are coloured, stale or both.
func TestAfterConcurrentCollectorsMovedObjects(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Matrix.With(jvmtest.Smoke), jvmtest.Traced, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		// With this much room no cycle starts by itself, so addresses hold from one command to the next.
		flags := jdk.Flags(gc, "-Xms32m", "-Xmx1g", "-XX:ShenandoahGarbageThreshold=1", "-XX:ShenandoahImmediateThreshold=100")
		if gc == jvmtest.ZGC || gc == jvmtest.GenZGC {
			flags = jdk.Flags(gc, "-Xms32m", "-Xmx1g", "-XX:-ZProactive")
		}
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Values", Flags: flags, Args: []string{"unaged"}})
		vm.Send(t, "crowd")
		before := inspectValue(t, vm, "Values.kept", "--depth", "1").Elements
		vm.Send(t, "drop")
		after := inspectValue(t, vm, "Values.kept").Elements
		var moved []int
		for i, kept := range after {
			if got := kept.fieldList(); got != fmt.Sprint("id=", i) {
				t.Fatalf("kept[%d] has %s", i, got)
			}
			if kept.Address != before[i].Address {
				moved = append(moved, i)
			}
		}
		if len(moved) == 0 {
			t.Fatal("the collection moved nothing")
		}
		checkValuesOfAnyAge(t, vm)
		checkKeptAddresses(t, vm, after, moved[len(moved)/2])
		checkTwinLoaders(t, vm)
		checkReachableHisto(t, vm)
	})
}

func checkKeptAddresses(t *testing.T, vm *jvmtest.JVM, kept []inspected, moved int) {
	listed := map[string]bool{}
	for _, instance := range jvmtest.JSON[instancesResult](t, "instances", "Values$Kept", vm.Target()).Instances {
		listed[instance.Address] = true
	}
	for i, o := range kept {
		if !listed[o.Address] || len(listed) != len(kept) {
			t.Fatalf("instances lists %d of %d objects; kept[%d] at %s is among them: %t", len(listed), len(kept), i, o.Address, listed[o.Address])
		}
	}
	if got := inspectValue(t, vm, kept[moved].Address).fieldList(); got != fmt.Sprint("id=", moved) {
		t.Errorf("the address of kept[%d] holds %s", moved, got)
	}
	address, err := strconv.ParseUint(kept[moved].Address, 0, 64)
	if err != nil {
		t.Fatal(err)
	}
	huge, err := strconv.ParseUint(inspectValue(t, vm, "Values.HUGE", "--top", "1").Address, 0, 64)
	if err != nil {
		t.Fatal(err)
	}
	for at, want := range map[uint64]string{
		address + 8:    "8 bytes into the Values$Kept",
		huge + 400_000: "400000 bytes into the int[]",
		// No other object is large enough to share its page or regions, and it does not fill them.
		huge + 4_001_024: "not an object",
	} {
		if r := jvmtest.Run(t, "inspect", fmt.Sprintf("%#x", at), vm.Target()); r.Exit != codeNoSuch {
			t.Errorf("want exit %d from %v", codeNoSuch, r)
		} else {
			checkMentions(t, r.Stderr, want)
		}
	}
}

func checkTwinLoaders(t *testing.T, vm *jvmtest.JVM) {
	all := layoutsOf(t, vm, "Values$Parent")
	if len(all) != 3 {
		t.Fatalf("got %+v, want 3 classes", all)
	}
	twin := layoutOf(t, vm, "--loader", "twin1", "Values$Parent")
	checkMentions(t, twin.Loader, "twin1")
	if got := inspectValue(t, vm, twin.LoaderAddress+".name"); got.Value != "twin1" {
		t.Errorf("the loader at %s is named %v", twin.LoaderAddress, got)
	}
	if got := layoutOf(t, vm, "--loader", twin.LoaderAddress, "Values$Parent"); got.Loader != twin.Loader {
		t.Errorf("--loader %s picks %s", twin.LoaderAddress, got.Loader)
	}
}

// checkReachableHisto compares with jcmd, which under these collectors traces too, even with -all.
func checkReachableHisto(t *testing.T, vm *jvmtest.JVM) {
	vm.Histogram(t, "-all") // the first jcmd allocates
	run := jvmtest.Run(t, "histo", vm.Target(), "--json")
	got, want := jvmtest.Decode[histoResult](t, run), vm.Histogram(t, "-all")
	if run.Exit != 0 || !got.Live {
		t.Fatalf("want a complete, live answer from %v", run)
	}
	checkMentions(t, run.Stderr, "only reachable objects")
	if got, want := got.rows().ByName()["Values$Kept"], want.ByName()["Values$Kept"]; got != want {
		t.Errorf("Values$Kept: %+v, jcmd has %+v", got, want)
	}
	checkTotalsWithin(t, 0.01, got.rows(), want)
}
