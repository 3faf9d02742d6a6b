package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// startStuck waits until the JVM itself has all three threads waiting for a class, which Java code cannot see.
func startStuck(t *testing.T, jdk jvmtest.JDK, flags ...string) (vm *jvmtest.JVM, jstack string) {
	vm = jdk.Start(t, jvmtest.Fixture{Class: "Stuck", Flags: jdk.Flags(jvmtest.G1, flags...)})
	waiting := regexp.MustCompile(`(?m)^"init-.*(in Object.wait\(\)|waiting on condition).*\n.*RUNNABLE`)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		if jstack = vm.Jcmd(t, "Thread.print"); len(waiting.FindAllString(jstack, -1)) == 3 {
			return vm, jstack
		}
	}
	t.Fatalf("the threads do not wait:\n%s", jstack)
	return nil, ""
}

func checkStuck(t *testing.T, target string) {
	t.Helper()
	got := jvmtest.JSON[stackResult](t, "stack", target)
	var cycles []string
	for _, cycle := range got.Deadlocks {
		cycles = append(cycles, strings.Join(slices.Sorted(slices.Values(cycle)), " "))
	}
	if want := []string{"init-left init-right", "upgrader-first", "upgrader-second"}; !slices.Equal(slices.Sorted(slices.Values(cycles)), want) {
		t.Errorf("the deadlocks are %q, want %q", cycles, want)
	}
	if w := got.thread(t, "init-behind").Awaits; w == nil || w.Kind != "class_init" || w.Owner != "init-left" {
		t.Errorf("init-behind awaits %+v", w)
	}
	got.thread(t, strings.Repeat("x", 4997)+"END")
	got.thread(t, strings.Repeat("x", 1<<16)+"…")
}

var (
	// An OSThread's state changes whenever its thread wakes.
	ownThread = regexp.MustCompile(`(?m)^("[^"]+") (?:os_prio=\S+ )?(?:cpu=\S+ elapsed=\S+ )?(tid=\S+ nid=\S+) \w`)
	initWait  = regexp.MustCompile(`\tat .*\n\t- waiting on the Class initialization monitor for .*`)
)

func ownThreads(dump string) (threads []string) {
	for _, m := range ownThread.FindAllStringSubmatch(dump, -1) {
		threads = append(threads, m[1]+" "+m[2])
	}
	return threads
}

func TestStackFindsWhatIsStuck(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Matrix.With(jvmtest.Set{"20", "23"}), func(t *testing.T, jdk jvmtest.JDK) {
		flags := []string{"-XX:-UseDynamicNumberOfGCThreads"}
		if jdk.Release >= 17 {
			// The log's writer is a second thread that keeps no name.
			flags = append(flags, "-Xlog:async")
		}
		vm, jstack := startStuck(t, jdk, flags...)
		for _, target := range []string{vm.Target(), takeSnapshot(t, vm.Target()).File} {
			checkStuck(t, target)
			text := jvmtest.Text(t, "stack", target)
			checkMentions(t, text, "\t- waiting on the Class initialization monitor for Stuck$Right\n", "Found 3 deadlocks.")
			checkMentions(t, text, initWait.FindAllString(jstack, -1)...)

			got := ownThreads(text)
			if len(got) == 0 || !strings.HasPrefix(got[len(got)-1], `"VM Periodic Task Thread"`) {
				t.Errorf("analysers want the periodic thread last: %q", got)
			}
			named := func(threads []string) []string {
				return slices.Sorted(slices.Values(slices.DeleteFunc(threads, regexp.MustCompile(`^"(AsyncLog|native) [Tt]hread"`).MatchString)))
			}
			if diff := cmp.Diff(named(ownThreads(jstack)), named(got)); diff != "" {
				t.Errorf("the JVM's own threads in %s (-jstack +jsa):\n%s", target, diff)
			}
		}
	})
}
