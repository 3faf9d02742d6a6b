// Package memlimit keeps the whole process within the memory that it may take, and turns running out
// into one error. It changes settings of the process, so it is for the command and not for the library.
package memlimit

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

const (
	// leastRoom is enough for the commands that copy no heap. They are tried however full the machine is.
	leastRoom = 32 << 20
	// fastestGrowth is the bytes a second that one core can fault in, and more.
	fastestGrowth = 8 << 30
	shortestPoll  = 2 * time.Millisecond
	// leastGoLimit keeps the collector from running without end in a process that has next to nothing.
	leastGoLimit = 16 << 20
)

// Watch has Go's collector work harder as memory runs short, and calls exceeded if that does not
// help. That must end the process, before the kernel ends it or the JVM. Watch blocks, and returns
// only if memory cannot be measured.
func Watch(exceeded func(error)) {
	free, err := procfs.FreeMemory()
	if err != nil {
		return
	}
	now, err := procfs.OwnFootprint()
	// A capture plans with three quarters, so its own refusal, which comes before the stop, goes first.
	room := max(free/16*13, leastRoom)
	limit, usersLimit := now.Anonymous+room, target.Size(debug.SetMemoryLimit(-1))
	for ; err == nil; now, err = procfs.OwnFootprint() {
		if now.Anonymous > limit {
			exceeded(fmt.Errorf("the command needs more than the %d MB of memory that can safely be taken here: free some, run jsa outside the JVM's container, or raise its memory limit", room>>20))
			return
		}
		debug.SetMemoryLimit(int64(min(usersLimit, goLimit(now, limit))))
		left := min(limit-now.Anonymous, now.MappableLeft())
		time.Sleep(max(time.Duration(float64(left)/fastestGrowth*float64(time.Second)), shortestPoll))
	}
}

// goLimit is what the limits leave to Go's own memory, beside a copy of the heap.
func goLimit(now procfs.Footprint, limit target.Size) target.Size {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	mapped := target.Size(samples[0].Value.Uint64())
	inUse := mapped - target.Size(samples[1].Value.Uint64())
	most := limit - (now.Anonymous - min(now.Anonymous, inUse))
	// What Go has given back to the kernel stays mapped.
	most = min(most, mapped+min(most, now.MappableLeft()))
	// The limit is soft, so it has to lie below the hard one.
	return max(most-most/8, leastGoLimit)
}
