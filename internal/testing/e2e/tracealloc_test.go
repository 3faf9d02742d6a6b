package e2e

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// workLine is any line of a trace of the fixture Workload.
type workLine struct {
	jvmtest.Outcome
	Event, Method          string
	EndedBy                string `json:"ended_by"`
	Exact                  bool
	Samples, Depth         int
	Counted                int64 `json:"counted_bytes"`
	Total                  int64 `json:"total_bytes"`
	Frames                 []workFrame
	Classes, Sites, Stacks []workRow
	Methods                []workRow
}

type workRow struct {
	Name, Class           string
	Count, Bytes, Untimed int64
	Total                 float64 `json:"total_ms"`
	Max                   float64 `json:"max_ms"`
	Frames                []workFrame
}

type workFrame struct{ Class, Method, Function string }

var workClasses = []string{"Workload$Small", "Workload$Wide", "[LWorkload$Cell;"}

func rowNamed(rows []workRow, name string) workRow {
	if i := slices.IndexFunc(rows, func(r workRow) bool { return r.Name == name }); i >= 0 {
		return rows[i]
	}
	return workRow{}
}

func callChain(frames []workFrame) (chain string) {
	for _, f := range frames {
		chain += f.Function + f.Method + " "
	}
	return chain
}

func startWorkload(t *testing.T, jdk jvmtest.JDK, flags ...string) *jvmtest.JVM {
	t.Helper()
	jvmtest.NeedTracing(t)
	return jdk.Start(t, jvmtest.Fixture{Class: "Workload", Flags: jdk.Flags(jvmtest.G1, flags...)})
}

func traceWork(t *testing.T, vm *jvmtest.JVM, command string, args ...string) (truth jvmtest.Truth, events []workLine, summary workLine) {
	t.Helper()
	trace := jvmtest.StartTrace[workLine](t, append(args, vm.Target())...)
	truth = vm.Send(t, command)
	events, summary = trace.Interrupt(t)
	return truth, events, summary
}

func TestTraceAllocExact(t *testing.T) {
	t.Parallel()
	// JDK 11 takes the flag even without notes.
	jvmtest.Each(t, withNotes.With(jvmtest.Set{"11"}), func(t *testing.T, jdk jvmtest.JDK) {
		// With -Xbatch the loop passes through the interpreter and both compilers.
		flags, command := []string{"-XX:+DTraceAllocProbes", "-Xbatch"}, "allocate 150000"
		switch jdk.Release {
		case 8:
			flags = append(flags, "-XX:-UseCompressedOops")
		case 11:
			// The kernel must single-step the first instruction of this build's function, which is slow.
			command = "allocate 15000"
		}
		truth, _, summary := traceWork(t, startWorkload(t, jdk, flags...), command, "alloc", "--exact")
		for _, class := range workClasses {
			got, count, bytes := rowNamed(summary.Classes, class), truth.Int(t, class+" count"), truth.Int(t, class+" bytes")
			if !summary.Exact || got.Count != count || got.Bytes != bytes {
				t.Errorf("%s: %d objects of %d bytes, want exactly %d of %d", class, got.Count, got.Bytes, count, bytes)
			}
		}
	})
}

func TestTraceAllocSampled(t *testing.T) {
	jvmtest.Each(t, jvmtest.Set{"8", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		// Buffers of one size give some 5,000 samples, at which 15% is seven standard deviations.
		vm := startWorkload(t, jdk, "-XX:TLABSize=64k", "-XX:-ResizeTLAB")
		truth, _, summary := traceWork(t, vm, "allocate 10000000", "alloc")
		for _, class := range workClasses {
			got, want := float64(rowNamed(summary.Classes, class).Bytes), float64(truth.Int(t, class+" bytes"))
			if summary.Exact || summary.Samples < 1000 || math.Abs(got-want) > 0.15*want {
				t.Errorf("%s: %v bytes from %d samples, want about %v", class, got, summary.Samples, want)
			}
		}

		file := filepath.Join(t.TempDir(), "alloc.folded")
		_, _, summary = traceWork(t, vm, "allocate 2000000", "alloc", "--stacks", "--by-thread", "-o", file)
		folded, _ := os.ReadFile(file)
		top := summary.Sites[0]
		if !slices.Contains(workClasses, top.Class) || callChain(top.Frames) != "allocate run run serve main " {
			t.Errorf("the largest site is %+v", top)
		}
		if !regexp.MustCompile(`(?m)^\[main];.*;Workload.run;Workload.allocate;Workload\$Cell\[] `).Match(folded) {
			t.Errorf("no site of the arrays in:\n%s", folded)
		}

		for _, kind := range [][]string{{"alloc", "--exact"}, {"methods", "Calls"}} {
			if r := jvmtest.Run(t, slices.Concat([]string{"trace"}, kind, []string{vm.Target()})...); r.Exit != 5 || !strings.Contains(r.Stderr, "-XX:+DTrace") {
				t.Errorf("want the missing flag named by %v", r)
			}
		}
	})
}

