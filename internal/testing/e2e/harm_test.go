package e2e

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
)

func arithmetic(jdk jvmtest.JDK, ballast int) jvmtest.Fixture {
	return jvmtest.Fixture{Class: "Arithmetic", Flags: jdk.Flags(jvmtest.G1, "-Xmx256m"), Args: []string{strconv.Itoa(ballast)}}
}

// threadStates counts a JVM's threads by state, and those that are traced.
func threadStates(t *testing.T, vm *jvmtest.JVM) (states map[rune]int, traced int) {
	t.Helper()
	return threadStatesAt(t, vm, procfs.PID(vm.Truth.Int(t, "pid")))
}

func threadStatesAt(t *testing.T, vm *jvmtest.JVM, pid procfs.PID) (states map[rune]int, traced int) {
	t.Helper()
	tids, err := procfs.Threads(pid)
	if err != nil {
		t.Fatalf("%v\n%s", err, vm.Output())
	}
	states = map[rune]int{}
	for _, tid := range tids {
		if status, err := procfs.Status(tid); err == nil {
			states[rune(status.State)]++
			if status.Tracer != 0 {
				traced++
			}
		}
	}
	return states, traced
}

// checkUnharmed wants every thread free, and more work done with no wrong result so far.
func checkUnharmed(t *testing.T, vm *jvmtest.JVM) {
	t.Helper()
	if states, traced := threadStates(t, vm); traced+states['t']+states['T'] > 0 {
		t.Fatalf("%d threads are still traced, and %d stopped", traced, states['t']+states['T'])
	}
	if wrong := vm.Send(t, "check").Int(t, "wrong"); wrong != 0 {
		t.Fatalf("the JVM got %d results wrong", wrong)
	}
}

func pollUntil(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(100 * time.Microsecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited a minute for %s", what)
		}
	}
}

func sendSignal(t *testing.T, pid int, signal unix.Signal) {
	t.Helper()
	if err := unix.Kill(pid, signal); err != nil {
		t.Fatal(err)
	}
}

func TestHarmThousandStops(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25"}, func(t *testing.T, jdk jvmtest.JDK) {
		// A process cannot stop a child that it waits for, so a shell stands between.
		f := arithmetic(jdk, 1)
		shell := jvmtest.Spawn(t, "sh", slices.Concat([]string{"-c", `"$@"; exit`, "sh", jdk.Tool("java"), "-XX:TieredStopAtLevel=1", "-Xmx32m", "-cp", f.Compile(t), f.Class}, f.Args)...)
		shell.Await(t, "READY")
		vm := &jvmtest.JVM{Process: shell}
		vm.Truth = vm.Send(t, "check")
		jvm, err := attach.OpenPID(procfs.PID(vm.Truth.Int(t, "pid")), attach.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer jvm.Close()
		for i := range 1000 {
			if _, err := attach.Hold(t.Context(), jvm, attach.Metadata, func(v *attach.View) (int, error) {
				threads, err := v.VM.Target.Threads()
				return len(threads), err
			}); err != nil {
				t.Fatalf("stop %d: %v", i, err)
			}
			// The stops must meet the JVM at work, not where the last one left it.
			time.Sleep(time.Duration(i%10) * 100 * time.Microsecond)
		}
		checkUnharmed(t, vm)
	})
}

func TestHarmKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Any(t)
	vm := jdk.Start(t, arithmetic(jdk, 10_000))
	random, midStop := rand.New(rand.NewPCG(4, 200)), 0
	for i := range 200 {
		run := startJsa(t, "histo", vm.Target())
		// Most kills are timed from the first seize, as the time before it varies with the load.
		if i%4 != 0 {
			run.awaitStop(t, vm)
		}
		time.Sleep(time.Duration(random.Int64N(int64(8*time.Millisecond))) >> random.IntN(6))
		if hasTracer(t, vm) {
			midStop++
		}
		sendSignal(t, run.Process.Pid, unix.SIGKILL)
		run.result(t)
		checkUnharmed(t, vm)
	}
	if t.Logf("%d kills came in a stop", midStop); midStop == 0 {
		t.Error("no kill came in a stop")
	}
}

