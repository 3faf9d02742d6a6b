package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type classLayout struct {
	Name          string `json:"name"`
	Loader        string `json:"loader"`
	LoaderAddress string `json:"loader_address"`
	InstanceSize  int64  `json:"instance_size"`
	HeaderSize    int64  `json:"header_size"`
	Array         struct {
		Base        int64 `json:"base"`
		ElementSize int64 `json:"element_size"`
	} `json:"array"`
	Fields []struct {
		Name       string `json:"name"`
		Type       string `json:"type"`
		DeclaredIn string `json:"declared_in"`
		Offset     int64  `json:"offset"`
		Size       int64  `json:"size"`
		Injected   bool   `json:"injected"`
	} `json:"fields"`
	Gaps []struct {
		Cause string `json:"cause"`
	} `json:"gaps"`
	InternalLoss int64 `json:"internal_loss"`
	ExternalLoss int64 `json:"external_loss"`
}

func layoutsOf(t *testing.T, vm *jvmtest.JVM, args ...string) []classLayout {
	t.Helper()
	return jvmtest.JSON[struct {
		Classes []classLayout `json:"classes"`
	}](t, slices.Concat([]string{"layout"}, args, []string{vm.Target()})...).Classes
}

func layoutOf(t *testing.T, vm *jvmtest.JVM, args ...string) classLayout {
	t.Helper()
	classes := layoutsOf(t, vm, args...)
	if len(classes) != 1 {
		t.Fatalf("layout %q gives %d classes, want 1", args, len(classes))
	}
	return classes[0]
}

// startLayouts runs the Layouts fixture with more source, which needs the given release, on the named classes.
func startLayouts(t *testing.T, jdk jvmtest.JDK, flags []string, release int, more string, classes ...string) *jvmtest.JVM {
	t.Helper()
	source, err := os.ReadFile("../../../testdata/Layouts.java")
	if err != nil {
		t.Fatal(err)
	}
	if jdk.Release >= 9 {
		flags = append(slices.Clip(flags), "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED")
	}
	text := strings.Replace(string(source), "// jdk: 7", fmt.Sprint("// jdk: ", release), 1) + more
	return jdk.Start(t, jvmtest.Fixture{Class: "Layouts", Source: text, Flags: flags, Args: classes})
}

func checkOffsets(t *testing.T, got classLayout, unsafe string) {
	t.Helper()
	fields := []string{}
	for _, f := range got.Fields {
		if !f.Injected {
			fields = append(fields, fmt.Sprintf("%s,%s,%s,%d,%d", f.DeclaredIn, f.Name, f.Type, f.Offset, f.Size))
		}
	}
	want := strings.Fields(unsafe)
	slices.Sort(fields)
	slices.Sort(want)
	if diff := cmp.Diff(want, fields); diff != "" {
		t.Errorf("%s (-Unsafe +jsa):\n%s", got.Name, diff)
	}
}

// checkLayouts compares every class that the fixture described with Unsafe's offsets and jcmd's sizes.
func checkLayouts(t *testing.T, vm *jvmtest.JVM) {
	t.Helper()
	counts := vm.Histogram(t).ByName()
	for key, truth := range vm.Truth {
		kind, name, _ := strings.Cut(key, " ")
		switch kind {
		case "array":
			if a := layoutOf(t, vm, name).Array; fmt.Sprint(a.Base, a.ElementSize) != truth {
				t.Errorf("%s is %+v, and Unsafe says %s", name, a, truth)
			}
		case "statics":
			if truth != "" {
				checkOffsets(t, layoutOf(t, vm, "--static", name), truth)
			}
		case "fields":
			got := layoutOf(t, vm, name)
			checkOffsets(t, got, truth)
			count := counts[name]
			if got.Name != name || count.Instances == 0 || got.InstanceSize*count.Instances != count.Bytes {
				t.Errorf("%s has %d bytes, and jcmd counts %+v of %s", got.Name, got.InstanceSize, count, name)
			}
			sum := got.HeaderSize + got.InternalLoss + got.ExternalLoss
			for _, f := range got.Fields {
				sum += f.Size
			}
			if sum != got.InstanceSize {
				t.Errorf("the parts add up to %d in %+v", sum, got)
			}
		}
	}
}

var layoutSamples = []string{
	"java.lang.Object", "java.lang.String", "java.util.LinkedHashMap$Entry", "java.util.concurrent.ConcurrentHashMap",
	"java.util.concurrent.ThreadPoolExecutor$AbortPolicy", "java.math.BigDecimal", "[B", "[J", "[[Ljava.lang.String;",
}

// randomHierarchy returns the source and the names of classes that extend one another.
func randomHierarchy(seed uint64) (source string, names []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	types := []string{"boolean", "byte", "char", "short", "int", "float", "long", "double", "Object", "int[][]", "java.util.List<String>"}
	for i := range 8 {
		names = append(names, fmt.Sprint("Random", i))
		source += "class " + names[i]
		if i > 0 {
			source += " extends " + names[i-1-random.IntN(min(i, 2))]
		}
		source += " {\n"
		// The last class has offsets and indices that take several bytes in the field table.
		for f := range random.IntN(7) + i/7*300 {
			source += fmt.Sprintf("%s %s f%d;\n", []string{"", "", "", "volatile", "static"}[random.IntN(5)], types[random.IntN(len(types))], f)
		}
		source += "}\n"
	}
	return source, names
}

