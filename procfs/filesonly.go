//go:build !linux || filesonly

package procfs

import (
	"errors"

	"github.com/pbnjay/memory"

	"github.com/jsa-tools/jsa/target"
)

// FreeMemory returns all the memory there is, since a laptop makes room for what is needed and has no JVM to protect.
func FreeMemory() (target.Size, error) { return target.Size(memory.TotalMemory()), nil }

// Invisible reports whether /proc hides a process, which it cannot where there is none.
func Invisible(PID) bool { return false }

// ThreadUsage needs /proc.
func ThreadUsage(PID) (map[int]Usage, error) { return nil, errors.ErrUnsupported }

// OwnFootprint knows of no limit.
func OwnFootprint() (Footprint, error) {
	return Footprint{AddressesLeft: Unlimited, DataLeft: Unlimited}, nil
}

// ReadAccount needs /proc.
func ReadAccount(PID) (Account, error) { return Account{}, errors.ErrUnsupported }
