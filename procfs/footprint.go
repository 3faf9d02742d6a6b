package procfs

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/target"
)

// Unlimited is the room that is left under a limit which is not set.
const Unlimited = ^target.Size(0)

// Footprint is this process's own memory, and what its resource limits leave.
type Footprint struct {
	// Anonymous is the resident memory that the kernel cannot drop.
	Anonymous target.Size
	// AddressesLeft is how much more may be mapped (ulimit -v), and DataLeft how much of that may be private and writable (ulimit -d).
	AddressesLeft, DataLeft target.Size
}

// OwnFootprint measures this process.
func OwnFootprint() (Footprint, error) {
	var mapped, resident, shared, code, unused, data target.Size
	text, err := os.ReadFile("/proc/self/statm")
	if err == nil {
		_, err = fmt.Sscan(string(text), &mapped, &resident, &shared, &code, &unused, &data)
	}
	if err != nil {
		return Footprint{}, fmt.Errorf("cannot tell how much memory jsa has taken: %w", err)
	}
	page := target.Size(os.Getpagesize())
	return Footprint{(resident - min(resident, shared)) * page, leftOf(unix.RLIMIT_AS, mapped*page), leftOf(unix.RLIMIT_DATA, data*page)}, nil
}

func leftOf(resource int, used target.Size) target.Size {
	var limit unix.Rlimit
	if unix.Getrlimit(resource, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
		return Unlimited
	}
	return target.Size(limit.Cur) - min(target.Size(limit.Cur), used)
}

// MappableLeft returns how much more memory may be allocated under both limits.
func (f Footprint) MappableLeft() target.Size { return min(f.AddressesLeft, f.DataLeft) }
