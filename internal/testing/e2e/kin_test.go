package e2e

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestSubtypesFinalizersAndLoaders(t *testing.T) {
	t.Parallel()
	collectors := map[int]jvmtest.Collector{8: jvmtest.Parallel, 11: jvmtest.Serial, 17: jvmtest.G1, 21: jvmtest.GenZGC, 25: jvmtest.G1, 27: jvmtest.Shenandoah}
	jvmtest.Each(t, jvmtest.Set{"8", "11", "17", "21", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		gc := collectors[jdk.Release]
		// Only the fixture collects.
		flags := []string{"-Xint", "-Xms256m", "-Xmx256m", "-Xmn128m"}
		if gc == jvmtest.GenZGC {
			flags = []string{"-Xint", "-Xms32m", "-Xmx1g", "-XX:+UnlockDiagnosticVMOptions", "-XX:-ZProactive"}
		}
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Kin", Flags: jdk.Flags(gc, flags...)})
		checkSubtypes(t, vm)
		checkFinalizer(t, vm)
		checkLeakedLoaders(t, vm)
		checkWrappers(t, vm)
	})
}

func checkSubtypes(t *testing.T, vm *jvmtest.JVM) {
	type subtype struct {
		Name      string
		Instances int
	}
	type counts struct {
		Count    int
		Included bool `json:"includes_subtypes"`
		Below    int  `json:"subtype_instances"`
		Subtypes []subtype
	}
	rectangles, squares, circles := subtype{"Kin$Rectangle", 30}, subtype{"Kin$Square", 20}, subtype{"Kin$Circle", 10}
	for class, want := range map[string]counts{
		"Kin.Shape":     {60, true, 60, []subtype{rectangles, squares, circles}},
		"Kin.Polygon":   {50, true, 50, []subtype{rectangles, squares}},
		"Kin.Rectangle": {30, false, 20, []subtype{squares}},
	} {
		for _, command := range []string{"instances", "path"} {
			if diff := cmp.Diff(want, jvmtest.JSON[counts](t, command, class, vm.Target())); diff != "" {
				t.Errorf("%s %s: %s", command, class, diff)
			}
		}
	}
	checkMentions(t, jvmtest.Text(t, "instances", "Kin.Round", vm.Target()), "10 instances", "SUBTYPE", "CLASS", "Kin$Circle")
	checkMentions(t, jvmtest.Text(t, "instances", "--live", "Kin.Rectangle", vm.Target()), "30 instances", "Kin$Square has 20 more")
}

func checkFinalizer(t *testing.T, vm *jvmtest.JVM) {
	type row struct {
		Path, Class string
		Count       int64
		Retained    int64 `json:"retained_bytes"`
		Waits       bool  `json:"waits_for_finalizer"`
	}
	type tree struct {
		Soft    int64 `json:"soft_bytes"`
		Waiting int64 `json:"finalizer_bytes"`
		Queued  int64 `json:"finalizer_queued_bytes"`
		Holders []row
	}
	each := vm.Truth.Int(t, "array") + jvmtest.JSON[instancesResult](t, "instances", "Kin.Cached", vm.Target()).Instances[0].Size
	got := jvmtest.JSON[tree](t, "retained", vm.Target())
	for _, want := range []row{{"the finalizer's queue", "Kin$Queued", 200, 200 * each, true}, {"garbage that is not queued yet", "Kin$Late", 100, 100 * each, true}} {
		if !slices.Contains(got.Holders, want) {
			t.Errorf("no holder %+v among %+v", want, got.Holders[:8])
		}
	}
	// JDK 8 has a few objects with finalizers of its own, which may be queued too.
	if unqueued := got.Waiting - got.Queued; got.Queued < 200*each || got.Queued > 210*each || unqueued < 100*each || unqueued >= 101*each {
		t.Errorf("%d bytes wait for the finalizer and %d are queued, want 300 and 200 times %d", got.Waiting, got.Queued, each)
	}
	for class, want := range map[string]heldPath{
		"Kin.Queued": {Root: "the finalizer's queue", Reachability: "finalizer", Instances: 200},
		"Kin.Late":   {Root: "garbage that is not queued yet", Reachability: "finalizer", Instances: 100},
		"Kin.Cached": {Root: "static field Kin.cached", Reachability: "soft", Instances: 1},
	} {
		if p := jvmtest.JSON[heldPath](t, "path", class, vm.Target()); p.Root != want.Root || p.Reachability != want.Reachability || p.Instances != want.Instances {
			t.Errorf("%s has the path %+v, want %+v", class, p, want)
		}
	}
	checkMentions(t, jvmtest.Text(t, "retained", vm.Target()), "B waits for the finalizer", "(waits for the finalizer)")

	// What only a weak reference reaches is not softly held, however the object is named.
	shapes := inspectValue(t, vm, "Kin.SHAPES", "--depth", "0").Address
	if under := jvmtest.JSON[tree](t, "retained", "--under", shapes, vm.Target()); under.Soft != got.Soft {
		t.Errorf("%d bytes are softly held, but %d with --under an address", got.Soft, under.Soft)
	}
}

func checkLeakedLoaders(t *testing.T, vm *jvmtest.JVM) {
	paths := jvmtest.JSON[heldPath](t, "path", "Kin.Plug", vm.Target()).Paths
	if len(paths) != 2 || paths[0].Root != "static field Kin.LEAK" || paths[0].Instances != 50 || paths[1].Instances != 3 {
		t.Errorf("the loaders have %d paths, which start with %+v", len(paths), paths[:min(len(paths), 2)])
	}
}

// A wrapper is looked through, whatever others of its class hold.
func checkWrappers(t *testing.T, vm *jvmtest.JVM) {
	wrappers := jvmtest.JSON[heldTree](t, "retained", "--under", "Kin.WRAPPERS", "--depth", "2", vm.Target()).Holders
	if below := rowAt(t, wrappers, "Kin.WRAPPERS[1]").Holders; len(below) != 2 || below[0].Class != "Kin$Item" {
		t.Errorf("under the wrapper are %+v, want its two items", below)
	}
}
