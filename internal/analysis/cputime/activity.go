package cputime

import (
	"time"

	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
)

// activity is what the JVM has counted up to one moment.
type activity struct {
	gc.Activity
	// counted is false for a JVM without performance counters, which give the rest.
	counted bool
	// operations is the time of the VM thread's finished operations, and pauses that of the collections among them.
	operations, pauses time.Duration
	threadsStarted     int64
}

func readActivity(vm *hotspot.VM) activity {
	counters, err := vm.Counters()
	a := activity{counted: err == nil}
	// What cannot be read counts as no collection.
	a.Activity, _ = gc.ReadActivity(vm)
	for _, p := range a.Pauses {
		a.pauses += p.Time
	}
	for _, c := range counters {
		switch c.Name {
		case "sun.threads.vmOperationTime":
			a.operations = time.Duration(c.Number) // on Linux a tick is a nanosecond
		case "java.threads.started":
			a.threadsStarted = c.Number
		}
	}
	return a
}

// collectingSince returns the part of the VM thread's CPU time that went into collections. The counters
// have time by the clock, which on a loaded machine is much more, so they give only the proportion.
func (a activity) collectingSince(before activity, cpu time.Duration) time.Duration {
	if a.Untimed != "" && (a.Pausing || before.Pausing || a.Collections != before.Collections) {
		return cpu
	}
	pauses := a.pauses - before.pauses
	others := max(0, a.operations-before.operations-pauses)
	if a.Pausing {
		pauses = max(pauses, cpu-others)
	}
	if pauses <= 0 {
		return 0
	}
	return time.Duration(float64(cpu) * (float64(pauses) / float64(pauses+others)))
}

// startedThreadsSince reports whether Java may have started a thread.
func (a activity) startedThreadsSince(before activity) bool {
	return !a.counted || a.threadsStarted != before.threadsStarted
}