func TestHarmBlockedOutput(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Any(t)
	vm := jdk.Start(t, arithmetic(jdk, 1))
	for _, command := range [][]string{{"histo"}, {"histo", "--live", "--json"}, {"inspect", "java.lang.System", "--depth=4"}} {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		size, err := unix.FcntlInt(w.Fd(), unix.F_SETPIPE_SZ, os.Getpagesize())
		if err != nil {
			t.Fatal(err)
		}
		cmd := exec.CommandContext(t.Context(), jvmtest.Binary(t), append(command, vm.Target())...)
		cmd.Stdout = w
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		_ = w.Close()
		pollUntil(t, "a full pipe", func() bool {
			unread, _ := unix.IoctlGetInt(int(r.Fd()), unix.TIOCINQ)
			return unread == size
		})
		checkUnharmed(t, vm)
		_ = r.Close()
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 128+int(unix.SIGPIPE) {
			t.Errorf("%v, once its pipe is closed: %v", command, err)
		}
		checkUnharmed(t, vm)
	}
}

func TestHarmStoppedJVMStaysStopped(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Any(t)
	vm := jdk.Start(t, arithmetic(jdk, 1))
	sendSignal(t, vm.PID, unix.SIGSTOP)
	suspended := func() bool {
		states, traced := threadStates(t, vm)
		return traced == 0 && len(states) == 1 && states['T'] > 0
	}
	pollUntil(t, "the JVM to be suspended", suspended)
	for _, command := range [][]string{{"layout", "Arithmetic"}, {"histo"}, {"histo", "--live"}} {
		// It may have been suspended in the middle of an allocation.
		if r := jvmtest.Run(t, append(command, vm.Target())...); r.Exit != 0 && r.Exit != exitPartial || r.Stdout == "" {
			t.Errorf("want an answer from %v", r)
		}
		// A released thread passes through the state R on its way back.
		pollUntil(t, "the JVM to be still suspended", suspended)
	}
	sendSignal(t, vm.PID, unix.SIGCONT)
	checkUnharmed(t, vm)
}

func TestHarmThreadInUninterruptibleSleep(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Any(t)
	library, wake := jdk.CompileC(t, "vfork.c", "-shared", "-fPIC"), filepath.Join(t.TempDir(), "wake")
	vm := jdk.Start(t, arithmetic(jdk, 100))
	vm.Send(t, "block "+library+" "+wake)
	pollUntil(t, "the vfork", func() bool { return fileExists(wake + ".blocked") })
	pollUntil(t, "a thread in the state D", func() bool {
		states, _ := threadStates(t, vm)
		return states['D'] > 0
	})
	for _, command := range [][]string{{"histo"}, {"histo", "--live"}} {
		checkKnownCounts(t, jvmtest.JSON[histoResult](t, append(command, vm.Target())...).rows(), vm.Truth)
		checkUnharmed(t, vm)
	}
	if err := os.WriteFile(wake, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	pollUntil(t, "the blocked thread to run on", func() bool { return fileExists(wake + ".woken") })
	checkUnharmed(t, vm)
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestHarmSeveralAtOnce(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Any(t)
	vm := jdk.Start(t, arithmetic(jdk, 200_000))
	for range 5 {
		runs := []*jsaRun{startJsa(t, "histo", vm.Target()), startJsa(t, "histo", "--live", vm.Target()), startJsa(t, "histo", vm.Target())}
		for _, run := range runs {
			checkAnswered(t, vm, run.result(t))
		}
	}
	checkUnharmed(t, vm)
}

func checkAnswered(t *testing.T, vm *jvmtest.JVM, histo jvmtest.Result) {
	t.Helper()
	if histo.Exit != 0 {
		t.Fatalf("want an answer from %v", histo)
	}
	checkKnownCounts(t, jvmtest.ParseHistogram(t, histo.Stdout), vm.Truth)
}
