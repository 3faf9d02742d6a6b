package jsa_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jsa-tools/jsa"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// outsideTests lets the examples start a fixture. It ends with this process.
type outsideTests struct{}

func (outsideTests) Helper()                           {}
func (outsideTests) Cleanup(f func())                  { cleanups = append(cleanups, f) }
func (outsideTests) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }

var cleanups []func()

var exampleJVM = sync.OnceValue(func() int {
	for _, name := range slices.Backward(jvmtest.Matrix) {
		if jdk, found := jvmtest.Find(name); found {
			return jdk.Start(outsideTests{}, jvmtest.Fixture{Class: "Library"}).PID
		}
	}
	log.Fatal("the examples need a JDK")
	return 0
})

func TestMain(m *testing.M) {
	flag.Parse()
	// An example needs a JVM, and cannot skip itself.
	if testing.Short() && flag.Lookup("test.skip").Value.String() == "" {
		_ = flag.Set("test.skip", "^Example")
	}
	m.Run()
	for _, f := range slices.Backward(cleanups) {
		f()
	}
}

func start(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) (*jvmtest.JVM, *jsa.JVM) {
	t.Helper()
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Library", Flags: jdk.Flags(gc, "-Xms128m")})
	jvm, err := jsa.OpenPID(vm.PID, jsa.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = jvm.Close() })
	return vm, jvm
}

// survey uses every way to get at a value, and fails on any error.
func survey(v *jsa.View) (string, error) {
	var errs []error
	note := func(value any, err error) any { errs = append(errs, err); return value }
	books, err := v.FindClasses("Library$Book")
	owners, ownersErr := v.FindClasses("Library")
	if err = errors.Join(err, ownersErr); err != nil {
		return "", err
	}
	fields, err := books[0].Fields()
	tallies, talliesErr := v.Histogram()
	if err = errors.Join(err, talliesErr); err != nil {
		return "", err
	}
	statics, book := owners[0].Static(), v.Eval("Library.shelf[6]")
	return fmt.Sprintln(
		fields[slices.IndexFunc(fields, func(f jsa.Field) bool { return f.Name == "pages" && f.Type == "int" })].Offset,
		tallies[slices.IndexFunc(tallies, func(t jsa.Tally) bool { return t.Class == books[0] })].Instances,
		note(statics.Field("visitors").Int()), note(statics.Ref("years").Element(1).Int()), statics.Ref("discarded").IsNull(),
		note(book.Field("price").Float()), book.Class() == books[0], book.Size() == books[0].InstanceSize(),
		note(v.Eval(`thread "main"`).Ref("name").Text()), note(v.Eval(`System.props["file.separator"]`).Text()),
	), errors.Join(errs...)
}

