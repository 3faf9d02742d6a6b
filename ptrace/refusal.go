package ptrace

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/access"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// refusal words every EPERM and EACCES that the kernel gives for a process: the cause, then the fix.
func refusal(pid procfs.PID, cause error) error {
	facts, err := access.Gather(pid)
	if errors.Is(err, target.ErrNotFound) {
		return err
	}
	_, facts.StopRefused = errors.AsType[*seizeDenied](cause)
	if diagnosis := access.Diagnose(facts); err == nil && !diagnosis.CanStop {
		kind := target.ErrAccess
		if facts.Tracer != 0 {
			kind = errors.Join(kind, target.ErrTraced)
		}
		return target.Errorf(kind, "access to process %d was refused: %v", pid, diagnosis)
	}
	if errno, ok := errors.AsType[unix.Errno](cause); ok {
		cause = errno
	}
	return target.Errorf(target.ErrAccess, "access to process %d was refused (%w): %w", pid, cause, remedy.Diagnose)
}
