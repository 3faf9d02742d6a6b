package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type stackResult struct {
	jvmtest.Outcome
	Threads   []stackThread
	Deadlocks [][]string
	Groups    []struct{ Threads []string }
	Safepoint *struct {
		HeldUpBy []string `json:"held_up_by"`
	} `json:"pending_safepoint"`
}

type stackThread struct {
	Name, State, Carrier string
	Virtual              bool
	Frames               []stackFrame
	Awaits               *struct{ Class, Kind, Owner string }
	Synchronizers        []struct{ Class string }
	Mounted              *stackThread
}

type stackFrame struct {
	Class, Method, Kind string
	Line                int
	Monitors            []struct{ Class, State string }
}

func (r stackResult) thread(t *testing.T, name string) stackThread {
	t.Helper()
	i := slices.IndexFunc(r.Threads, func(thread stackThread) bool { return thread.Name == name })
	if i < 0 {
		t.Fatalf("no thread is named %s", name)
	}
	return r.Threads[i]
}

func (s stackThread) frame(method string) stackFrame {
	if i := slices.IndexFunc(s.Frames, func(f stackFrame) bool { return f.Method == method }); i >= 0 {
		return s.Frames[i]
	}
	return stackFrame{}
}

func (s stackThread) trace() (calls []string) {
	for _, f := range s.Frames {
		calls = append(calls, fmt.Sprintf("%s.%s:%d", f.Class, f.Method, f.Line))
	}
	return calls
}

// With ShowHiddenFrames, a frame that has no line gets its bytecode index plus a million.
var madeUpLine = regexp.MustCompile(`:1000\d{3} `)

func parseTrace(trace string) []string {
	// jstack leaves out the call between a carrier and its virtual thread.
	return slices.DeleteFunc(strings.Fields(madeUpLine.ReplaceAllString(trace+" ", ":-1 ")), func(call string) bool { return strings.Contains(call, ".enterSpecial:") })
}

// checkTraces compares with what getStackTrace and getState told the fixture.
func (r stackResult) checkTraces(t *testing.T, truth jvmtest.Truth) {
	t.Helper()
	if len(truth) == 0 {
		t.Fatal("the fixture said nothing")
	}
	for key, trace := range truth {
		if name, isTrace := strings.CutPrefix(key, "trace "); isTrace {
			got := r.thread(t, name)
			want, calls := parseTrace(trace), got.trace()
			// Some releases leave out the top frame of an unmounted thread.
			if len(calls) > 0 && strings.Contains(calls[0], ".yield0:") && !strings.Contains(want[0], ".yield0:") {
				calls = calls[1:]
			}
			if diff := cmp.Diff(want, calls); diff != "" {
				t.Errorf("%s (-getStackTrace +jsa):\n%s", name, diff)
			}
			if want := truth.Get(t, "state "+name); got.State != want {
				t.Errorf("%s is %s, want %s", name, got.State, want)
			}
		}
	}
}

func (r stackResult) checkDeadlock(t *testing.T, want ...string) {
	t.Helper()
	if len(r.Deadlocks) != 1 || !slices.Equal(slices.Sorted(slices.Values(r.Deadlocks[0])), want) {
		t.Errorf("the deadlocks are %v, want one of %v", r.Deadlocks, want)
	}
}

// compilerFlags have the fixture's warmed-up methods compiled by the time that its threads call them.
func compilerFlags(class string, more ...string) []string {
	return append([]string{
		"-XX:+UnlockDiagnosticVMOptions", "-XX:+ShowHiddenFrames", "-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=1000", "-XX:-UseOnStackReplacement",
		"-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude," + class + "::rest", "-XX:CompileCommand=inline," + class + "::inlined",
	}, more...)
}

func startStacks(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, flags ...string) *jvmtest.JVM {
	return jdk.Start(t, jvmtest.Fixture{Class: "Stacks", Flags: jdk.Flags(gc, compilerFlags("Stacks", flags...)...)})
}

func checkStacks(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, flags ...string) {
	vm := startStacks(t, jdk, gc, append(flags, "-XX:+PrintCompilation")...)
	got := jvmtest.JSON[stackResult](t, "stack", vm.Target())
	got.checkTraces(t, vm.Truth)
	got.checkDeadlock(t, "t-left", "t-right")
	for _, want := range [][3]string{
		{"t-compiled", "rest", "interpreted"}, {"t-compiled", "inlined", "inlined"}, {"t-compiled", "compiled", "compiled"},
		{"t-blocked-0", "entering", "compiled"}, {"t-deoptimized", "doomed", "compiled"},
	} {
		if kind := got.thread(t, want[0]).frame(want[1]).Kind; kind != want[2] {
			t.Errorf("%s in %s is %q, want %s", want[1], want[0], kind, want[2])
		}
	}
	if !regexp.MustCompile(`Stacks::doomed .*made not entrant`).MatchString(vm.Output()) {
		t.Error("the fixture has no deoptimized frame")
	}
	for name, owner := range map[string]string{"t-blocked-1": "t-compiled", "t-woken": "t-sleeping", "t-left": "t-right", "t-waiting": ""} {
		if w := got.thread(t, name).Awaits; w == nil || w.Owner != owner {
			t.Errorf("%s awaits %+v, want a lock of %q", name, w, owner)
		}
	}
	checkAgainstJstack(t, vm, gc, "t-")
}

