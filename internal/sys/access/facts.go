// Package access says why the kernel lets one process trace another or not, and what would change
// that. It only looks: it changes no setting and stops no process.
package access

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Scope is Yama's kernel.yama.ptrace_scope.
type Scope int

// The scopes, by who may trace.
const (
	NoYama Scope = iota - 1
	SameUser
	Ancestors
	Administrators
	Nobody
)

// Facts is all that a diagnosis rests on.
type Facts struct {
	// PID is 0 for a diagnosis of the machine alone. Target then stands for a JVM of the same user.
	PID          procfs.PID
	Self, Target procfs.Credentials
	// Hidden is set if /proc does not show the target's credentials.
	Hidden bool
	// StartedByTarget is set if the target is an ancestor of this process.
	StartedByTarget bool
	Scope           Scope
	// ReadFiltered and StopFiltered say that process_vm_readv and ptrace fail whatever their target.
	ReadFiltered, StopFiltered bool
	// Readable says that the kernel did allow a read. That outranks every rule here, which cannot
	// see a tracer that the target has named, nor the rights of a user namespace's owner.
	Readable bool
	// Tracer is the process that traces a thread of the target, or 0.
	Tracer     procfs.PID
	TracerName string
	// StopRefused says that the kernel did refuse to attach.
	StopRefused bool
	// Program and Command are this executable, alone and with Unsaid.
	Program, Command string
}

// Gather collects the facts about this process and a target, or with pid 0 about this process alone.
func Gather(pid procfs.PID) (Facts, error) {
	f := Facts{PID: pid, Scope: yamaScope()}
	// /proc may belong to another pid namespace, where getpid means somebody else.
	link, _ := os.Readlink("/proc/self")
	self, _ := strconv.Atoi(link)
	var err error
	if f.Self, err = procfs.CredentialsOf(procfs.PID(self)); err != nil {
		return f, errors.New("/proc does not show this process: mount it with `mount -t proc proc /proc`")
	}
	f.Program, f.Command = Command(), Command(Unsaid)
	f.ReadFiltered = !mayRead(procfs.PID(os.Getpid()))
	// No process has the id 0, so only a filter gives another answer.
	f.StopFiltered = !errors.Is(unix.PtraceSeize(0), unix.ESRCH)
	if pid == 0 {
		f.Target = procfs.Credentials{User: f.Self.User, Group: f.Self.Group, UserMap: f.Self.UserMap}
		return f, nil
	}
	f.Target, err = procfs.CredentialsOf(pid)
	if f.Hidden = errors.Is(err, target.ErrAccess); err != nil && !f.Hidden {
		return f, err
	}
	f.StartedByTarget = slices.Contains(procfs.Ancestors(procfs.PID(self)), pid)
	f.lookAtThreads()
	return f, nil
}

// lookAtThreads asks every thread: a tracer may hold just one, and the first may have exited.
func (f *Facts) lookAtThreads() {
	tids, _ := procfs.Threads(f.PID)
	probed := false
	for _, tid := range tids {
		status, err := procfs.Status(tid)
		if err != nil || !status.HasMemory {
			continue
		}
		if !probed {
			probed, f.Readable = true, mayRead(tid)
		}
		if status.Tracer == 0 {
			continue
		}
		thread, err := procfs.Status(status.Tracer)
		if err != nil {
			f.Tracer = status.Tracer
			return
		}
		// Another jsa soon leaves, and is waited for.
		if thread.Name != TracerThread {
			leader, _ := procfs.Status(thread.Process)
			f.Tracer, f.TracerName = thread.Process, leader.Name
			return
		}
	}
}

// TracerThread is the name of the thread with which jsa stops a process.
const TracerThread = "jsa-tracer"

// mayRead reads at address 0. The kernel checks the right, the same as for attaching, before the address.
func mayRead(tid procfs.PID) bool {
	local := unix.Iovec{Base: new(byte)}
	local.SetLen(1)
	_, err := unix.ProcessVMReadv(int(tid), []unix.Iovec{local}, []unix.RemoteIovec{{Len: 1}}, 0)
	return err == nil || errors.Is(err, unix.EFAULT)
}

func yamaScope() Scope {
	text, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	scope, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return NoYama
	}
	return Scope(scope)
}

// Unsaid stands for the program's arguments in a fix. Those of a program that uses jsa as a library may be secret.
const Unsaid = "..."

// Command quotes this program and some arguments for a shell. It gives the full path, since sudo has its own PATH.
func Command(args ...string) string {
	path, err := os.Executable()
	if err != nil {
		path = os.Args[0]
	}
	return remedy.CommandLine(append([]string{path}, args...))
}
