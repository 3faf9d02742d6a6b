package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type throngResult struct {
	jvmtest.Outcome
	Threads []struct {
		ID      string
		Virtual bool
		Frames  []struct{ Method, Module string }
		Awaits  *struct {
			Owner   string
			OwnerID string `json:"owner_id"`
		}
	}
	Deadlocks   [][]string
	DeadlockIDs [][]string `json:"deadlock_ids"`
	Groups      []struct{ Threads, IDs []string }
}

// So many threads are decoded from a copy, after the release.
func TestStackOfManyUnnamedVirtualThreads(t *testing.T) {
	t.Parallel()
	const count, depths = 5002, 10
	jvmtest.EachCollector(t, jvmtest.Set{"21", "25", "27"}, []jvmtest.Collector{jvmtest.G1, jvmtest.GenZGC}, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Throng", Flags: jdk.Flags(gc), Args: []string{strconv.Itoa(count)}})
		first, second := vm.Truth.Get(t, "first"), vm.Truth.Get(t, "second")
		run := jvmtest.Run(t, "stack", "--virtual", "--group", "--json", vm.Target())
		got := jvmtest.Decode[throngResult](t, run)
		if run.Exit != 0 {
			t.Fatalf("exit %d: %s", run.Exit, run.Stderr)
		}
		// The first stop only finds out that a copy is better.
		checkMentions(t, run.Stderr, " stops")
		if fmt.Sprint(got.DeadlockIDs, got.Deadlocks) != fmt.Sprintf("[[%s %s]] [[#%[1]s #%[2]s]]", first, second) {
			t.Errorf("the deadlocks are %v with the ids %v, want one of %s and %s", got.Deadlocks, got.DeadlockIDs, first, second)
		}
		byDepth := make([]int, depths+1)
		for _, thread := range got.Threads {
			if w := thread.Awaits; thread.ID == first && (w == nil || w.Owner != "#"+second || w.OwnerID != second) {
				t.Errorf("#%s awaits %+v, want a lock of #%s", first, w, second)
			}
			if !thread.Virtual {
				continue
			}
			if thread.Frames[0].Module == "" {
				t.Fatalf("the top frame of #%s has no module", thread.ID)
			}
			byDepth[len(slices.DeleteFunc(thread.Frames, func(f struct{ Method, Module string }) bool { return f.Method != "descend" }))]++
		}
		if want := append([]int{2}, slices.Repeat([]int{count / depths}, depths)...); !slices.Equal(byDepth, want) {
			t.Errorf("the threads at each depth are %v, want %v", byDepth, want)
		}
		if !slices.ContainsFunc(got.Groups, func(g struct{ Threads, IDs []string }) bool {
			return slices.Equal(g.IDs, []string{first, second}) && slices.Equal(g.Threads, []string{"#" + first, "#" + second})
		}) {
			t.Errorf("no group of #%s and #%s", first, second)
		}

		leftOut := fmt.Sprintf("the JVM has %d virtual threads", count)
		checkMentions(t, jvmtest.Run(t, "stack", vm.Target()).Stderr, leftOut)
		checkMentions(t, jvmtest.Run(t, "profile", "--wall", "--duration", "50ms", "-o", filepath.Join(t.TempDir(), "wall.folded"), vm.Target()).Stderr, leftOut)
	})
}

func TestStackOfGreatDepth(t *testing.T) {
	const depth = 200_000
	jvmtest.Each(t, jvmtest.Set{"8", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Abyss", Flags: jdk.Flags(jvmtest.G1), Args: []string{strconv.Itoa(depth)}})
		run := jvmtest.Run(t, "stack", "--mixed", "--json", vm.Target())
		if run.Exit != 0 {
			t.Fatalf("exit %d: %s", run.Exit, run.Stderr)
		}
		checkMentions(t, run.Stderr, " stops")
		deep := jvmtest.Decode[stackResult](t, run).thread(t, "deep")
		if m := deep.frame("hold").Monitors; len(m) != 1 || m[0].Class != "[J" || deep.frame("Parker::park").Kind != "native" {
			t.Errorf("hold has the monitors %+v, and the top frames are %+v", m, deep.Frames[:5])
		}
		if n := len(slices.DeleteFunc(deep.Frames, func(f stackFrame) bool { return f.Method != "descend" })); n != depth {
			t.Errorf("%d calls of descend, want %d", n, depth)
		}
	})
}

