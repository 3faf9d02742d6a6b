//go:build !linux || filesonly

package attach

import (
	"context"
	"io"
	"time"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// errFilesOnly is the answer to whatever needs a JVM that runs.
var errFilesOnly = target.Errorf(ErrNotLive, "this build of jsa reads only heap dumps, snapshots and cores: a running JVM takes the build for Linux, on the JVM's machine")

// live is always empty here.
type live struct {
	process interface {
		target.Target
		io.Closer
		PID() procfs.PID
		Paused() time.Duration
		OpenPageMap() (pageMap, error)
		Residency() (*procfs.Residency, error)
	}
	heapFile interface {
		io.Closer
		Through(target.Target) target.Target
	}
}

type pageMap interface {
	target.Pager
	io.Closer
}

// OpenPID refuses.
func OpenPID(procfs.PID, Options) (*Session, error) { return nil, errFilesOnly }

func findJVM(name string) (procfs.PID, error) {
	return 0, target.Errorf(target.ErrNotFound, "there is no file %q, and %v", name, errFilesOnly.Error())
}

func (*Session) stopAndRun(context.Context, gcWatch, Need, target.Size, func(target.Size) error, job) error {
	return errFilesOnly
}

// KernelName is empty in a file.
func (*Session) KernelName(int) string { return "" }

// Suspended is false for a file.
func (*Session) Suspended() bool { return false }

// Frozen is false for a file.
func (*Session) Frozen() bool { return false }
