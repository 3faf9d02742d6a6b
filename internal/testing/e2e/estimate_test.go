package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type pointerMode struct {
	Flags     string   `json:"flags"`
	Oops      bool     `json:"compressed_oops"`
	Klasses   bool     `json:"compressed_klasses"`
	Compact   bool     `json:"compact_headers"`
	Alignment int64    `json:"object_alignment"`
	Current   bool     `json:"current"`
	Available bool     `json:"available"`
	Needs     []string `json:"needs"`
	Bytes     int64    `json:"bytes"`
	Classes   []struct {
		Name  string `json:"name"`
		Saved int64  `json:"saved_bytes"`
	} `json:"classes"`
}

// saved returns what the objects of one class save in the mode.
func (m pointerMode) saved(class string) int64 {
	for _, c := range m.Classes {
		if c.Name == class {
			return c.Saved
		}
	}
	return 0
}

func estimateOf(t *testing.T, vm *jvmtest.JVM) []pointerMode {
	t.Helper()
	got := jvmtest.JSON[struct {
		Modes []pointerMode `json:"modes"`
		Check struct {
			Mismatched []string `json:"mismatched"`
		} `json:"model_check"`
	}](t, "estimate", vm.Target())
	if len(got.Check.Mismatched) > 0 {
		t.Errorf("the model does not give the present layout of %q", got.Check.Mismatched)
	}
	return got.Modes
}

// With default options, and so with the CDS archive's objects where there is one.
func TestEstimateExplainsEveryRelease(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Smoke, func(t *testing.T, jdk jvmtest.JDK) {
		estimateOf(t, jdk.Start(t, jvmtest.Fixture{Class: "Idle", Flags: jdk.Flags(jvmtest.G1)}))
	})
}

func TestEstimateOfStackChunks(t *testing.T) {
	t.Parallel()
	const chunk = heap.ChunkClass
	jdk := jvmtest.Need(t, "25")
	start := func(flags ...string) *jvmtest.JVM {
		return jdk.Start(t, jvmtest.Fixture{Class: "Parked", Flags: jdk.Flags(jvmtest.Serial, append(flags, "-Xint")...)})
	}
	vm := start()
	modes := estimateOf(t, vm)
	m := modes[len(modes)-1]
	before, after := vm.Histogram(t).ByName()[chunk], start(strings.Fields(m.Flags)...).Histogram(t).ByName()[chunk]
	if before.Instances == 0 || m.saved(chunk) != before.Bytes-after.Bytes {
		t.Errorf("%s is said to save %d bytes, and jcmd counts %+v, then %+v", m.Flags, m.saved(chunk), before, after)
	}
}

func TestEstimateSaysWhatAModeNeeds(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Need(t, "21")
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Idle", Flags: jdk.Flags(jvmtest.Serial, "-Xmx40g", "-Xms16m", "-XX:-UseCompressedClassPointers")})
	modes := estimateOf(t, vm)
	if last := modes[len(modes)-1]; len(modes) != 13 || !last.Current || last.Klasses {
		t.Errorf("the last of %d modes is %s, want the current one added", len(modes), last.Flags)
	}
	for _, m := range modes {
		want := []string{}
		if m.Compact {
			want = append(want, "JDK 25")
		}
		if m.Oops && m.Alignment == 8 {
			want = append(want, "-Xmx31g or less")
		}
		if !slices.Equal(m.Needs, want) || m.Available == m.Compact {
			t.Errorf("%s: available is %v and it needs %q, want %q", m.Flags, m.Available, m.Needs, want)
		}
	}
	checkMentions(t, jvmtest.Text(t, "estimate", vm.Target()), "reachable", "(current)", "(needs JDK 25 and -Xmx31g or less)", " saves ", "java.lang.String")
}

