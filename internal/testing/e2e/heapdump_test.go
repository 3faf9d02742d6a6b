package e2e

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type dumpInfo struct {
	Dump struct {
		Sizes          string
		CompressedOops bool                    `json:"compressed_oops"`
		OutOfMemory    struct{ Thread string } `json:"out_of_memory"`
	} `json:"heap_dump"`
}

// jcmdDump returns the name of a new dump. jcmd would cut the path of t.TempDir at an equals sign in the name of the test.
func jcmdDump(t *testing.T, vm *jvmtest.JVM, name string) string {
	t.Helper()
	path := filepath.Join(vm.Dir, name)
	vm.Jcmd(t, "GC.heap_dump", path)
	return path
}

// quietFlags leave no dead space, and have nothing allocate between a histogram and a dump.
var quietFlags = []string{"-Xint", "-Xmx128m", "-XX:MarkSweepDeadRatio=0", "-XX:MarkSweepAlwaysCompactCount=1"}

func TestHeapDumpOfEachCollector(t *testing.T) {
	t.Parallel()
	check := func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) { checkHeapDump(t, jdk, jdk.Flags(gc)) }
	// Epsilon never collects, so its dump has the fillers of each moment.
	collecting := slices.DeleteFunc(slices.Clone(jvmtest.Collectors), func(gc jvmtest.Collector) bool { return gc == jvmtest.Epsilon })
	everyCollector := jvmtest.Set{"8", "21"}
	others := slices.DeleteFunc(jvmtest.Matrix.With(jvmtest.Smoke), func(jdk string) bool { return slices.Contains(everyCollector, jdk) })
	jvmtest.EachCollector(t, everyCollector, collecting, check)
	jvmtest.EachCollector(t, others, []jvmtest.Collector{jvmtest.G1}, check)
}

func TestHeapDumpOfEachPointerMode(t *testing.T) {
	t.Parallel()
	type row struct{ jdk, flags string }
	const wide, wideKlasses, aligned = "-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers", "-XX:ObjectAlignmentInBytes=16"
	rows := []row{
		{"8", wide}, {"8", wideKlasses}, {"8", aligned}, {"11", wide}, {"11", wideKlasses}, {"17", wide}, {"17", wideKlasses}, {"17", aligned},
		{"21", wide + " " + wideKlasses}, {"21", "-XX:ObjectAlignmentInBytes=32"}, {"25", wide}, {"25", wideKlasses}, {"25", "-XX:+UseCompactObjectHeaders"},
		{"25", "-XX:+UseCompactObjectHeaders " + wide}, {"27", wide}, {"27", aligned}, {"27", "-XX:-UseCompactObjectHeaders"},
	}
	jvmtest.EachRow(t, rows, func(t *testing.T, r row) {
		jdk := jvmtest.Need(t, r.jdk)
		checkHeapDump(t, jdk, jdk.Flags(jvmtest.Serial, strings.Fields(r.flags)...))
	})
}

func checkHeapDump(t *testing.T, jdk jvmtest.JDK, flags []string) {
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Holders", Flags: slices.Concat(flags, quietFlags)})
	path := checkHistoOfDump(t, vm)
	got, want := jvmtest.JSON[heldTree](t, "retained", "--top", "20", path), jvmtest.JSON[heldTree](t, "retained", "--top", "10", vm.Target())
	// A dump has the JVM's own roots as JNI globals, or not at all.
	want.Holders = slices.DeleteFunc(want.Holders, func(r heldRow) bool { return strings.HasPrefix(r.Path, "JVM internal") })
	for _, live := range want.Holders[:5] {
		if dumped := rowAt(t, got.Holders, live.Path); math.Abs(float64(dumped.Retained-live.Retained)) > 0.005*float64(live.Retained) {
			t.Errorf("%s retains %d bytes in the dump, and %d in the JVM", live.Path, dumped.Retained, live.Retained)
		}
	}
}

// anonymousSuffix is what a histogram adds to the names of lambdas up to JDK 14. A dump does not.
var anonymousSuffix = regexp.MustCompile(`/(0x)?[0-9a-f]+$`)

// checkHistoOfDump has jcmd write a dump, and returns its name.
func checkHistoOfDump(t *testing.T, vm *jvmtest.JVM) string {
	t.Helper()
	// The first jcmd allocates, and what the first collections find is cleaned up after them.
	vm.Histogram(t)
	before := vm.Histogram(t)
	path := jcmdDump(t, vm, "jcmd.hprof")
	byName := func(h jvmtest.Histogram) map[string]jvmtest.Count {
		for i := range h {
			if h[i].Name = anonymousSuffix.ReplaceAllString(h[i].Name, ""); strings.Contains(h[i].Name, "jdk.internal.vm.Filler") && h[i].Name != "jdk.internal.vm.FillerObject" {
				h[i].Name = "[I"
			}
		}
		return h.ByName()
	}
	got, earlier, later := byName(jvmtest.JSON[histoResult](t, "histo", path).rows()), byName(before), byName(vm.Histogram(t))
	var compared int
	var otherBytes []string
	for name, want := range later {
		// A dump lacks the archived mirrors of classes that are not loaded.
		if name == "java.lang.Class" && vm.JDK.Release > 8 || want != earlier[name] {
			continue
		}
		// Up to JDK 10, it also lacks the Object that marks deleted JNI handles.
		if name == "java.lang.Object" && vm.JDK.Release <= 10 {
			want = jvmtest.Count{Instances: want.Instances - 1, Bytes: want.Bytes - want.Bytes/want.Instances}
		}
		if compared++; got[name].Instances != want.Instances {
			t.Errorf("%s: the dump has %+v, and jcmd counts %+v", name, got[name], want)
		} else if got[name].Bytes != want.Bytes {
			otherBytes = append(otherBytes, fmt.Sprint(name, got[name], want))
		}
	}
	if compared < len(got)*95/100 || len(otherBytes) > compared/100 {
		t.Errorf("%d of %d classes stood still, and these have other sizes than jcmd's: %q", compared, len(got), otherBytes)
	}
	return path
}

func TestHeapDumpWithVirtualThreads(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"21", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Dumped", Flags: jdk.Flags(jvmtest.Serial, quietFlags...)})
		path := checkHistoOfDump(t, vm)
		const chunk = "jdk.internal.vm.StackChunk"
		if got, want := jvmtest.JSON[histoResult](t, "histo", path).rows().ByName()[chunk], vm.Histogram(t).ByName()[chunk]; got != want || want.Instances == 0 {
			t.Errorf("the dump has the stack chunks %+v, and the JVM %+v", got, want)
		}
		if jdk.Release == 21 {
			for _, command := range [][]string{{"retained", path}, {"stack", "--virtual", path}} {
				if r := jvmtest.Run(t, command...); r.Exit != 6 || !strings.Contains(r.Stderr, "lacks the frames of virtual threads") {
					t.Error(r)
				}
			}
			path = filepath.Join(vm.Dir, "jsa.hprof")
			jvmtest.Text(t, "dump", "-o", path, vm.Target())
		}
		checkMentions(t, jvmtest.Text(t, "path", "Dumped$OnVirtualStack", path), "1 reachable instance")
	})
}
