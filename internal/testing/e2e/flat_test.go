package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func needNext(t *testing.T) jvmtest.JDK {
	t.Helper()
	if !slices.Contains(jvmtest.Matrix, jvmtest.Next) {
		jvmtest.Skip(t, "only make test-next runs JDK "+jvmtest.Next)
	}
	return jvmtest.Need(t, jvmtest.Next)
}

func startFlattened(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, flags ...string) *jvmtest.JVM {
	t.Helper()
	// The interpreter calls descend, so that the compiled method has to unpack its arguments.
	all := []string{"--enable-preview", "-XX:+ShowHiddenFrames", "-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,Flattened::scalarized"}
	for _, name := range []string{"jdk.internal.misc", "jdk.internal.value", "java.time", "java.util"} {
		all = append(all, "--add-opens=java.base/"+name+"=ALL-UNNAMED")
	}
	return jdk.Start(t, jvmtest.Fixture{Class: "Flattened", Flags: jdk.Flags(gc, slices.Concat(all, flags)...)})
}

func TestFlatValuesAgreeWithTheJVM(t *testing.T) {
	jdk := needNext(t)
	t.Parallel()
	for _, c := range []struct {
		gc    jvmtest.Collector
		flags string
	}{
		{jvmtest.G1, "-XX:TieredStopAtLevel=4"},
		{jvmtest.Serial, "-XX:-UseCompactObjectHeaders"},
		{jvmtest.Parallel, "-XX:-UseCompressedOops -XX:TieredStopAtLevel=4"},
		{jvmtest.Shenandoah, "-XX:ObjectAlignmentInBytes=16"},
		{jvmtest.GenZGC, "-XX:TieredStopAtLevel=4"},
	} {
		t.Run(string(c.gc), func(t *testing.T) {
			t.Parallel()
			vm := startFlattened(t, jdk, c.gc, strings.Fields(c.flags)...)
			checkFlatLayouts(t, vm)
			vm.Send(t, "collect")
			checkFlatValues(t, vm)
			jvmtest.JSON[stackResult](t, "stack", "--virtual", vm.Target()).checkTraces(t, vm.Truth)
			checkFlatValuesInTheLibrary(t, vm)
			checkFlatCensus(t, vm)
			checkFlatHolders(t, vm)
		})
	}
}

type flatPart struct {
	NullMarker int64 `json:"null_marker_offset"`
}

type flatLayouts struct {
	Classes []struct {
		Fields []struct {
			Name   string
			Offset int64
			Flat   *flatPart
		}
		Array struct {
			Base        int64
			ElementSize int64 `json:"element_size"`
			Flat        *flatPart
		}
	}
}

func checkFlatLayouts(t *testing.T, vm *jvmtest.JVM) {
	flat := 0
	for _, class := range []string{"Flattened$Holder", "Flattened$Line", "Flattened$Route"} {
		for _, f := range jvmtest.JSON[flatLayouts](t, "layout", class, vm.Target()).Classes[0].Fields {
			got := fmt.Sprint(f.Offset, " false 0")
			if f.Flat != nil {
				flat, got = flat+1, fmt.Sprint(f.Offset, " true ", f.Flat.NullMarker)
			}
			if want := vm.Truth.Get(t, class+"."+f.Name); got != want {
				t.Errorf("%s.%s has the offset, flatness and null marker %s, and Unsafe says %s", class, f.Name, got, want)
			}
		}
	}
	if flat == 0 {
		t.Error("no field is flat")
	}
	var arrays []string
	for _, c := range jvmtest.JSON[flatLayouts](t, "layout", "Flattened$Point[]", vm.Target()).Classes {
		arrays = append(arrays, fmt.Sprint(c.Array.Base, c.Array.ElementSize, c.Array.Flat != nil))
	}
	want := []string{vm.Truth.Get(t, "points 3"), vm.Truth.Get(t, "points 5"), vm.Truth.Get(t, "points 7")}
	if slices.Sort(arrays); !slices.Equal(arrays, slices.Sorted(slices.Values(want))) {
		t.Errorf("the arrays have the base, element size and flatness %q, and Unsafe says %q", arrays, want)
	}
}

// spelledOut writes a value as Flattened.show does.
func spelledOut(v inspected) string {
	if v.Kind != "object" && v.Kind != "array" {
		return v.String()
	}
	var parts []string
	for _, e := range v.Elements {
		parts = append(parts, spelledOut(e))
	}
	for _, f := range v.Fields {
		// The JVM gives this byte to a value without fields.
		if f.Name != ".empty" {
			parts = append(parts, f.Name+"="+spelledOut(f))
		}
	}
	return "{" + strings.Join(parts, " ") + "}"
}