func TestEachWayReachesClassesObjectsAndTheWalk(t *testing.T) {
	jvmtest.EachCollector(t, jvmtest.Set{"8", "25"}, []jvmtest.Collector{jvmtest.G1, jvmtest.GenZGC}, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm, jvm := start(t, jdk, gc)
		want := func(books int) string {
			return fmt.Sprintln(vm.Truth.Int(t, "offset"), books, 7, 1851, true, 1.5, true, true, "main", "/")
		}
		if got, err := jsa.Capture(t.Context(), jvm, survey); got != want(100) {
			t.Errorf("Capture: %q, %v; want %q", got, err, want(100))
		}
		if got, err := jsa.Hold(t.Context(), jvm, survey); gc == jvmtest.G1 && got != want(101) || gc != jvmtest.G1 && !errors.Is(err, jsa.ErrUnsupported) {
			t.Errorf("Hold: %q, %v", got, err)
		}

		file, err := os.Create(filepath.Join(t.TempDir(), "snapshot"))
		if err == nil {
			_, err = jvm.Snapshot(t.Context(), file)
		}
		if err = errors.Join(err, file.Close()); err != nil {
			t.Fatal(err)
		}
		vm.Kill()
		stored, err := jsa.OpenFile(file.Name(), jsa.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := jsa.Capture(t.Context(), stored, survey); got != want(100) || stored.PID() != vm.PID || stored.Release() != jdk.Release {
			t.Errorf("snapshot of %d, JDK %d: %q, %v", stored.PID(), stored.Release(), got, err)
		}
		if _, err := jsa.Peek(t.Context(), stored, survey); !errors.Is(err, jsa.ErrUnsupported) || stored.Close() != nil {
			t.Errorf("a walk in Peek: %v", err)
		}
		if _, err := jsa.Hold(t.Context(), stored, survey); !errors.Is(err, jsa.ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	})
}

func TestClassesAndObjectsDescribeThemselves(t *testing.T) {
	_, jvm := start(t, jvmtest.Any(t), jvmtest.Serial)
	got, err := jsa.Hold(context.Background(), jvm, func(v *jsa.View) (string, error) {
		classes, err := v.Classes()
		years, shelf := v.Eval("Library.years"), v.Eval("Library.shelf")
		return fmt.Sprintln(
			jvm.Collector(), years.Class().Name(), years.Length(), years.Err(), v.Eval("Library.missing").Err() != nil,
			v.Eval(years.Address().String()).Class() == years.Class(), slices.Contains(classes, shelf.Class()),
			shelf.Class().Extends("java.util.AbstractList"), shelf.Class().Extends("java.lang.Thread"),
		), err
	})
	if want := "Serial [J 2 <nil> true true true true false\n"; got != want || err != nil {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestTheTablesLeadToTheJVMsOwnData(t *testing.T) {
	jdk := jvmtest.Need(t, "25")
	_, jvm := start(t, jdk, jvmtest.G1)
	major, err := jsa.Peek(t.Context(), jvm, func(v *jsa.View) (uint32, error) {
		member, exists := v.Member("Abstract_VM_Version::_vm_major_version")
		size, _ := v.SizeOf(member.Type)
		if state, _ := v.Constant("_thread_in_Java"); !exists || size != 4 || member.Width != 4 || state != 8 {
			return 0, fmt.Errorf("%+v has the size %d; the constant is %d", member, size, state)
		}
		var value [4]byte
		err := v.Read(value[:], member.Address)
		return binary.LittleEndian.Uint32(value[:]), err
	})
	if major != 25 || err != nil {
		t.Errorf("version %d, %v", major, err)
	}
}

func TestTheJVMIsReleasedWhateverHappens(t *testing.T) {
	vm, jvm := start(t, jvmtest.Any(t), jvmtest.G1)

	var panicked *jsa.PanicError
	if _, err := jsa.Hold(t.Context(), jvm, func(*jsa.View) (int, error) { panic("mine") }); !errors.As(err, &panicked) || panicked.Value != "mine" {
		t.Errorf("a panic became %v", err)
	}
	vm.Send(t, "ping")

	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := jsa.Hold(ctx, jvm, func(*jsa.View) (int, error) {
		// The JVM can answer only once the deadline has released it.
		vm.Send(t, "ping")
		return 1, nil
	})
	if !errors.Is(err, jsa.ErrTimeLimit) || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("past the deadline: %v", err)
	}

	escaped, err := jsa.Capture(t.Context(), jvm, func(v *jsa.View) (jsa.Object, error) { return v.Eval("Library.shelf[0]"), nil })
	if _, lateErr := escaped.Ref("title").Text(); err != nil || !errors.Is(lateErr, jsa.ErrClosed) {
		t.Errorf("an object outside its function: %v, %v", err, lateErr)
	}
}

func TestMistakesAreErrors(t *testing.T) {
	_, jvm := start(t, jvmtest.Any(t), jvmtest.G1)
	for want, read := range map[*error]func(*jsa.View) (int64, error){
		&jsa.ErrNull: func(v *jsa.View) (int64, error) {
			return v.Eval("Library.shelf").Ref("elementData").Element(100).Object().Field("pages").Int()
		},
		&jsa.ErrNoSuch: func(v *jsa.View) (int64, error) { return v.Eval("Library.shelf[0]").Field("title").Int() },
	} {
		if _, err := jsa.Hold(t.Context(), jvm, read); !errors.Is(err, *want) {
			t.Errorf("%v, want %v", err, *want)
		}
	}
	if _, err := jsa.OpenPID(jvmtest.Spawn(t, "cat").PID, jsa.Options{}); !errors.Is(err, jsa.ErrNotHotSpot) {
		t.Errorf("no JVM: %v", err)
	}
}

// The programs are those in docs/library.md.
func TestAModuleOutsideTheCheckoutCanUseIt(t *testing.T) {
	vm, _ := start(t, jvmtest.Any(t), jvmtest.G1)
	root, page, sums := must(os.Getwd())(t), must(os.ReadFile("docs/library.md"))(t), must(os.ReadFile("go.sum"))(t)
	blocks := strings.Split(string(page), "```go\n")[1:]
	for i, lines := range [][]string{{"main", "Finalizer"}, {`\d+ bytes: Library.shelf`, "  1 from Library.shelf"}} {
		program, _, _ := strings.Cut(blocks[i], "```")
		dir := t.TempDir()
		if err := errors.Join(
			os.WriteFile(filepath.Join(dir, "main.go"), []byte(program), 0o600), os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o600),
			os.WriteFile(filepath.Join(dir, "go.mod"), fmt.Appendf(nil, "module outside\ngo 1.26.0\nrequire github.com/jsa-tools/jsa v0.0.0\nreplace github.com/jsa-tools/jsa => %q\n", root), 0o600),
		); err != nil {
			t.Fatal(err)
		}
		run := exec.Command("go", "run", "-mod=mod", ".", vm.Target())
		run.Dir = dir
		out, err := run.CombinedOutput()
		for _, line := range lines {
			if err != nil || !regexp.MustCompile("(?m)^"+line+"$").Match(out) {
				t.Errorf("want the line %q from program %d: %v\n%s", line, i, err, out)
			}
		}
	}
}

func TestFailuresHaveNames(t *testing.T) {
	_, jvm := start(t, jvmtest.Any(t), jvmtest.Serial)
	for name, want := range map[string]error{"Node": jsa.ErrAmbiguous, "[[": jsa.ErrClassName} {
		if _, err := jsa.Hold(t.Context(), jvm, func(v *jsa.View) ([]jsa.Class, error) { return v.FindClasses(name) }); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", name, err, want)
		}
	}
	if _, err := jsa.Peek(t.Context(), jvm, func(v *jsa.View) (int, error) { return 0, v.Read(make([]byte, 1), 8) }); !errors.Is(err, jsa.ErrUnreadable) {
		t.Errorf("reading address 8: %v", err)
	}
	calls := 0
	if _, err := jsa.Hold(t.Context(), jvm, func(*jsa.View) (int, error) {
		if calls++; calls == 1 {
			return 0, jsa.ErrUnsettled
		}
		return 0, nil
	}); err != nil || calls != 2 {
		t.Errorf("%d calls after ErrUnsettled: %v", calls, err)
	}

	var whole bytes.Buffer
	if _, err := jvm.Snapshot(t.Context(), &whole); err != nil {
		t.Fatal(err)
	}
	// One cut falls in the notes, and one in the JVM's tables.
	for _, size := range []int{100 << 10, 2 << 20} {
		name := filepath.Join(t.TempDir(), "cut")
		if err := os.WriteFile(name, whole.Bytes()[:size], 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := jsa.OpenFile(name, jsa.Options{}); !errors.Is(err, jsa.ErrCutShort) || errors.Is(err, jsa.ErrTimeLimit) {
			t.Errorf("cut to %d bytes: %v", size, err)
		}
	}
}

func TestWalkThatCannotFitThePauseIsNotBegun(t *testing.T) {
	// One core would have to copy 25 GB a second.
	const source = `
public class Ballast {
    static byte[][] held = new byte[16][];

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < held.length; i++) held[i] = new byte[64 << 20];
        Fixture.serve();
    }
}`
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	jdk := jvmtest.Any(t)
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Ballast", Source: source, Flags: jdk.Flags(jvmtest.Serial, "-Xms1200m", "-Xmx1200m", "-Xmn16m")})
	jvm, err := jsa.OpenPID(vm.PID, jsa.Options{MaxPause: 40 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	defer jvm.Close()
	if _, err := jsa.Hold(t.Context(), jvm, (*jsa.View).Histogram); !errors.Is(err, jsa.ErrTimeLimit) || !strings.Contains(err.Error(), "not begun") {
		t.Errorf("after a pause of %v: %v", jvm.Report().Pause, err)
	}
}
