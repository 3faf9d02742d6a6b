// Package ptrace makes a live Linux process a [target.Target]. It never writes to the process's
// memory or registers and never sends it a signal, and the process runs on if the caller dies.
//
// Two things matter to a program that stops its own child. The kernel reports a ptrace stop to
// every waiter in the tracing process, so it must not be inside exec.Cmd.Wait for that child.
// And each stop ends one of the program's threads, so a child started with Pdeathsig must be
// started from a goroutine that stays locked to its thread.
//
// Only the root package, jsa, is promised to other programs. The names here may change in any release.
package ptrace

import (
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Process is a running process. Reading it stops nothing, so what is read may be changing.
// Its methods are safe for concurrent use, apart from Close and SetGuard.
type Process struct {
	pid procfs.PID
	// dir is /proc/PID. Like a pidfd, but on every kernel, it stays bound to this process:
	// nothing can be found under it once the process is gone, whoever has the pid by then.
	dir  int
	arch target.Arch
	// nested is set if the process has a pid namespace below ours.
	nested bool
	// witness is a live thread, through which memory and /proc are read. It is the
	// leader unless that has exited and left the other threads running.
	witness atomic.Pointer[task]
	guard   Guard
	paused  atomic.Int64
}

var _ target.Target = (*Process)(nil)

// task is a thread's id with its path under /proc/PID, as a C string.
type task struct {
	tid  procfs.PID
	path []byte
}

func newTask(tid procfs.PID) *task { return &task{tid, []byte("task/" + tid.String() + "\x00")} }

// Open opens a process without stopping it. It fails with [target.ErrAccess] if its memory
// may not be read, and with [target.ErrNotFound] if pid is not a live user process.
func Open(pid procfs.PID) (*Process, error) {
	dir, err := unix.Open(pid.Path(""), unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	switch {
	case errors.Is(err, unix.ENOENT) && procfs.Invisible(pid):
		return nil, refusal(pid, err)
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ESRCH):
		return nil, target.Errorf(target.ErrNotFound, "no process has pid %d", pid)
	case errors.Is(err, fs.ErrPermission):
		return nil, refusal(pid, err)
	case err != nil:
		return nil, fmt.Errorf("cannot open process %d: %w", pid, err)
	}
	p := &Process{pid: pid, dir: dir}
	p.witness.Store(newTask(pid))
	if err := p.identify(); err != nil {
		_ = p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Process) identify() error {
	status, err := procfs.Status(p.pid)
	switch {
	case err != nil:
		return p.explain(err)
	case status.State == procfs.Dead:
		return p.exited()
	case status.Process != p.pid:
		return target.Errorf(target.ErrNotFound, "%d is a thread of process %d: use that pid", p.pid, status.Process)
	case status.KernelThread:
		return target.Errorf(target.ErrNotFound, "%d is a kernel thread", p.pid)
	case status.State == procfs.Zombie && status.Threads <= 1:
		return target.Errorf(target.ErrNotFound, "process %d has exited and is a zombie: its parent %d has not waited for it", p.pid, status.Parent)
	case !status.HasMemory:
		if err := p.replaceWitness(); err != nil {
			return err
		}
	}
	p.nested = len(status.NamespaceIDs) > 1
	p.arch, err = p.readArch()
	return err
}

// Close frees the handle on the process. Release any stop first.
func (p *Process) Close() error {
	dir := p.dir
	p.dir = -1
	return unix.Close(dir)
}

// PID returns the process's id in the caller's pid namespace.
func (p *Process) PID() procfs.PID { return p.pid }

// Arch returns the instruction set of the process, which may be a 32-bit one.
func (p *Process) Arch() target.Arch { return p.arch }

// Paused returns the total length of all stops that have ended, failed ones included.
func (p *Process) Paused() time.Duration { return time.Duration(p.paused.Load()) }

// Mappings lists the address space in ascending order.
func (p *Process) Mappings() ([]target.Mapping, error) {
	for {
		t := p.witness.Load()
		mappings, err := procfs.Mappings(t.tid)
		// The list just ends, with no error, if the process exits while it is being read.
		if p.isLive(t) {
			return mappings, p.explain(err)
		}
		if err := p.replaceWitness(); err != nil {
			return nil, err
		}
	}
}

// Threads lists the threads, without registers.
func (p *Process) Threads() ([]target.Thread, error) {
	tids, err := p.listThreads()
	if err != nil {
		return nil, err
	}
	threads := make([]target.Thread, 0, len(tids))
	for _, tid := range tids {
		if tid == p.pid && !p.isLive(newTask(tid)) {
			continue
		}
		id, err := p.ownID(tid)
		if errors.Is(err, target.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, p.explain(err)
		}
		threads = append(threads, target.Thread{ID: id})
	}
	if len(threads) == 0 {
		return nil, p.exited()
	}
	return threads, nil
}

func (p *Process) listThreads() ([]procfs.PID, error) {
	tids, err := procfs.Threads(p.pid)
	if !p.owns(newTask(p.pid)) {
		return nil, p.exited()
	}
	return tids, p.explain(err)
}

// ownID returns the id by which the process itself knows a thread.
func (p *Process) ownID(tid procfs.PID) (int, error) {
	if !p.nested {
		return int(tid), nil
	}
	status, err := procfs.Status(tid)
	if err != nil {
		return 0, err
	}
	if status.Process != p.pid || len(status.NamespaceIDs) == 0 {
		return 0, p.exited()
	}
	return status.NamespaceIDs[len(status.NamespaceIDs)-1], nil
}

// owns reports whether t is still a thread of the process that was opened. It does not allocate.
func (p *Process) owns(t *task) bool {
	// readlink is the cheapest look-up that keeps the caller's capabilities, which access(2)
	// drops. Its EINVAL says that the entry exists and is no link.
	var unused [1]byte
	_, _, errno := unix.Syscall6(unix.SYS_READLINKAT, uintptr(p.dir),
		uintptr(unsafe.Pointer(&t.path[0])), uintptr(unsafe.Pointer(&unused)), uintptr(len(unused)), 0, 0)
	return errno == unix.EINVAL
}

func (p *Process) isLive(t *task) bool {
	status, err := procfs.Status(t.tid)
	return err == nil && status.HasMemory && p.owns(t)
}

func (p *Process) replaceWitness() error {
	tids, err := p.listThreads()
	if err != nil {
		return err
	}
	for _, tid := range tids {
		if t := newTask(tid); p.isLive(t) {
			p.witness.Store(t)
			return nil
		}
	}
	return p.exited()
}

func (p *Process) exited() error {
	return target.Errorf(target.ErrNotFound, "process %d exited while it was being read", p.pid)
}

// explain words a failure of package procfs for a process that was there a moment ago.
func (p *Process) explain(err error) error {
	switch {
	case errors.Is(err, target.ErrNotFound):
		return p.exited()
	case errors.Is(err, target.ErrAccess):
		return refusal(p.pid, err)
	}
	return err
}