func checkFlatValues(t *testing.T, vm *jvmtest.JVM) {
	for _, name := range []string{"holder", "points", "dense", "boxed", "numbers"} {
		if got, want := spelledOut(inspectValue(t, vm, "Flattened."+name, "--depth", "8")), vm.Truth.Get(t, name); got != want {
			t.Errorf("%s is\n%s, and reflection says\n%s", name, got, want)
		}
	}
	for expr, want := range map[string]string{
		"holder.route.line.from.y": "-4", "holder.route.line.to": "null", "points[2].x": "7", "points[1]": "null", "tags[998].leaf.id": "1998",
	} {
		if got := inspectValue(t, vm, "Flattened."+expr).String(); got != want {
			t.Errorf("%s is %s, want %s", expr, got, want)
		}
	}
}

func checkFlatValuesInTheLibrary(t *testing.T, vm *jvmtest.JVM) {
	jvm, err := jsa.OpenPID(vm.PID, jsa.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = jvm.Close() }()
	id, err := jsa.Hold(t.Context(), jvm, func(v *jsa.View) (int64, error) {
		if !v.Eval("Flattened.holder").Ref("absent").IsNull() || !v.Eval("Flattened.dense").Element(4).Object().IsFlat() {
			t.Error("want a null, and a flat element")
		}
		return v.Eval("Flattened.tags").Element(6).Object().Ref("leaf").Field("id").Int()
	})
	if id != 1006 || err != nil {
		t.Errorf("the leaf has the id %d (%v), want 1006", id, err)
	}
}

func checkFlatCensus(t *testing.T, vm *jvmtest.JVM) {
	own := func(h jvmtest.Histogram) jvmtest.Histogram {
		return slices.DeleteFunc(h, func(row jvmtest.Row) bool { return !strings.Contains(row.Name, "Flattened") })
	}
	want := own(vm.Histogram(t))
	checkSameHistogram(t, vm.JDK, own(jvmtest.JSON[histoResult](t, "histo", vm.Target()).rows()), want)
	checkSameHistogram(t, vm.JDK, own(jvmtest.JSON[histoResult](t, "histo", "--live", vm.Target()).rows()), want)
}

func checkFlatHolders(t *testing.T, vm *jvmtest.JVM) {
	for _, expr := range []string{"Flattened.tags[4].leaf", "Flattened.holder.maybe.value", "Flattened.holder.route.line.tag.leaf"} {
		if got := jvmtest.JSON[heldPath](t, "path", expr, vm.Target()).Expr; got != expr {
			t.Errorf("the path to %s is %s", expr, got)
		}
	}
	sizes := vm.Histogram(t).ByName()
	leaves := sizes["Flattened$Leaf"]
	const tagged = 500
	// Where a Tag is not flat, one more of them stands for the class's default.
	tags := sizes["Flattened$Tag"]
	want := heldFootprint{Objects: 1 + tagged, Retained: sizes["[LFlattened$Tag;"].Bytes + tagged*leaves.Bytes/leaves.Instances}
	if tags.Instances > tagged {
		want.Objects, want.Retained = want.Objects+tagged, want.Retained+tagged*tags.Bytes/tags.Instances
	}
	want.Reachable = want.Retained
	if got := jvmtest.JSON[heldFootprint](t, "footprint", "Flattened.tags", vm.Target()); got != want {
		t.Errorf("the footprint of the tags is %+v, want %+v", got, want)
	}
	if got := rowAt(t, jvmtest.JSON[heldTree](t, "retained", "--top", "0", vm.Target()).Holders, "Flattened.tags").Retained; got != want.Retained {
		t.Errorf("the tags retain %d bytes, want %d", got, want.Retained)
	}
}

func TestWhatCannotBeRightAboutFlatValuesIsRefused(t *testing.T) {
	jdk := needNext(t)
	t.Parallel()
	vm, file := startFlattened(t, jdk, jvmtest.G1), filepath.Join(t.TempDir(), "out")
	for command, cause := range map[string]string{
		"dump -o " + file:   "HPROF cannot hold",
		"report -o " + file: "cannot predict",
		"estimate":          "cannot predict",
		"layout Flattened$Holder --as=-XX:-UseCompressedOops": "cannot predict",
		"footprint Flattened.holder.tag":                      "is a flat value, not an object",
		"referrers Flattened.holder.tag":                      "is a flat value, not an object",
		"path Flattened.points[0]":                            "is a flat value, not an object",
	} {
		r := jvmtest.Run(t, append(strings.Fields(command), vm.Target())...)
		if wantNamed(t, r, cause); r.Stdout != "" {
			t.Errorf("want no answer from %v", r)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(filepath.Dir(file), "*")); left != nil {
		t.Errorf("the refusals left %q", left)
	}
}
