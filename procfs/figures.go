package procfs

import (
	"time"

	"github.com/jsa-tools/jsa/target"
)

// Usage is what the scheduler has recorded of one thread.
type Usage struct {
	CPU, Age time.Duration
	// System is the part of CPU that was spent in the kernel.
	System time.Duration
	Nice   int
}

// Unlimited is the room that is left under a limit which is not set.
const Unlimited = ^target.Size(0)

// Footprint is this process's own memory, and what its resource limits leave.
type Footprint struct {
	// Anonymous is the resident memory that the kernel cannot drop.
	Anonymous target.Size
	// AddressesLeft is how much more may be mapped (ulimit -v), and DataLeft how much of that may be private and writable (ulimit -d).
	AddressesLeft, DataLeft target.Size
}

// MappableLeft returns how much more memory may be allocated under both limits.
func (f Footprint) MappableLeft() target.Size { return min(f.AddressesLeft, f.DataLeft) }
