package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func startVirtuals(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, flags ...string) *jvmtest.JVM {
	// The carriers are as many as stay pinned before JDK 24, and one more.
	flags = append(flags, "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED", "-Djdk.virtualThreadScheduler.parallelism=5", "-XX:CompileCommand=exclude,Virtuals::descend")
	return jdk.Start(t, jvmtest.Fixture{Class: "Virtuals", Flags: jdk.Flags(gc, compilerFlags("Virtuals", flags...)...)})
}

func checkVirtuals(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
	vm := startVirtuals(t, jdk, gc)
	got := jvmtest.JSON[stackResult](t, "stack", "--virtual", "--locks", vm.Target())
	got.checkTraces(t, vm.Truth)
	got.checkDeadlock(t, "v-left", "v-right")
	for _, thread := range got.Threads {
		if _, known := vm.Truth["trace "+thread.Name]; known != thread.Virtual {
			t.Errorf("%q has virtual = %v", thread.Name, thread.Virtual)
		}
	}
	if kind := got.thread(t, "v-compiled").frame("inlined").Kind; kind != "inlined" {
		t.Errorf("the inlined frame is %q", kind)
	}
	if m := got.thread(t, "v-holding").frame("hold").Monitors; len(m) != 1 || m[0].Class != "[I" || m[0].State != "locked" {
		t.Errorf("v-holding has the monitors %+v", m)
	}
	if w := got.thread(t, "v-blocked").Awaits; w == nil || w.Class != "[I" || w.Owner != "v-holding" {
		t.Errorf("v-blocked awaits %+v", w)
	}
	if w := got.thread(t, "v-waiting").Awaits; w == nil || w.Class != "[J" || w.Kind != "wait" {
		t.Errorf("v-waiting awaits %+v", w)
	}
	if owned := got.thread(t, "v-left").Synchronizers; len(owned) != 1 {
		t.Errorf("v-left owns %+v", owned)
	}

	plain := jvmtest.JSON[stackResult](t, "stack", vm.Target())
	pinned := got.thread(t, "v-pinned")
	if m := plain.thread(t, pinned.Carrier).Mounted; m == nil || !slices.Equal(m.trace(), pinned.trace()) {
		t.Errorf("the carrier of v-pinned has %+v", m)
	}
	if gc == jvmtest.G1 {
		checkAgainstJstack(t, vm, gc, pinned.Carrier+`"`)
	}
}

func TestStackOfVirtualThreads(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Set{"21", "25", "27"}, jvmtest.Collectors, checkVirtuals)
	jvmtest.Each(t, jvmtest.Set{"22", "23", "24", "26"}, func(t *testing.T, jdk jvmtest.JDK) { checkVirtuals(t, jdk, jvmtest.G1) })
}

func TestStackSaysThatUntrackedVirtualThreadsAreMissing(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"21"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := startVirtuals(t, jdk, jvmtest.Serial, "-Djdk.trackAllThreads=false")
		run := jvmtest.Run(t, "stack", "--virtual", "--json", vm.Target())
		got := jvmtest.Decode[stackResult](t, run)
		if run.Exit != 6 || got.Complete || !strings.Contains(run.Stderr, "jdk.trackAllThreads") {
			t.Errorf("want a partial answer that names the property: exit %d, %s", run.Exit, run.Stderr)
		}
		got.thread(t, "v-executor")
		got.thread(t, "v-pinned")
	})
}