func TestEstimateOwnsUpToUnknownLayouts(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Need(t, "8")
	const source = "class Base { int i; Object o; } class Derived extends Base { int j; Object p; }"
	// The model does not know this order of fields.
	vm := startLayouts(t, jdk, jdk.Flags(jvmtest.Serial, "-XX:FieldsAllocationStyle=2"), 7, source, "Derived")
	checkMentions(t, jvmtest.Run(t, "estimate", "--json", vm.Target()).Stdout, "does not give the present layout")
	if r := jvmtest.Run(t, "layout", "--as", "-Xmx40g", "Derived", vm.Target()); r.Exit != 6 || !strings.Contains(r.Stderr, "may be wrong") {
		t.Errorf("want a partial answer: %v", r)
	}
}

func TestLayoutAsEqualsARestart(t *testing.T) {
	t.Parallel()
	type row struct{ jdk, present, as string }
	jvmtest.EachRow(t, []row{
		{"7", "-Xmx128m", "-Xmx40g"},
		{"11", "-Xmx40g", "-XX:ObjectAlignmentInBytes=16"},
		{"17", "-XX:-UseCompressedOops", "-Xmx1G  -XX:-UseCompressedClassPointers"},
		{"24", "-Xmx128m", "-XX:+UseCompactObjectHeaders -XX:MaxHeapSize=32g"},
		{"26", "-XX:+UseCompactObjectHeaders", "-XX:-UseCompressedClassPointers"},
		{"27", "-Xmx128m", "-XX:-UseCompactObjectHeaders -XX:-UseCompressedClassPointers"},
	}, func(t *testing.T, c row) {
		jdk := jvmtest.Need(t, c.jdk)
		source, names := randomHierarchy(7)
		flags := jdk.Flags(jvmtest.Serial, "-Xms16m", c.present)
		vm := startLayouts(t, jdk, flags, 7, source, names...)
		restarted := startLayouts(t, jdk, slices.Concat(flags, strings.Fields(c.as)), 7, source, names...)
		checkOffsets(t, layoutOf(t, vm, "--as", c.as, "Random7"), restarted.Truth.Get(t, "fields Random7"))
		checkOffsets(t, layoutOf(t, vm, "--as", c.as, "--static", "Random7"), restarted.Truth.Get(t, "statics Random7"))
		for _, name := range []string{"Random6", "[B", "java.lang.Thread"} {
			if diff := cmp.Diff(layoutOf(t, restarted, name).InstanceSize, layoutOf(t, vm, "--as", c.as, name).InstanceSize); diff != "" {
				t.Errorf("%s (-restarted +predicted):\n%s", name, diff)
			}
		}
		r := jvmtest.Run(t, "layout", "--as", "-Xmx1t -XX:+UseCompressedOops", "java.lang.String", vm.Target())
		checkMentions(t, r.Stdout+r.Stderr, "Predicted for -XX:-UseCompressedOops", "Present size: ", "would ignore -XX:+UseCompressedOops")
	})
}

// The largest heap with compressed oops differs between releases.
func TestLayoutAsKnowsTheReachOfOops(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"17", "20", "24", "25", "26", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		start := func(size string) *jvmtest.JVM {
			return jdk.Start(t, jvmtest.Fixture{Class: "Idle", Flags: jdk.Flags(jvmtest.G1, "-Xms16m", size)})
		}
		const class, size = "java.util.HashMap", "-Xmx32700m"
		if got, want := layoutOf(t, start("-Xmx128m"), "--as", size, class).InstanceSize, layoutOf(t, start(size), class).InstanceSize; !cmp.Equal(got, want) {
			t.Errorf("predicted %v bytes, and a restart gives %v", got, want)
		}
	})
}

func TestLayoutAsRefusesWhatItCannotModel(t *testing.T) {
	t.Parallel()
	for options, want := range map[string]string{
		"-XX:+UseCompactHeaders":        "UseCompactObjectHeaders",
		"-XX:ObjectAlignmentInBytes=24": "power of two",
		"-Xmx40gb":                      "such as 40g",
		"-Xmx99999999999t":              "such as 40g",
		" ":                             "no JVM option",
	} {
		checkMentions(t, jvmtest.Fails(t, codeUsage, "layout", "--as", options, "String", t.TempDir()), want)
	}
}
