package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type mixedThread struct {
	Name   string
	Frames []struct{ Class, Method string }
}

type mixedDump struct {
	jvmtest.Outcome
	Threads   []mixedThread
	VMThreads []mixedThread `json:"vm_threads"`
	Crash     *struct {
		Signal, Address, Thread, PC, Instruction string
		NativeID                                 int `json:"native_id"`
	}
}

// checkCalls wants a thread whose name matches, and whose frames, innermost first and a line each, match in order.
func checkCalls(t *testing.T, threads []mixedThread, name string, calls ...string) {
	t.Helper()
	var seen []string
	for _, thread := range threads {
		text := ""
		for _, f := range thread.Frames {
			text += strings.TrimPrefix(f.Class+"."+f.Method, ".") + "\n"
		}
		if seen = append(seen, thread.Name); regexp.MustCompile(name).MatchString(thread.Name) {
			if !regexp.MustCompile(`(?s)` + strings.Join(calls, `\n(.*\n)?`)).MatchString(text) {
				t.Errorf("want %q in the frames of %s:\n%s", calls, thread.Name, text)
			}
			return
		}
	}
	t.Errorf("no thread like %s among %q", name, seen)
}

func checkMixed(t *testing.T, target string) mixedDump {
	t.Helper()
	d := jvmtest.JSON[mixedDump](t, "stack", "--mixed", target)
	checkCalls(t, d.Threads, "^parked-0$", `pthread_cond_wait\nParker::park\nUnsafe_Park\n\S+Unsafe.park\n\S+LockSupport.park\nSplit.rest`,
		`java.lang.Thread.run\ncall_stub\nJavaCalls::call_helper`, "(java_start|thread_native_entry)")
	checkCalls(t, d.VMThreads, "^VM ?Thread", "VMThread::run")
	checkCalls(t, d.VMThreads, "^(GC Thread|GangWorker|WorkerThread)", "(GangWorker::(run|loop)|WorkerThread::run)")
	// A snapshot keeps only so many libraries, and the launcher comes last.
	if slices.ContainsFunc(d.Warnings, func(w string) bool { return !strings.HasPrefix(w, "frames in java have no names") }) {
		t.Errorf("got the warnings %q", d.Warnings)
	}
	return d
}

func TestMixedStack(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Matrix, func(t *testing.T, jdk jvmtest.JDK) {
		jdk = disposableJDK(t, jdk)
		vm := startSplit(t, jdk, 0, 1, jdk.Flags(jvmtest.G1)...)
		if d := checkMixed(t, vm.Target()); d.Crash != nil {
			t.Errorf("a live JVM has the crash %+v", d.Crash)
		}
		checkMentions(t, jvmtest.Text(t, "stack", "--mixed", vm.Target()), " Parker::park+0x", "(libjvm.so)", "\tat Split.rest(")
		snapshot := takeSnapshot(t, vm.Target()).File
		vm.Kill()
		if err := os.RemoveAll(jdk.Home); err != nil {
			t.Fatal(err)
		}
		checkMixed(t, snapshot)
	})
}

func TestCrashCoreNamesTheFault(t *testing.T) {
	t.Parallel()
	type row struct {
		jdk      string
		compiled bool
	}
	jvmtest.EachRow(t, []row{{"8", false}, {"17", true}, {"25", false}, {"25", true}, {"27", true}}, func(t *testing.T, c row) {
		needKernelCores(t)
		jdk, mode := disposableJDK(t, jvmtest.Need(t, c.jdk)), []string{"-Xint"}
		if c.compiled {
			mode = []string{"-Xbatch", "-XX:TieredStopAtLevel=1"}
		}
		crashing := jvmtest.Spawn(t, "prlimit", slices.Concat([]string{
			"--core=unlimited", "env", "MALLOC_ARENA_MAX=1", jdk.Tool("java"), "-Xmx32m", "-XX:+UseG1GC", "-XX:CompressedClassSpaceSize=16m",
			"-XX:ReservedCodeCacheSize=8m", "-XX:-UsePerfData", "-cp", jvmtest.Fixture{Class: "Split"}.Compile(t),
		}, mode, []string{"Split", "0", "1", "crash"})...)
		crashing.Await(t, "# A fatal error has been detected by the Java Runtime Environment:")
		core := awaitCore(t, crashing.PID, crashing.Dir)
		report := regexp.MustCompile(`SIGSEGV \(0xb\) at pc=0x0*(\w+)`).FindStringSubmatch(crashing.Output())
		if report == nil || c.compiled != strings.Contains(crashing.Output(), "\n# J ") {
			t.Fatalf("the JVM did not crash as planned:\n%s", crashing.Output())
		}
		check := func(target string) {
			t.Helper()
			mixed, plain := checkMixed(t, target), jvmtest.JSON[mixedDump](t, "stack", target)
			for _, d := range []mixedDump{mixed, plain} {
				if got := d.Crash; got == nil || got.Signal != "SIGSEGV" || got.Address != "0x1238" || got.Thread != "main" || got.PC != "0x"+report[1] ||
					!strings.HasPrefix(got.Instruction, "mov") && !strings.HasPrefix(got.Instruction, "str") {
					t.Errorf("want main's store to 0x1238 at 0x%s, got %+v", report[1], got)
				}
			}
			checkCalls(t, plain.Threads, "^main$", `Split.store\nSplit.crash\nSplit.main`)
			checkCalls(t, mixed.Threads, "^main$", "abort", "VMError::report_and_die", `Split.store\nSplit.crash\nSplit.main\ncall_stub`, "JavaMain")
			checkMentions(t, jvmtest.Text(t, "stack", target), `SIGSEGV at address 0x1238, in thread "main"`)
		}
		check(core)
		snapshot := takeSnapshot(t, core).File
		if err := os.RemoveAll(jdk.Home); err != nil {
			t.Fatal(err)
		}
		check(snapshot)
	})
}
