package malloc_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/malloc"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/ptrace"
	"github.com/jsa-tools/jsa/target"
)

func start(t *testing.T, jdk jvmtest.JDK, env []string, args ...string) *jvmtest.JVM {
	library := jvmtest.Toolkit(t).CompileC(t, "mallocs.c", "-shared", "-fPIC")
	// A compiler would take and free memory while the test compares.
	flags := jdk.Flags(jvmtest.Serial, "-Xmx64m", "-Xint")
	return jdk.Start(t, jvmtest.Fixture{Class: "Mallocs", Flags: flags, Env: env, Args: append([]string{library}, args...)})
}

func read(t *testing.T, vm *jvmtest.JVM, wishes ...attach.Wish) (*malloc.Heap, *attach.Session) {
	t.Helper()
	session, err := attach.OpenPID(procfs.PID(vm.PID), attach.Options{})
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	must(t, session.Settle(t.Context(), 0, wishes...))
	h, err := attach.Hold(t.Context(), session, attach.Metadata, func(v *attach.View) (*malloc.Heap, error) {
		return malloc.Read(t.Context(), v.VM.Target, target.Range{End: 1 << 56}.Without([]target.Range{v.VM.Reserved}))
	})
	must(t, err)
	return h, session
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func near(t *testing.T, what string, got, want target.Size) {
	t.Helper()
	t.Logf("%s: %d bytes, want %d", what, got, want)
	if want == 0 || max(got, want)-min(got, want) > want/100 {
		t.Errorf("%s differs by more than 1%%", what)
	}
}

func TestChunksAgreeWithMalloc(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Matrix, func(t *testing.T, jdk jvmtest.JDK) { checkChunks(t, start(t, jdk, nil)) })
}

func TestOtherShapesOfTheHeaps(t *testing.T) {
	t.Parallel()
	for name, shape := range map[string]struct{ env, args []string }{
		"one arena":  {env: []string{"MALLOC_ARENA_MAX=1"}},
		"pieces":     {env: []string{"MALLOC_ARENA_MAX=1"}, args: []string{"pieces"}},
		"huge pages": {env: []string{"GLIBC_TUNABLES=glibc.malloc.hugetlb=2"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			jvmtest.Each(t, jvmtest.Set{"17", "27"}, func(t *testing.T, jdk jvmtest.JDK) { checkChunks(t, start(t, jdk, shape.env, shape.args...)) })
		})
	}
}

func checkChunks(t *testing.T, vm *jvmtest.JVM) {
	// The first command links what the later ones use.
	vm.Send(t, "count")
	truth := vm.Send(t, "count")
	h, _ := read(t, vm)
	if h.Allocator != malloc.Glibc || h.Flaws != nil {
		t.Fatalf("allocator %s, flaws %q", h.Allocator, h.Flaws)
	}
	near(t, "used", h.UsedBytes+h.CachedBytes, target.Size(truth.Int(t, "used")))
	near(t, "free", h.FreeBytes-h.CachedBytes, target.Size(truth.Int(t, "free")))
	for key, size := range map[string]target.Size{"large": 40 << 20, "aligned": 33 << 20, "held": 60_000, "freed": 0, "cached": 0} {
		address := target.Address(vm.Truth.Int(t, key))
		chunk, found := h.At(address)
		if found != (size > 0) {
			t.Errorf("the %s chunk: found is %v", key, found)
		} else if found {
			near(t, key, h.Data(chunk).Size(), size)
			_, atLast := h.At(address.Add(size - 16))
			if around, ok := h.Around(address.Add(size - 1)); atLast || !ok || around != chunk {
				t.Errorf("the end of the %s chunk is not told from its start", key)
			}
		}
	}

	process, err := ptrace.Open(procfs.PID(vm.PID))
	must(t, err)
	defer process.Close()
	pages, err := process.OpenPageMap()
	must(t, err)
	defer pages.Close()
	resident := func(ranges []target.Range) (size target.Size) {
		for _, r := range ranges {
			own, err := pages.OwnPages(r)
			must(t, err)
			size += target.TotalSize(own)
		}
		return size
	}
	before, predicted := resident(h.Ranges), resident(h.Trimmable)
	vm.Send(t, "trim")
	near(t, "trimmed", predicted, before-resident(h.Ranges))
}

