// Package launch starts a JVM and holds it before its first instruction, so that probes miss nothing,
// and lets go of one that waits under PauseAtStartup.
//
// Which libjvm a command loads is observed, not predicted. The launcher loads it on its first thread
// and then starts a second, which creates the JVM. The command is traced up to that clone, through any
// number of execs. The library is mapped by then and its tables are filled in.
package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/jsa-tools/jsa/internal/sys/invoker"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// JVM is a command that has loaded libjvm. It stands still until Release or Abort.
type JVM struct {
	PID procfs.PID

	process *os.Process
	release func()
	// ended is closed once status is set.
	ended  chan struct{}
	status syscall.WaitStatus
}

// Start runs a command as the invoking user, with jsa's stdin and stderr, and returns once it is held.
// warn hears of a JVM that the command starts in some other process.
func Start(command []string, stdout *os.File, warn func(string)) (*JVM, error) {
	cmd, err := invoker.Command(command[0], command[1:]...)
	if err != nil {
		return nil, target.Errorf(target.ErrNotFound, "cannot start the JVM: %s", err.Error())
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr.Ptrace = os.Stdin, stdout, os.Stderr, true
	started, held, released := make(chan error), make(chan struct{}), make(chan struct{})
	j := &JVM{release: sync.OnceFunc(func() { close(released) }), ended: make(chan struct{})}
	signals := catchSignals()
	go j.supervise(cmd, started, held, released)
	if err := <-started; err != nil {
		signals.stop()
		return nil, fmt.Errorf("cannot start %s under ptrace: %s", command[0], err.Error())
	}
	go signals.forward(j.process, j.ended)

	const advice = "make it exec java, or trace that JVM by its pid"
	poll := time.NewTicker(200 * time.Millisecond)
	defer poll.Stop()
	for {
		select {
		case <-held:
			return j, nil
		case <-j.ended:
			return nil, target.Errorf(target.ErrNotFound, "nothing was traced: %s ended with code %d and never became a JVM itself; if it starts one, %s", command[0], j.Wait(), advice)
		case <-poll.C:
			if child := jvmBelow(j.PID, 0); child != 0 {
				warn(fmt.Sprintf("%s has started a JVM in another process, %d, which is not traced: %s", command[0], child, advice))
				poll.Stop()
			}
		}
	}
}

// supervise is the tracer, which must stay on one thread, and the only caller of wait.
func (j *JVM) supervise(cmd *exec.Cmd, started chan<- error, held chan<- struct{}, released <-chan struct{}) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		started <- err
		return
	}
	pid := cmd.Process.Pid
	j.PID, j.process = procfs.PID(pid), cmd.Process
	started <- nil
	defer close(j.ended)

	// A request fails only if the process has been killed, which the next wait reports.
	if j.status = wait(pid); !j.status.Stopped() {
		return
	}
	_ = syscall.PtraceSetOptions(pid, syscall.PTRACE_O_TRACECLONE|syscall.PTRACE_O_TRACEEXEC)
	_ = syscall.PtraceCont(pid, 0)
	for j.status = wait(pid); j.status.Stopped(); j.status = wait(pid) {
		switch j.status.TrapCause() {
		case syscall.PTRACE_EVENT_EXEC:
			_ = syscall.PtraceCont(pid, 0)
		case syscall.PTRACE_EVENT_CLONE:
			thread, err := syscall.PtraceGetEventMsg(pid)
			if err != nil {
				continue
			}
			// This takes the new thread's SIGSTOP, so that both run on if jsa is killed.
			wait(int(thread))
			if !hasLibJVM(j.PID) {
				detach(int(thread))
				_ = syscall.PtraceCont(pid, 0)
				continue
			}
			close(held)
			<-released
			detach(int(thread))
			_ = syscall.PtraceDetach(pid)
		default:
			_ = syscall.PtraceCont(pid, int(j.status.StopSignal()))
		}
	}
}

// detach lets go of a thread. One that was killed meanwhile must be reaped, or its process never ends.
func detach(thread int) {
	if syscall.PtraceDetach(thread) != nil {
		wait(thread)
	}
}

func wait(pid int) (status syscall.WaitStatus) {
	for {
		if _, err := syscall.Wait4(pid, &status, syscall.WALL, nil); !errors.Is(err, syscall.EINTR) {
			return status
		}
	}
}

// Release lets the JVM start.
func (j *JVM) Release() { j.release() }

// Abort ends a JVM that is still held, and so has done nothing yet.
func (j *JVM) Abort() {
	_ = j.process.Kill() // it may have been killed already
	j.release()
	<-j.ended
}

// Wait returns the JVM's exit code once it has ended, as a shell would give it.
func (j *JVM) Wait() int {
	<-j.ended
	return invoker.ExitCode(j.status)
}
