package cputime

import (
	"strings"
	"time"

	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
)

// activity is what the JVM has counted up to one moment.
type activity struct {
	pausing     bool
	collections uint64
	// counted is false for a JVM without performance counters, which give the rest.
	counted bool
	// operations is the time of the VM thread's finished operations, and pauses that of the collections among them.
	operations, pauses time.Duration
	threadsStarted     int64
}

// inPause is false where that cannot be read.
func inPause(vm *hotspot.VM) bool {
	var pausing [1]byte
	flag, err := gc.PauseFlag(vm)
	return err == nil && vm.Target.Read(pausing[:], flag) == nil && pausing[0] != 0
}

func readActivity(vm *hotspot.VM) activity {
	counters, err := vm.Counters()
	a := activity{pausing: inPause(vm), counted: err == nil}
	a.collections, _ = gc.Collections(vm, vm.Target)
	// On Linux the counters' ticks are nanoseconds.
	for _, c := range counters {
		switch {
		case c.Name == "sun.threads.vmOperationTime":
			a.operations = time.Duration(c.Number)
		case c.Name == "java.threads.started":
			a.threadsStarted = c.Number
		case strings.HasPrefix(c.Name, "sun.gc.collector.") && strings.HasSuffix(c.Name, ".time"):
			a.pauses += time.Duration(c.Number)
		}
	}
	return a
}

// collectingSince returns the part of the VM thread's CPU time that went into collections. The counters
// have time by the clock, which on a loaded machine is much more, so they give only the proportion.
func (a activity) collectingSince(before activity, cpu time.Duration) time.Duration {
	pauses := a.pauses - before.pauses
	others := max(0, a.operations-before.operations-pauses)
	if a.pausing || !a.counted && (before.pausing || a.collections != before.collections) {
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
