//go:build !filesonly

package procfs

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/target"
)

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