func TestTraceMethods(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, withNotes, func(t *testing.T, jdk jvmtest.JDK) {
		vm := startWorkload(t, jdk, "-XX:+DTraceMethodProbes", "-Xbatch")
		const rounds = 500
		truth, events, summary := traceWork(t, vm, fmt.Sprint("calls ", rounds), "methods", "Workload.Calls", "--max-overhead", "0")
		elapsed := float64(truth.Int(t, "ns")) / 1e6
		method := func(name string) workRow { return rowNamed(summary.Methods, "Workload$Calls."+name) }
		for name, want := range map[string]int64{"recurse(I)I": 10 * rounds, "catcher()V": rounds, "thrower()V": rounds, "nap()V": 1} {
			if got := method(name); got.Count != want || got.Untimed > 0 && name != "thrower()V" {
				t.Errorf("%s: %+v, want %d calls", name, got, want)
			}
		}
		// These three never overlap, so their times fit into the whole only if recursion is counted once.
		if nap := method("nap()V").Total; len(summary.Methods) != 4 || nap < 20 || nap+method("recurse(I)I").Total+method("catcher()V").Total > elapsed {
			t.Errorf("in %v ms: %+v", elapsed, summary.Methods)
		}
		if deepest := slices.MaxFunc(events, func(a, b workLine) int { return a.Depth - b.Depth }); deepest.Depth != 9 {
			t.Errorf("the deepest call is %+v, want the depth 9", deepest)
		}

		for typed, want := range map[string]int{"Calls.catcher": 1, "Workload$Calls::nap": 1, "alls": 0, "Calls.catch": 0} {
			if _, _, summary := traceWork(t, vm, "calls 1", "methods", typed); len(summary.Methods) != want {
				t.Errorf("%s picks %+v", typed, summary.Methods)
			}
		}
	})
}

func TestTraceMethodsEndsAtItsOverhead(t *testing.T) {
	t.Parallel()
	vm := startWorkload(t, jvmtest.Need(t, "debian-17"), "-XX:+DTraceMethodProbes")
	trace := jvmtest.StartTrace[workLine](t, "methods", "Calls.nap", "--max-overhead", "1%", vm.Target())
	// The calls must not run out, however cheap a probe is on this machine.
	vm.Tell(t, "recurse 2000000000")
	if _, summary := trace.Wait(t, 6); summary.EndedBy != "overhead" {
		t.Errorf("it ended with %+v", summary)
	}
}

func TestTraceSyscallNamesTheCaller(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := startWorkload(t, jdk)
		// The library that opens pipes is loaded only after the trace has begun.
		_, events, summary := traceWork(t, vm, "pipes 300", "syscall", "pipe2")
		if len(events) != 300 || len(summary.Stacks) != 1 || summary.Stacks[0].Count != 300 {
			t.Fatalf("%d events, and the stacks %+v", len(events), summary.Stacks)
		}
		chain := callChain(events[0].Frames)
		if events[0].Event != "syscall" || !strings.Contains(chain, "Java_sun_nio_ch_IOUtil_makePipe makePipe ") || !strings.Contains(chain, " open leakPipe run run serve main call_stub ") {
			t.Errorf("the stack is %s", chain)
		}
		if r := jvmtest.Run(t, "trace", "syscall", "pype", vm.Target()); r.Exit != 5 {
			t.Errorf("want no such function from %v", r)
		}
	})
}
