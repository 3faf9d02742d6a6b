// Package procfs reads what Linux's /proc says about processes. It knows nothing of Java.
//
// Errors match [target.ErrNotFound] if the process is gone and [target.ErrAccess] if the
// kernel refuses. Names, paths and arguments are chosen by the process: escape them for display.
//
// Only the root package, jsa, is promised to other programs. The names here may change in any release.
package procfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/jsa-tools/jsa/target"
)

// PID is the id of a process or of one of its threads, in the caller's pid namespace.
type PID int

func (pid PID) String() string { return strconv.Itoa(int(pid)) }

// Path returns the path of an entry in the /proc directory of pid.
func (pid PID) Path(name string) string { return "/proc/" + pid.String() + "/" + name }

// Processes lists the visible processes in ascending order.
func Processes() ([]PID, error) {
	pids, err := numberedEntries("/proc")
	if err != nil {
		return nil, fmt.Errorf("cannot list processes: %w", err)
	}
	slices.Sort(pids)
	return pids, nil
}

// Threads lists the threads of a process, oldest first. Threads that start or exit
// meanwhile can make it miss others.
func Threads(pid PID) ([]PID, error) {
	tids, err := numberedEntries(pid.Path("task"))
	return tids, classify(pid, err)
}

// LiveThread returns a thread under which /proc shows what all threads share: memory, arguments, open files
// and namespaces. That is the first, unless it has ended and left the others running.
func LiveThread(pid PID) PID {
	if status, err := Status(pid); err != nil || status.HasMemory || status.Threads <= 1 {
		return pid
	}
	tids, _ := Threads(pid)
	for _, tid := range tids {
		if status, err := Status(tid); err == nil && status.HasMemory && status.Process == pid {
			return tid
		}
	}
	return pid
}

// CommandLine returns the arguments of a process. Zombies and kernel threads have none.
func CommandLine(pid PID) ([]string, error) {
	text, err := os.ReadFile(pid.Path("cmdline"))
	if err == nil && len(text) == 0 {
		text, err = os.ReadFile(LiveThread(pid).Path("cmdline"))
	}
	if err != nil || len(text) == 0 {
		return nil, classify(pid, err)
	}
	return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00"), nil
}

// Executable returns the path from which a process was started. The file may since have
// been deleted or replaced, and the path may belong to another mount namespace.
func Executable(pid PID) (string, error) {
	path, err := os.Readlink(LiveThread(pid).Path("exe"))
	return strings.TrimSuffix(path, deletedSuffix), classify(pid, err)
}

func numberedEntries(path string) ([]PID, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(0)
	if err != nil {
		return nil, err
	}
	pids := make([]PID, 0, len(names))
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil {
			pids = append(pids, PID(n))
		}
	}
	return pids, nil
}

// classify turns a failure under /proc/PID into one of the errors of package target.
func classify(pid PID, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist) && Invisible(pid):
		return target.Errorf(target.ErrAccess, "/proc hides process %d (hidepid)", pid)
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ESRCH):
		return target.Errorf(target.ErrNotFound, "no process has pid %d", pid)
	case errors.Is(err, fs.ErrPermission):
		return target.Errorf(target.ErrAccess, "%w", err)
	}
	return err
}

// deletedSuffix follows the name of a file that has been removed.
const deletedSuffix = " (deleted)"
