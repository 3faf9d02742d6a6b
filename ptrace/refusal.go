package ptrace

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// refusal words every EPERM and EACCES that the kernel gives for a process.
func refusal(pid procfs.PID, cause error) error {
	if errno, ok := errors.AsType[unix.Errno](cause); ok {
		cause = errno
	}
	return target.Errorf(target.ErrAccess, "access to process %d was refused (%w): run as its user or as root", pid, cause)
}
