package cputime_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/cputime"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
)

// meterOn returns the function that reads an interval, whose parts must add up.
func meterOn(t *testing.T, pid int) func() cputime.Interval {
	jvm, err := attach.OpenPID(procfs.PID(pid), attach.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = jvm.Close() })
	meter, err := cputime.New(jvm)
	if err != nil {
		t.Fatal(err)
	}
	return func() cputime.Interval {
		t.Helper()
		in, err := meter.Read()
		if err != nil {
			t.Fatal(err)
		}
		threads, kinds := in.Ended, time.Duration(0)
		for _, thread := range in.Threads {
			threads += thread.CPU
		}
		for _, kind := range cputime.Kinds {
			kinds += in.ByKind[kind]
		}
		if threads != in.Total || kinds != in.Total || jvm.Report().Stops != 0 {
			t.Errorf("threads have %v and kinds %v of %v, after %d stops", threads, kinds, in.Total, jvm.Report().Stops)
		}
		return in
	}
}

func TestTimesAgreeWithTheJVM(t *testing.T) {
	jvmtest.Each(t, jvmtest.Matrix, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Spenders"})
		read := meterOn(t, vm.PID)
		truth, in := vm.Send(t, "spend"), read()
		find := func(name string) cputime.Thread {
			i := slices.IndexFunc(in.Threads, func(t cputime.Thread) bool { return t.Name == name && t.Kind == cputime.Java && t.Java != nil })
			if i < 0 {
				t.Fatalf("no Java thread is named %q in %+v", name, in.Threads)
			}
			return in.Threads[i]
		}
		for _, name := range []string{"a name of more than fifteen bytes, é", "GC Thread#0", "C2 CompilerThread0", "VM Thread"} {
			// The kernel's figure for a thread that still runs is up to a tick old.
			if got, want := find(name).CPU, time.Duration(truth.Int(t, name)); (got - want).Abs() > 11*time.Millisecond {
				t.Errorf("%s used %v, and the JVM says %v", name, got, want)
			}
		}
		vm.Send(t, "rename anew")
		in = read()
		if renamed := find("anew"); renamed.CPU > renamed.Lifetime-20*time.Millisecond {
			t.Errorf("the second interval has the time of the first: %+v", renamed)
		}
		spent := time.Duration(vm.Send(t, "brief").Int(t, "spent"))
		if in = read(); in.Ended < spent*9/10 || in.ByKind[cputime.Java] < in.Ended {
			t.Errorf("Java threads that have ended used %v: got %v, and %v", spent, in.Ended, in.ByKind)
		}
	})
}

var (
	dumpedThread = regexp.MustCompile(`(?m)^"(.*)" (#\d+ )?.*nid=(\w+)`)
	ownVMThread  = regexp.MustCompile(`^VM |^Service Thread|^Monitor Deflation|^Notification Thread`)
	compiler     = regexp.MustCompile(`^C[12] CompilerThread|^Sweeper`)
)

func TestKindsAgreeWithTheThreadDump(t *testing.T) {
	jvmtest.EachCollector(t, jvmtest.Matrix, jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Idle", Flags: jdk.Flags(gc, "-XX:-UseDynamicNumberOfCompilerThreads", "-XX:+IgnoreUnrecognizedVMOptions")})
		want := map[int]cputime.Kind{vm.PID: cputime.Native}
		for _, m := range dumpedThread.FindAllStringSubmatch(vm.Jcmd(t, "Thread.print"), -1) {
			id, _ := strconv.ParseInt(m[3], 0, 0)
			switch name, isJava := m[1], m[2] != ""; {
			case ownVMThread.MatchString(name):
				want[int(id)] = cputime.VM
			case compiler.MatchString(name):
				want[int(id)] = cputime.Compiler
			case !isJava:
				want[int(id)] = cputime.GC
			case name == "main", name == "Finalizer":
				want[int(id)] = cputime.Java
			}
		}
		if len(want) < 6 {
			t.Fatalf("the dump has only %v", want)
		}
		for _, thread := range meterOn(t, vm.PID)().Threads {
			if kind, known := want[thread.NativeID]; known && kind != thread.Kind {
				t.Errorf("want %s: %+v", kind, thread)
			}
			delete(want, thread.NativeID)
		}
		if len(want) > 0 {
			t.Errorf("missing: %v", want)
		}
	})
}

func TestVMThreadCollectsUnderSerial(t *testing.T) {
	jvmtest.Each(t, jvmtest.Matrix, func(t *testing.T, jdk jvmtest.JDK) {
		for _, counters := range []string{"-XX:+UsePerfData", "-XX:-UsePerfData"} {
			vm := jdk.Start(t, jvmtest.Fixture{Class: "Spenders", Flags: jdk.Flags(jvmtest.Serial, counters)})
			vm.Send(t, "keep")
			vm.Send(t, "collect")
			read := meterOn(t, vm.PID)
			vm.Send(t, "dump")
			if in := read(); in.ByKind[cputime.GC] != 0 || in.ByKind[cputime.VM] == 0 {
				t.Errorf("%s, thread dumps: %v", counters, in.ByKind)
			}
			vm.Send(t, "collect")
			in := read()
			i := slices.IndexFunc(in.Threads, func(t cputime.Thread) bool { return t.Name == "VM Thread" })
			if i < 0 || in.Threads[i].Kind != cputime.GC || in.ByKind[cputime.GC] <= in.Threads[i].CPU/2 {
				t.Errorf("%s, collections: %v of %+v", counters, in.ByKind, in.Threads)
			}
		}
	})
}

func TestLibrarysThreadIsNativeWhateverItsName(t *testing.T) {
	jdk := jvmtest.Any(t)
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Idle", Env: []string{"LD_PRELOAD=" + jdk.CompileC(t, "impostor.c", "-shared", "-fPIC", "-pthread")}})
	threads := meterOn(t, vm.PID)().Threads
	if !slices.ContainsFunc(threads, func(t cputime.Thread) bool { return t.Name == "GC Thread#99" && t.Kind == cputime.Native }) {
		t.Errorf("got %+v", threads)
	}
}

func TestThreadsInAPidNamespace(t *testing.T) {
	if err := exec.Command("unshare", "--pid", "--fork", "true").Run(); err != nil {
		jvmtest.Skip(t, "cannot make a pid namespace")
	}
	outer := jvmtest.Spawn(t, "unshare", "--pid", "--kill-child", jvmtest.Any(t).Tool("java"),
		"-Xmx64m", "-XX:+PerfDisableSharedMem", "-cp", jvmtest.Fixture{Class: "Idle"}.ClassPath(t), "Idle")
	outer.Await(t, "READY")
	pids, _ := procfs.Processes()
	i := slices.IndexFunc(pids, func(pid procfs.PID) bool {
		status, _ := procfs.Status(pid)
		return int(status.Parent) == outer.PID
	})
	if i < 0 {
		t.Fatal("unshare has no child")
	}
	got := map[string]cputime.Thread{}
	for _, thread := range meterOn(t, int(pids[i]))().Threads {
		got[thread.Name] = thread
	}
	if main := got["main"]; main.Kind != cputime.Java || main.NativeID != 2 || main.Lifetime == 0 || got["VM Periodic Task Thread"].Kind != cputime.VM {
		t.Errorf("got %+v", got)
	}
}