func TestALeakIsWhatNothingReaches(t *testing.T) {
	t.Parallel()
	h, session := read(t, start(t, jvmtest.Any(t), nil))
	mappings, err := attach.Hold(t.Context(), session, attach.Metadata, func(v *attach.View) ([]target.Mapping, error) { return v.VM.Target.Mappings() })
	must(t, err)
	data := mappings[slices.IndexFunc(mappings, func(m target.Mapping) bool { return m.Writable && strings.Contains(m.Path, "mallocs") })]
	claims := h.NewClaims()
	for _, want := range []malloc.Tally{{Bytes: 4000 * 1008, Count: 4000}, {}} {
		if got, err := claims.Reach(t.Context(), []target.Range{data.Range}); err != nil || got != want {
			t.Errorf("the library reaches %+v, want %+v: %v", got, want, err)
		}
	}
	_, sizes := claims.Rest()
	leak := slices.IndexFunc(sizes, func(c malloc.SizeClass) bool { return c.Size == 3008 })
	if leak != 3 {
		t.Fatalf("the leak does not follow the three larger sizes: %+v", sizes[:5])
	}
	near(t, "the leak", sizes[leak].Bytes, 4000*3008)
}

func TestOtherAllocatorsAreNamed(t *testing.T) {
	t.Parallel()
	for allocator, library := range map[malloc.Allocator]string{malloc.Jemalloc: "libjemalloc.so.2", malloc.Tcmalloc: "libtcmalloc_minimal.so.4"} {
		h, _ := read(t, start(t, jvmtest.Need(t, "17"), []string{"LD_PRELOAD=" + jvmtest.Allocator(t, library)}))
		if h.Allocator != allocator || h.Len() != 0 || h.Flaws != nil {
			t.Errorf("%s is taken for %s, with %d chunks and flaws %q", allocator, h.Allocator, h.Len(), h.Flaws)
		}
	}
}

// Each moment that Steady lets pass must be readable, and one that it refuses must cost one arena alone.
func TestUnderHeavyMalloc(t *testing.T) {
	vm := start(t, jvmtest.Any(t), nil)
	vm.Send(t, "churn")
	process, err := ptrace.Open(procfs.PID(vm.PID))
	must(t, err)
	defer process.Close()
	refused := 0
	for range 100 {
		stop, err := process.Stop(t.Context(), attach.DefaultMaxPause, &ptrace.Care{})
		must(t, err)
		steady := malloc.Steady(stop)
		h, err := malloc.Read(t.Context(), stop, nil)
		stop.Release()
		must(t, err)
		broken := slices.DeleteFunc(h.Flaws, func(flaw string) bool { return !strings.Contains(flaw, "arena") })
		if steady != nil {
			refused++
		}
		if h.Len() == 0 || len(broken) > 1 || errors.Is(steady, heap.ErrUnsettled) != (len(broken) == 1) {
			t.Fatalf("%d chunks; flaws %q; Steady says %v", h.Len(), broken, steady)
		}
		vm.Send(t, "count")
	}
	t.Logf("%d stops were refused", refused)
}

func TestAWishIsWorthAFewStops(t *testing.T) {
	t.Parallel()
	asked := 0
	_, session := read(t, start(t, jvmtest.Any(t), nil), func(target.Target) error {
		asked++
		return heap.ErrUnsettled
	})
	if report := session.Report(); asked != 3 || report.Stops < 4 || !report.Complete {
		t.Errorf("asked %d times: %+v", asked, report)
	}
}
