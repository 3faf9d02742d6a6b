//go:build !filesonly

package main

import (
	"math"
	"os"
	"runtime"
	"strconv"

	"github.com/jsa-tools/jsa/procfs"
)

// keepToCPUQuota goes beyond Go's runtime, which takes two cores at least and sees no quota of a parent cgroup.
// More workers than the quota would use it up early in each period, and the JVM may share it.
func keepToCPUQuota() {
	now := runtime.GOMAXPROCS(0)
	if cores := coresWithin(procfs.CPUQuota(), now, os.Getenv("GOMAXPROCS")); cores < now {
		runtime.GOMAXPROCS(cores)
	}
}

// coresWithin leaves alone a choice of the user's that the runtime has taken.
func coresWithin(quota float64, now int, chosen string) int {
	if n, err := strconv.Atoi(chosen); err == nil && n == now {
		return now
	}
	return int(min(math.Ceil(quota), float64(now)))
}