// Copying this heap would take longer than decoding the stack.
func TestStackOfGreatDepthBesideALargeHeap(t *testing.T) {
	const depth = 40_000
	check := func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, midway bool) {
		flags := jdk.Flags(gc, "-Xint", "-Xmx400m", "-Dballast=150", fmt.Sprint("-Dmidway=", midway))
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Abyss", Flags: flags, Args: []string{strconv.Itoa(depth)}})
		run := jvmtest.Run(t, "stack", "--json", vm.Target())
		if run.Exit != 0 {
			t.Fatalf("exit %d: %s", run.Exit, run.Stderr)
		}
		deep := jvmtest.Decode[stackResult](t, run).thread(t, "deep")
		if m := deep.frame("hold").Monitors; len(m) != 1 || m[0].Class != "[J" {
			t.Errorf("hold has the monitors %+v", m)
		}
		// One stop finds the stack, and one copies it. A lock that the copy lacks takes another.
		if !midway {
			checkMentions(t, run.Stderr, " 2 stops")
		} else if m := deep.frame("holdMidway").Monitors; len(m) != 1 || m[0].Class != "[I" {
			t.Errorf("holdMidway has the monitors %+v", m)
		}
		if n := len(slices.DeleteFunc(deep.Frames, func(f stackFrame) bool { return f.Method != "descend" })); n != depth {
			t.Errorf("%d calls of descend, want %d", n, depth)
		}
	}
	jvmtest.EachCollector(t, jvmtest.Set{"8", "17", "25", "27"}, []jvmtest.Collector{jvmtest.G1, jvmtest.ZGC, jvmtest.GenZGC}, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		check(t, jdk, gc, false)
	})
	t.Run("a lock midway", func(t *testing.T) { check(t, jvmtest.Any(t), jvmtest.G1, true) })
}

func TestStackStaysInsideItsRoom(t *testing.T) {
	t.Parallel()
	vm, disk := startInNamespace(t, jvmtest.Any(t), jvmtest.Fixture{Class: "Abyss", Flags: []string{"-Xmx32m", "-Xint"}, Args: []string{"200000"}})
	const small, ample = 64, 320
	run, _ := machine{available: small, limit: small}.run(t, vm, "stack", "--tmpdir", disk)
	if run.Exit == 0 || strings.Count(run.Stderr, "\n") != 1 || !strings.Contains(run.Stderr, "can safely be taken") {
		t.Errorf("want a refusal in one line, got exit %d: %s", run.Exit, run.Stderr)
	}
	if run, _ = (machine{available: ample, limit: ample}).run(t, vm, "stack", "--tmpdir", disk); run.Exit != 0 {
		t.Errorf("exit %d: %s", run.Exit, run.Stderr)
	}
}

func TestCoreOfNativeStackOverflow(t *testing.T) {
	t.Parallel()
	needKernelCores(t)
	jdk := jvmtest.Any(t)
	crashing := jvmtest.Spawn(t, "prlimit", "--core=unlimited", "env", "MALLOC_ARENA_MAX=1", jdk.Tool("java"), "-Xmx32m", "-Xss1m", "-XX:CompressedClassSpaceSize=16m",
		"-XX:ReservedCodeCacheSize=8m", "-XX:-UsePerfData", "-cp", jvmtest.Fixture{Class: "Abyss"}.Compile(t), "Abyss", "1", jdk.CompileC(t, "abyss.c", "-shared", "-fPIC"))
	core := awaitCore(t, crashing.PID, crashing.Dir)
	got := jvmtest.JSON[mixedDump](t, "stack", "--mixed", core)
	checkCalls(t, got.Threads, "^main$", `sink\n\[frames left out\]\nsink`, `sink\nJava_Abyss_overflow\nAbyss.overflow\nAbyss.main`)
	if got.Crash == nil || got.Crash.Signal != "SIGSEGV" || got.Crash.Address != "" {
		t.Errorf("want a SIGSEGV with no address, got %+v", got.Crash)
	}
	checkMentions(t, jvmtest.Text(t, "stack", "--mixed", core), " native frames are left out here)")
}
