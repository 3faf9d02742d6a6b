package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// These JVMs compile as they do by default, and hold objects in frames alone.

func startRestless(t *testing.T, jdk jvmtest.JDK, step string, flags ...string) *jvmtest.JVM {
	t.Helper()
	takeBothCores(t)
	flags = slices.Concat(jvmtest.DefaultCompilation, flags,
		[]string{"-XX:-OmitStackTraceInFastThrow", "-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,Restless$Calling::interpreted"})
	return jdk.Start(t, jvmtest.Fixture{Class: "Restless", Flags: flags, Args: []string{step}})
}

// restlessCalls matches each stack that the thread can have, from the outermost call.
var restlessCalls = regexp.MustCompile(`^Thread.run (Thread.runWith )?Restless\$1.run (Restless.descend ){3}(` + strings.Join([]string{
	`Restless\$Throwing.apply (Restless\$Throwing.guarded (Restless\$Throwing.picky )?(\w*(Exception|Throwable|Object)\.\S+ )*)?`,
	`Restless\$Calling.apply (Restless\$Calling.interpreted (Restless\$Calling.dispatch (` +
		`Restless\$Clock.apply (\w*(Math|System)\.\S+ )*|Restless\$Copy.apply (System.arraycopy )?|Restless\$Reflect.apply (Method.invoke .*)?)?)?)?`,
	`Restless\$Spawning.apply .*`,
	`CountDownLatch.countDown .*`,
}, "|") + `)?$`)

var remountingCalls = regexp.MustCompile(`^Continuation.enter Continuation.enter0 (\S+ )*VirtualThread.run Thread.runWith Remounting\$1.run (Remounting.descend ){3}(Thread.sleep .*)?$`)

func callsOf(thread stackThread) (calls string) {
	for _, f := range slices.Backward(thread.Frames) {
		calls += f.Class[strings.LastIndex(f.Class, ".")+1:] + "." + f.Method + " "
	}
	return calls
}

// repeatWhole runs a command many times. No answer may be wrong, and at most one in a hundred refused or partial.
func repeatWhole[V any](t *testing.T, vm *jvmtest.JVM, wrongWith func(V) string, args ...string) {
	t.Helper()
	runs, wrong, refused := soakRuns(t, 20), 0, 0
	for i := range runs {
		run := jvmtest.Run(t, append(args, vm.Target(), "--json")...)
		if run.Exit != 0 {
			refused++
			t.Logf("run %d: exit %d: %s", i, run.Exit, run.Stderr)
		} else if fault := wrongWith(jvmtest.Decode[V](t, run)); fault != "" {
			wrong++
			t.Errorf("%s, run %d: %s", args, i, fault)
		}
	}
	if refused > runs/100 {
		t.Errorf("%s: %d of %d runs were refused", args, refused, runs)
	}
	t.Logf("soak: %-52s %-16s %d runs, %d wrong, %d refused", t.Name(), strings.Join(args, " "), runs, wrong, refused)
}

func repeatLive(t *testing.T, vm *jvmtest.JVM) {
	t.Helper()
	repeatWhole(t, vm, func(r histoResult) string { return miscounted(t, r.rows(), vm.Truth) }, "histo", "--live")
}

func checkRestless(t *testing.T, vm *jvmtest.JVM) {
	t.Helper()
	repeatLive(t, vm)
	repeatWhole(t, vm, func(r stackResult) string { return impossibleStack(t, r) }, "stack")
}

func impossibleStack(t *testing.T, r stackResult) string {
	t.Helper()
	if calls := callsOf(r.thread(t, "restless")); !restlessCalls.MatchString(calls) {
		return "no thread can have the stack " + calls
	}
	return ""
}

func TestBusyFramesAreWhole(t *testing.T) {
	for step, set := range map[string]jvmtest.Set{"Throwing": {"8", "17", "25", "27"}, "Calling": {"8", "27"}, "Spawning": {"25", "27"}} {
		t.Run(step, func(t *testing.T) {
			jvmtest.Each(t, set, func(t *testing.T, jdk jvmtest.JDK) { checkRestless(t, startRestless(t, jdk, step)) })
		})
	}
	t.Run("concurrent", func(t *testing.T) {
		jvmtest.EachCollector(t, jvmtest.Set{"25", "27"}, []jvmtest.Collector{jvmtest.Shenandoah, jvmtest.GenZGC}, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
			checkRestless(t, startRestless(t, jdk, "Throwing", jdk.Flags(gc)...))
		})
	})
}

