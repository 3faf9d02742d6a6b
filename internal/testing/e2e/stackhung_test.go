package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
)

func signalJVM(t *testing.T, vm *jvmtest.JVM, signal unix.Signal) {
	t.Helper()
	if err := unix.Kill(vm.PID, signal); err != nil {
		t.Fatal(err)
	}
}

func isSuspended(vm *jvmtest.JVM) bool {
	threads, _ := procfs.Threads(procfs.PID(vm.PID))
	return !slices.ContainsFunc(threads, func(id procfs.PID) bool {
		status, err := procfs.Status(id)
		return err == nil && status.State != procfs.Stopped
	})
}

func suspendJVM(t *testing.T, vm *jvmtest.JVM) {
	t.Helper()
	signalJVM(t, vm, unix.SIGSTOP)
	pollUntil(t, "the JVM to be suspended", func() bool { return isSuspended(vm) })
}

func TestStackOfASuspendedJVMWithoutAttach(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := startStacks(t, jdk, jvmtest.Serial, "-XX:+DisableAttachMechanism")
		check := func(suspended bool) {
			run := jvmtest.Run(t, "stack", "--json", vm.Target())
			jvmtest.Decode[stackResult](t, run).checkTraces(t, vm.Truth)
			if run.Exit != 0 || strings.Contains(run.Stderr, "kill -CONT "+vm.Target()) != suspended {
				t.Errorf("suspended = %t: %v", suspended, run)
			}
		}
		check(false)
		suspendJVM(t, vm)
		check(true)
		pollUntil(t, "the JVM to be suspended still", func() bool { return isSuspended(vm) })
	})
}

func TestStackInsideACollection(t *testing.T) {
	jvmtest.Each(t, jvmtest.Set{"8", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := startStacks(t, jdk, jvmtest.Serial)
		vm.Send(t, "collect")
		var run jvmtest.Result
		pollUntil(t, "a stop inside a collection", func() bool {
			suspendJVM(t, vm)
			run = jvmtest.Run(t, "stack", "--json", "--locals", vm.Target())
			signalJVM(t, vm, unix.SIGCONT)
			return strings.Contains(run.Stderr, "inside a garbage collection")
		})
		got, want := jvmtest.Decode[stackResult](t, run), parseTrace(vm.Truth.Get(t, "trace t-compiled"))
		// On JDK 8 a lambda's class is named by a hash in a mark word, which a collection borrows.
		hash := regexp.MustCompile(`/\d+\.`)
		same := func(a, b string) bool { return hash.ReplaceAllString(a, ".") == hash.ReplaceAllString(b, ".") }
		if run.Exit != 6 || !slices.ContainsFunc(got.Threads, func(s stackThread) bool { return slices.EqualFunc(s.trace(), want, same) }) {
			t.Errorf("want a partial answer with the frames %v: %v", want, run)
		}
		checkMentions(t, run.Stdout, `"kind": "primitive"`, "the collector may have moved the object")
		if strings.Contains(run.Stdout, `"kind": "object"`) {
			t.Error("a local shows an object that may be half moved")
		}
	})
}

func TestStackNamesWhoHoldsUpASafepoint(t *testing.T) {
	jvmtest.Each(t, jvmtest.Set{"8", "11", "17", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Launch(t, jvmtest.Fixture{Class: "Spinning", Args: []string{"stuck"}, Flags: jdk.Flags(jvmtest.Serial,
			"-Xbatch", "-XX:-TieredCompilation", "-XX:-UseOnStackReplacement", "-XX:-UseCountedLoopSafepoints")})
		vm.Await(t, "STUCK")
		var got stackResult
		read := func() { got = jvmtest.JSON[stackResult](t, "stack", vm.Target()) }
		pollUntil(t, "the loop to start", func() bool { read(); return got.thread(t, "main").frame("stuck").Kind == "compiled" })
		// The JVM's own thread dump needs a safepoint.
		signalJVM(t, vm, unix.SIGQUIT)
		pollUntil(t, "a pending safepoint that main holds up", func() bool {
			read()
			return got.Safepoint != nil && slices.Equal(got.Safepoint.HeldUpBy, []string{"main"})
		})
		if got.thread(t, "main").Frames[0].Method != "stuck" || len(got.Warnings) != 1 || strings.Contains(vm.Output(), "Full thread dump") {
			t.Errorf("got %+v, and the JVM printed %s", got, vm.Output())
		}
	})
}

// spinnerCalls is every call in the source of the Spinning fixture's thread.
var spinnerCalls = map[string][]string{
	"":                     {"Spinning$1.run"},
	"Spinning$1.run":       {"Spinning.loop"},
	"Spinning.loop":        {"Spinning.dispatch"},
	"Spinning.dispatch":    {"Spinning$Copy.step", "Spinning$Clock.step", "Spinning$Deep.step"},
	"Spinning$Copy.step":   {"Spinning.copy"},
	"Spinning$Clock.step":  {"java.lang.System.nanoTime"},
	"Spinning$Deep.step":   {"Spinning.recurse"},
	"Spinning.copy":        {"java.lang.System.arraycopy", "Spinning.leaf"},
	"Spinning.recurse":     {"Spinning.recurse", "Spinning.interpreted"},
	"Spinning.interpreted": {"Spinning.leaf"},
}

func TestStackOfARunningThreadIsALegalChain(t *testing.T) {
	t.Parallel()
	const stops = 500
	jvmtest.Each(t, jvmtest.Matrix, func(t *testing.T, jdk jvmtest.JDK) {
		// A shell stands between, because a parent that waits for the JVM would take each stop for its exit.
		shell := jvmtest.Spawn(t, "sh", "-c", `"$@"; exit`, "sh", jdk.Tool("java"), "-XX:+UseSerialGC", "-Xmx32m", "-XX:CompileCommand=quiet",
			"-XX:CompileCommand=exclude,Spinning::interpreted", "-XX:CompileCommand=dontinline,Spinning::recurse",
			"-cp", jvmtest.Fixture{Class: "Spinning"}.Compile(t), "Spinning")
		shell.Await(t, "READY")
		child := readBytes(t, fmt.Sprintf("/proc/%d/task/%[1]d/children", shell.PID))
		jvm, err := attach.Open(t.Context(), strings.TrimSpace(string(child)), attach.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = jvm.Close() }()
		random, tops := rand.New(rand.NewPCG(1, uint64(jdk.Release))), map[string]int{}
		for range stops {
			time.Sleep(time.Duration(random.IntN(500)) * time.Microsecond)
			dump, err := attach.Hold(context.Background(), jvm, attach.Stacks, stack.Read)
			if err != nil {
				t.Fatal(err)
			}
			spinner := dump.Threads[slices.IndexFunc(dump.Threads, func(s *stack.Thread) bool { return s.Name == "spinner" })]
			caller := ""
			for _, f := range slices.Backward(spinner.Frames) {
				callee := f.Class + "." + f.Method
				if !slices.Contains(spinnerCalls[caller], callee) {
					t.Fatalf("%q never calls %s: %+v", caller, callee, spinner.Frames)
				}
				caller = callee
			}
			tops[caller]++
		}
		if report := jvm.Report(); !report.Complete || tops[""] > 0 || len(tops) < 4 {
			t.Errorf("the top frames were %v, and the report is %+v", tops, report)
		}
	})
}