func TestLayoutEqualsUnsafe(t *testing.T) {
	t.Parallel()
	for seed, c := range []struct {
		flag string
		jdks jvmtest.Set
	}{
		{"-XX:+UseCompressedOops", jvmtest.Legacy.With(jvmtest.Matrix).With(jvmtest.Smoke)},
		{"-XX:-UseCompressedOops", jvmtest.Set{"7", "8", "25"}},
		{"-XX:ObjectAlignmentInBytes=16", jvmtest.Set{"11", "21"}},
		{"-XX:-UseCompressedClassPointers", jvmtest.Set{"17", "25"}},
		{"-XX:+UseCompactObjectHeaders", jvmtest.Set{"24", "25"}},
		{"-XX:-UseCompactObjectHeaders", jvmtest.Set{"27"}},
	} {
		source, names := randomHierarchy(uint64(seed))
		t.Run(c.flag, func(t *testing.T) {
			t.Parallel()
			jvmtest.Each(t, c.jdks, func(t *testing.T, jdk jvmtest.JDK) {
				checkLayouts(t, startLayouts(t, jdk, jdk.Flags(jvmtest.Serial, c.flag), 7, source, slices.Concat(layoutSamples, names)...))
			})
		})
	}
}

func TestLayoutUnderEveryCollector(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Legacy.With(jvmtest.Matrix), jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := startLayouts(t, jdk, jdk.Flags(gc), 7, "")
		checkOffsets(t, layoutOf(t, vm, "Größe大"), vm.Truth.Get(t, "fields Layouts$Größe大"))
	})
}

const lambdaSource = `
class Lambdas implements Callable<Object[]> {
    public Object[] call() {
        long number = System.nanoTime();
        String text = "" + number;
        return new Object[] {(Callable<String>) () -> text + number};
    }
}`

func TestLayoutOfLambdas(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Matrix.With(jvmtest.Set{"9", "10"}), func(t *testing.T, jdk jvmtest.JDK) {
		vm := startLayouts(t, jdk, jdk.Flags(jvmtest.Serial), 8, lambdaSource, "Lambdas")
		checkLayouts(t, vm)
		var name string
		for key := range vm.Truth {
			if rest, found := strings.CutPrefix(key, "fields Lambdas$$"); found {
				name = "Lambdas$$" + rest
			}
		}
		short, _, _ := strings.Cut(name, "/")
		if got := layoutOf(t, vm, short).Name; got != name {
			t.Errorf("%s gives %s, want %s", short, got, name)
		}
	})
}

const recordSource = `
record Point(byte tag, long x, String label) {}
class Secret { short s; double d; static long counter; }
class Modern implements Callable<Object[]> {
    public Object[] call() throws Exception {
        Class<?> hidden = java.lang.invoke.MethodHandles.lookup().defineHiddenClass(Layouts.bytesOf("Secret"), true).lookupClass();
        return new Object[] {new Point((byte) 1, 2, "three"), Fixture.unsafe().allocateInstance(hidden)};
    }
}`

func TestLayoutOfRecordsAndHiddenClasses(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"17", "21", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		checkLayouts(t, startLayouts(t, jdk, jdk.Flags(jvmtest.Serial), 17, recordSource, "Modern"))
	})
}

func TestLayoutLabelsContendedPaddingAndInjectedFields(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Matrix, func(t *testing.T, jdk jvmtest.JDK) {
		const cell = "java.util.concurrent.ConcurrentHashMap$CounterCell"
		vm := startLayouts(t, jdk, jdk.Flags(jvmtest.Serial), 7, "", cell)
		checkLayouts(t, vm)
		if gaps := layoutOf(t, vm, cell).Gaps; len(gaps) != 2 || gaps[0].Cause != "contended" || gaps[1].Cause != "contended" {
			t.Errorf("gaps %+v, want padding on both sides", gaps)
		}
		checkMentions(t, jvmtest.Text(t, "layout", cell, vm.Target()), "(@Contended padding)", "CounterCell.value", "Instance size: ", "Space losses: ")
		checkMentions(t, jvmtest.Text(t, "layout", "java.lang.ClassLoader", vm.Target()), "ClassLoader.loader_data (injected)")
	})
}

func TestLayoutOfOneNameInSeveralLoaders(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Legacy.With(jvmtest.Matrix), func(t *testing.T, jdk jvmtest.JDK) {
		vm := startLayouts(t, jdk, jdk.Flags(jvmtest.Serial), 7, "")
		all := layoutsOf(t, vm, "Layouts.Twin")
		if len(all) != 4 {
			t.Fatalf("got %+v, want 4 classes", all)
		}
		for loader, want := range map[string]int{"app": 1, "Layouts$Isolated": 2, "Other": 1, all[2].LoaderAddress: 1} {
			if got := layoutsOf(t, vm, "--loader", loader, "Twin"); len(got) != want {
				t.Errorf("--loader %s gives %+v, want %d classes", loader, got, want)
			}
		}
		checkMentions(t, jvmtest.Fails(t, codeNoSuch, "layout", "--loader", "nobody", "Twin", vm.Target()), "Layouts$Other@0x")
		checkMentions(t, jvmtest.Fails(t, codeUsage, "layout", "Entry", vm.Target()), "java.util.Hashtable$Entry", "java.util.Map$Entry")
	})
}