func TestBusyVirtualThreadsAreWhole(t *testing.T) {
	jvmtest.EachCollector(t, jvmtest.Set{"21", "25", "27"}, []jvmtest.Collector{jvmtest.Serial, jvmtest.G1}, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		takeBothCores(t)
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Remounting", Flags: jdk.Flags(gc, jvmtest.DefaultCompilation...)})
		repeatLive(t, vm)
		repeatWhole(t, vm, func(r stackResult) string {
			for _, thread := range r.Threads {
				if thread.Mounted != nil && !remountingCalls.MatchString(callsOf(*thread.Mounted)) {
					return fmt.Sprintf("no virtual thread can have the stack %s, above %s", callsOf(*thread.Mounted), callsOf(thread))
				}
			}
			return ""
		}, "stack")
	})
}

// A snapshot is of one moment, so it must be a whole one.
func TestBusyFramesAreWholeInASnapshot(t *testing.T) {
	for _, step := range []string{"Throwing", "Calling"} {
		t.Run(step, func(t *testing.T) {
			vm := startRestless(t, jvmtest.Need(t, "17"), step)
			for range max(soakRuns(t, 20)/10, 1) {
				file := takeSnapshot(t, vm.Target()).File
				if wrong := miscounted(t, jvmtest.JSON[histoResult](t, "histo", "--live", file).rows(), vm.Truth); wrong != "" {
					t.Error(wrong)
				}
				if wrong := impossibleStack(t, jvmtest.JSON[stackResult](t, "stack", file)); wrong != "" {
					t.Error(wrong)
				}
				_ = os.Remove(file)
			}
		})
	}
}

func TestProfileNamesTheIntrinsic(t *testing.T) {
	jvmtest.Each(t, jvmtest.Set{"17", "26", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		// Only with a frame of its own must the step be in every stack.
		vm := startRestless(t, jdk, "Hashing", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Restless$Hashing::apply")
		if !regexp.MustCompile(`UseSHA512Intrinsics += true`).MatchString(vm.Jcmd(t, "VM.flags", "-all")) {
			jvmtest.Skip(t, "this processor has no SHA-512 intrinsic")
		}
		r := jvmtest.JSON[profileResult](t, "profile", vm.Target(), "--duration", "1s", "--rate", "500", "-o", filepath.Join(t.TempDir(), "cpu.pb.gz"))
		var inStub int64
		for stack, n := range stacksInPprof(t, r) {
			if !strings.Contains(stack, ";sha512_implCompress") {
				continue
			}
			if inStub += n; !hashingCalls.MatchString(stack) {
				t.Errorf("the stub cannot be called so: %s", stack)
			}
		}
		if inStub < r.Samples/2 {
			t.Errorf("%d of %d samples are in the stub: %+v", inStub, r.Samples, r.Methods)
		}
	})
}

func TestProfileOfStringComparison(t *testing.T) {
	jvmtest.Each(t, jvmtest.Set{"17", "25"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := startRestless(t, jdk, "Comparing", "-XX:-TieredCompilation", "-Xbatch", "-XX:+DebugNonSafepoints")
		r := jvmtest.JSON[profileResult](t, "profile", vm.Target(), "--duration", "1s", "--rate", "500")
		if r.total("java.lang.String.compareTo") <= r.Samples/2 || r.total("[between frames]") > r.Samples/4 {
			t.Errorf("want most of %d samples in compareTo, with whole stacks: %+v", r.Samples, r.Methods)
		}
		repeatLive(t, vm)
	})
}

// A leaf call has no debug entry, so the methods that are inlined around it may be missing, from the innermost on.
var hashingCalls = regexp.MustCompile(`;Restless\$Hashing.apply;(java.security.MessageDigest.digest;(java.security.MessageDigest[^;]*;)*(sun.security.provider.(DigestBase|SHA5)[^;]*;)*)?sha512_implCompress(MB)?$`)

func TestUpcallKeepsItsCallers(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"22", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		needKernelCores(t)
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Upcalls", Flags: []string{"-XX:+UseSerialGC", "-XX:CompressedClassSpaceSize=16m", "-XX:ReservedCodeCacheSize=8m"}})
		check := func(target string, held int64, calls ...string) {
			t.Helper()
			checkCalls(t, jvmtest.JSON[mixedDump](t, "stack", target).Threads, "^main$", append(calls, "Upcalls.callback", "Upcalls.main")...)
			checkCalls(t, jvmtest.JSON[mixedDump](t, "stack", "--mixed", target).Threads, "^main$", "Upcalls.callback", `UpcallStub|upcall_stub\S*`, `\S*sort\S*`, "Upcalls.main")
			if got := jvmtest.JSON[histoResult](t, "histo", "--live", target).rows().ByName()["Upcalls$Held"].Instances; got != held {
				t.Errorf("the frames hold %d objects, want %d", got, held)
			}
		}
		check(vm.Target(), 2, "Fixture.serve")
		mustRun(t, "prlimit", "--core=unlimited", "--pid", vm.Target())
		vm.Tell(t, "crash")
		check(awaitCore(t, vm.PID, vm.Dir), 3, "Upcalls.badWrite")
	})
}
