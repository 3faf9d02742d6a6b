package e2e

import (
	"archive/zip"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/target"
)

// jdkClassList writes the names of a few thousand of the JDK's classes to a file.
func jdkClassList(t *testing.T, jdk jvmtest.JDK) string {
	t.Helper()
	var files []string
	if jar, err := zip.OpenReader(filepath.Join(jdk.Home, "jre/lib/rt.jar")); err == nil {
		defer jar.Close()
		for _, f := range jar.File {
			files = append(files, f.Name)
		}
	} else {
		jimage, err := filepath.EvalSymlinks(jdk.Tool("jimage"))
		if err != nil {
			t.Fatal(err)
		}
		out, err := exec.Command(jimage, "-J-XX:TieredStopAtLevel=1", "list", "--include", "regex:/java.base/java/.*", filepath.Join(jimage, "../../lib/modules")).Output()
		if err != nil {
			t.Fatalf("jimage: %v\n%s", err, out)
		}
		files = strings.Fields(string(out))
	}
	var list strings.Builder
	for _, file := range files {
		name, isClass := strings.CutSuffix(strings.ReplaceAll(file, "/", "."), ".class")
		if isClass && slices.ContainsFunc([]string{"java.util.", "java.lang.", "java.io."}, func(p string) bool { return strings.HasPrefix(name, p) }) {
			list.WriteString(name + "\n")
		}
	}
	path := filepath.Join(t.TempDir(), "classes")
	if err := os.WriteFile(path, []byte(list.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// contendedHierarchies returns a fixture with many small families of classes, some of which use @Contended.
func contendedHierarchies(t *testing.T, jdk jvmtest.JDK) (source string, names []string) {
	t.Helper()
	text := string(readBytes(t, "../../../testdata/Modes.java"))
	annotation := "@sun.misc.Contended"
	if jdk.Release >= 9 {
		annotation = "@jdk.internal.vm.annotation.Contended"
		text = "// jdk: 11\n// javac: --add-exports java.base/jdk.internal.vm.annotation=ALL-UNNAMED\n" + text
	}
	random := rand.New(rand.NewPCG(8, 0))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	const family = 6
	for i := range 50 * family {
		names = append(names, fmt.Sprint("Random", i))
		contended := i/family%3 == 0
		if contended {
			text += pick("", "", "", annotation)
		}
		text += " class " + names[i]
		if i%family > 0 {
			text += " extends " + names[i-1-random.IntN(min(i%family, 2))]
		}
		text += " {\n"
		for f := range random.IntN(7) {
			modifier := pick("", "", "", "static")
			if contended && modifier == "" {
				modifier = pick("", "", "", "", "", "", annotation, annotation+`("a")`, annotation+`("a")`, annotation+`("b")`)
			}
			text += fmt.Sprintf("%s %s f%d;\n", modifier, pick("boolean", "byte", "char", "short", "int", "long", "double", "Object", "int[]"), f)
		}
		text += "}\n"
	}
	return text, names
}

// classShape is a class's size and the offsets of its fields.
type classShape struct {
	size    target.Size
	offsets []target.Size
}

func shapeOf(size target.Size, fields []heap.Field) classShape {
	shape := classShape{size: size}
	for _, f := range fields {
		shape.offsets = append(shape.offsets, f.Offset)
	}
	return shape
}

// withClasses runs a function on the JVM's loaded classes, but for arrays and hidden classes, whose names vary.
func withClasses(t *testing.T, vm *jvmtest.JVM, use func(*hotspot.VM, []*heap.Class) error) {
	t.Helper()
	jvm, err := attach.Open(t.Context(), vm.Target(), attach.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer jvm.Close()
	// The JVM is idle. It must not be stopped from here: as its parent, the test would take the stop for its end.
	if _, err = attach.Peek(jvm, func(v *attach.View) (struct{}, error) {
		classes, err := v.Heap.Classes()
		if err != nil {
			return struct{}{}, err
		}
		return struct{}{}, use(v.VM, slices.DeleteFunc(classes, func(c *heap.Class) bool { return c.IsArray() || strings.Contains(c.Name, "/") }))
	}); err != nil {
		t.Fatal(err)
	}
}

// predictShapes returns the model's word on every loaded class, by the flags of each mode.
func predictShapes(t *testing.T, vm *jvmtest.JVM) map[string]map[string]classShape {
	t.Helper()
	all := map[string]map[string]classShape{}
	withClasses(t, vm, func(vm *hotspot.VM, classes []*heap.Class) error {
		settings := fieldmodel.Describe(vm)
		model, err := fieldmodel.New(settings, gc.New(vm).Heap)
		if err != nil {
			return err
		}
		for _, choice := range fieldmodel.Choices(settings) {
			layouts, shapes := model.In(choice.Mode), map[string]classShape{}
			for _, c := range classes {
				if err := model.Add(c); err != nil {
					return err
				}
				shapes[c.Name] = shapeOf(layouts.InstanceSize(c), layouts.InstanceFields(c))
			}
			all[choice.Flags] = shapes
		}
		return nil
	})
	return all
}

// checkShapes compares with the JVM's own tables, since most classes have no instance for jcmd to measure.
func checkShapes(t *testing.T, vm *jvmtest.JVM, predicted map[string]classShape) {
	t.Helper()
	var compared int
	var wrongSizes, wrongOffsets []string
	withClasses(t, vm, func(vm *hotspot.VM, classes []*heap.Class) error {
		for _, c := range classes {
			fields, err := c.InstanceFields()
			if err != nil {
				return err
			}
			got, known := predicted[c.Name]
			if !known {
				continue
			}
			compared++
			want := shapeOf(c.InstanceSize, fields)
			if got.size != want.size {
				wrongSizes = append(wrongSizes, fmt.Sprint(c.Name, got, want))
			} else if !slices.Equal(got.offsets, want.offsets) {
				wrongOffsets = append(wrongOffsets, fmt.Sprint(c.Name, got, want))
			}
		}
		return nil
	})
	t.Logf("of %d classes, %d have a wrong size and %d wrong offsets", compared, len(wrongSizes), len(wrongOffsets))
	if wrong := slices.Concat(wrongSizes, wrongOffsets); compared < 2000 || len(wrong) > compared/1000 {
		t.Errorf("%d of %d classes differ (predicted, real):\n%s", len(wrong), compared, strings.Join(wrong[:min(len(wrong), 5)], "\n"))
	}
}

func TestEstimateEqualsARestart(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Matrix, func(t *testing.T, jdk jvmtest.JDK) {
		source, names := contendedHierarchies(t, jdk)
		args := append([]string{jdkClassList(t, jdk)}, names...)
		start := func(t *testing.T, flags string) *jvmtest.JVM {
			// Archived objects differ between modes, and dead ones that a collection leaves in place would be counted.
			common := jdk.Flags(jvmtest.Serial, "-Xshare:off", "-XX:MarkSweepDeadRatio=0", "-XX:-RestrictContended")
			return jdk.Start(t, jvmtest.Fixture{Class: "Modes", Source: source, Flags: append(common, strings.Fields(flags)...), Args: args})
		}
		vm := start(t, "")
		modes, shapes := estimateOf(t, vm), predictShapes(t, vm)
		first := vm.Histogram(t)
		before := first.ByName()
		if i := slices.IndexFunc(modes, func(m pointerMode) bool { return m.Current }); len(modes) != 12 || i != map[bool]int{false: 0, true: 6}[jdk.Release >= 27] {
			t.Fatalf("got %d modes with the current one at %d, want 12 with it first among those with its header", len(modes), i)
		}
		for _, m := range modes {
			if m.Available != (!m.Compact || jdk.Release >= 24) {
				t.Errorf("%s: available is %v", m.Flags, m.Available)
			}
			if !m.Available {
				continue
			}
			t.Run(m.Flags, func(t *testing.T) {
				restarted, histogram := vm, first
				if !m.Current {
					restarted = start(t, m.Flags)
					histogram = restarted.Histogram(t)
				}
				checkShapes(t, restarted, shapes[m.Flags])
				after, total := histogram.ByName(), histogram.Total().Bytes
				for _, name := range append([]string{"[Z", "[F", "[D", "[LModes;"}, names...) {
					if saved := before[name].Bytes - after[name].Bytes; after[name].Instances == 0 || m.saved(name) != saved {
						t.Errorf("%s is said to save %d bytes, and jcmd counts %+v, then %+v", name, m.saved(name), before[name], after[name])
					}
				}
				off := 100 * float64(m.Bytes-total) / float64(total)
				t.Logf("the total is off by %+.2f%%", off)
				if math.Abs(off) > 1 {
					t.Errorf("the estimate is %d bytes, and jcmd counts %d", m.Bytes, total)
				}
			})
		}
	})
}
