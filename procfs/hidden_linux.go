//go:build !filesonly

package procfs

import (
	"errors"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/target"
)

// Invisible reports whether a process exists although /proc denies it, as it does under hidepid=2.
func Invisible(pid PID) bool {
	if _, err := os.Stat(pid.Path("")); pid <= 0 || !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	if _, err := unix.Getpgid(int(pid)); err != nil {
		return false
	}
	// The /proc of another pid namespace has other numbers.
	self, _ := os.Readlink("/proc/self")
	return self == strconv.Itoa(os.Getpid())
}

// HidesProcesses reports whether /proc keeps other users' processes from the caller. It asks about the one that always exists.
func HidesProcesses() bool {
	_, err := Status(1)
	return errors.Is(err, target.ErrAccess)
}
