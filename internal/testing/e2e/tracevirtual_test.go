package e2e

import (
	"fmt"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// notedVirtual has probe notes and virtual threads.
const notedVirtual = "27"

type virtualLine struct {
	jvmtest.Outcome
	Event, Class string
	ID           string  `json:"virtual_thread_id"`
	Duration     float64 `json:"duration_ms"`
	StillBlocked int     `json:"still_blocked"`
	Count        int
}

// checkVirtualTimes wants one event for each thread, no shorter than the fixture made it and no longer than the thread measured.
func checkVirtualTimes(t *testing.T, vm *jvmtest.JVM, command, event, class string, kind ...string) {
	t.Helper()
	const threads, millis = 20, 100
	trace := jvmtest.StartTrace[virtualLine](t, append(kind, vm.Target())...)
	truth := vm.Send(t, fmt.Sprint(command, " ", threads, " ", millis))
	events, summary := trace.Interrupt(t)
	seen := map[string]int{}
	for _, e := range events {
		if e.Event != event || e.Class != class {
			continue
		}
		if seen[e.ID]++; e.Duration < millis || e.Duration > float64(truth.Int(t, e.ID))/1e6 {
			t.Errorf("%s: %+v, but the thread measured %s ns", command, e, truth[e.ID])
		}
	}
	for id := range truth {
		if seen[id] != 1 {
			t.Errorf("%s: %d times %s for thread %s", command, seen[id], event, id)
		}
	}
	if len(truth) != threads || summary.StillBlocked != 0 {
		t.Errorf("%s: %d threads, and the summary %+v", command, len(truth), summary)
	}
}

func TestTraceMethodsOfVirtualThreads(t *testing.T) {
	t.Parallel()
	jvmtest.NeedTracing(t)
	jdk := jvmtest.Need(t, notedVirtual)
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Unmounting", Flags: jdk.Flags(jvmtest.G1, "-XX:+DTraceMethodProbes")})
	vm.Send(t, "nap 1 1")
	checkVirtualTimes(t, vm, "nap", "return", "Unmounting$Calls", "methods", "Calls.nap", "--max-overhead", "0")
}

func TestTraceMonitorsOfVirtualThreads(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"24", "25", notedVirtual}, func(t *testing.T, jdk jvmtest.JDK) {
		jvmtest.NeedTracing(t)
		flags := []string{"-Xmn8m"}
		if jdk.Name == notedVirtual {
			flags = append(flags, "-XX:+DTraceMonitorProbes")
		}
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Unmounting", Flags: jdk.Flags(jvmtest.G1, flags...)})
		checkVirtualTimes(t, vm, "contend", "monitor_contended", "Unmounting$Lock", "monitors")
		checkVirtualTimes(t, vm, "timeout", "monitor_waited", "Unmounting$Signal", "monitors")
		checkVirtualTimes(t, vm, "notify", "monitor_waited", "Unmounting$Signal", "monitors")

		// A return probe must not trouble the collector, and a thread that gets the monitor as it leaves is not left blocked.
		trace := jvmtest.StartTrace[virtualLine](t, "monitors", "--summary", "--max-overhead=0", vm.Target())
		vm.Send(t, "fight 50 500")
		if _, summary := trace.Interrupt(t); summary.Count == 0 || summary.StillBlocked != 0 {
			t.Errorf("after a fight for one lock: %+v", summary)
		}
	})
}