var (
	threadTimes   = regexp.MustCompile(`cpu=[\d.]+ms elapsed=[\d.]+s`)
	objectAddress = regexp.MustCompile(`(<|object |synchronizer )0x[0-9a-f]{16}`)
	javaThread    = regexp.MustCompile(`(?m)^"(.*)" #\d+ `)
)

// checkAgainstJstack compares the title, the list of threads, all that is said of those whose names have a prefix, and the deadlocks.
func checkAgainstJstack(t *testing.T, vm *jvmtest.JVM, gc jvmtest.Collector, prefix string) {
	t.Helper()
	digest := func(dump string) (parts []string) {
		dump = threadTimes.ReplaceAllString(dump, "TIMES")
		if slices.Contains(jvmtest.Traced, gc) {
			// These collectors move objects at any time.
			dump = objectAddress.ReplaceAllString(dump, "${1}ADDRESS")
		}
		if vm.JDK.Release <= 11 {
			// In a frame that has called wait, these releases say this of a monitor that is merely locked.
			dump = strings.NewReplacer("waiting to re-lock in wait()", "locked").Replace(dump)
		}
		dump, deadlocks, _ := strings.Cut(dump, "\nFound one")
		parts = append(parts, regexp.MustCompile(`Full thread dump.*`).FindString(dump), regexp.MustCompile(`JNI global ref[a-z]*: \d+`).FindString(dump))
		for block := range strings.SplitSeq(dump, "\n\"") {
			if name := javaThread.FindStringSubmatch(`"` + block); strings.HasPrefix(block, prefix) {
				parts = append(parts, strings.Split(strings.TrimSpace(block), "\n")...)
			} else if name != nil && !strings.Contains(name[1], "CompilerThread") {
				// Compiler threads come and go.
				parts = append(parts, name[1])
			}
		}
		return append(parts, strings.Split(strings.TrimSpace(deadlocks), "\n")...)
	}
	want := digest(vm.Jcmd(t, "Thread.print", "-l"))
	if diff := cmp.Diff(want, digest(jvmtest.Text(t, "stack", "--locks", vm.Target()))); diff != "" {
		t.Errorf("-jstack +jsa:\n%s", diff)
	}
}

func TestStackMatchesTheJVM(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Matrix.With(jvmtest.Smoke), func(t *testing.T, jdk jvmtest.JDK) { checkStacks(t, jdk, jvmtest.G1) })
}

func TestStackUnderConcurrentCollectors(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Matrix, jvmtest.Traced, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) { checkStacks(t, jdk, gc) })
}

func TestStackInEachLockingMode(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"8", "-XX:BiasedLockingStartupDelay=0"}, {"17", "-XX:+UseBiasedLocking"}, {"21", "-XX:LockingMode=2"},
		{"25", "-XX:LockingMode=0"}, {"25", "-XX:LockingMode=1"}, {"25", "-XX:+UseCompactObjectHeaders"},
		{"27", "-XX:-UseCompactObjectHeaders"},
	} {
		t.Run(c[1], func(t *testing.T) {
			jvmtest.Each(t, jvmtest.Set{c[0]}, func(t *testing.T, jdk jvmtest.JDK) {
				checkStacks(t, jdk, jvmtest.Serial, "-XX:+UnlockExperimentalVMOptions", c[1])
			})
		})
	}
}

func TestStackGroups(t *testing.T) {
	t.Parallel()
	vm := startStacks(t, jvmtest.Any(t), jvmtest.Serial)
	blocked := []string{"t-blocked-0", "t-blocked-1", "t-blocked-2"}
	got := jvmtest.JSON[stackResult](t, "stack", "--group", vm.Target())
	var grouped int
	for _, g := range got.Groups {
		if grouped += len(g.Threads); slices.ContainsFunc(g.Threads, func(name string) bool { return strings.HasPrefix(name, "t-") }) && len(g.Threads) > 1 && !slices.Equal(g.Threads, blocked) {
			t.Errorf("%v are folded, and their stacks differ", g.Threads)
		}
	}
	if grouped != len(got.Threads) {
		t.Errorf("the groups hold %d of %d threads", grouped, len(got.Threads))
	}
	want := regexp.MustCompile(`\n3 threads: "` + strings.Join(blocked, `", "`) + `"\n.*BLOCKED.*\n\tat Stacks.entering.*\n\t- waiting to lock <0x\w+> \(a \[I\)\n`)
	if text := jvmtest.Text(t, "stack", "--group", vm.Target()); !want.MatchString(text) {
		t.Errorf("no match for %s in\n%s", want, text)
	}
}
