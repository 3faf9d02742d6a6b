package memlimit

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/sys/invoker"
	"github.com/jsa-tools/jsa/procfs"
)

// stderrVariable marks the supervised process, and names the descriptor of the user's stderr.
const stderrVariable = "JSA_SUPERVISED_STDERR"

var outOfMemory = regexp.MustCompile(`(?m)^(fatal error|runtime): .*(memory|cannot map pages)`)

// Supervise is for a process under ulimit -v or -d. There any allocation can fail, and Go's runtime then
// prints its goroutines and exits, which no code in the process can prevent. So the program is run again as
// a child, whose runtime speaks into a pipe. Call it first in main.
//
// In the child, and without such a limit, ran is false. Otherwise the child has ended: with the exit code,
// or with an error if it ran out of memory. If a signal ended it, the same signal ends this process.
func Supervise() (ran bool, code int, err error) {
	if becomeSupervised() {
		return false, 0, nil
	}
	if now, err := procfs.OwnFootprint(); err != nil || now.MappableLeft() == procfs.Unlimited {
		return false, 0, nil
	}
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	child, fromRuntime, err := startChild()
	if err != nil {
		// The command may well fit in the limit.
		return false, 0, nil
	}
	go forward(signals, child.Process)
	const mostText = 64 << 10
	text, _ := io.ReadAll(io.LimitReader(fromRuntime, mostText))
	if outOfMemory.Match(text) {
		_, _ = io.Copy(io.Discard, fromRuntime)
		_ = child.Wait()
		return true, 0, errors.New("the command needs more memory than ulimit -v or ulimit -d allows: raise that limit")
	}
	_, _ = os.Stderr.Write(text)
	_, _ = io.Copy(os.Stderr, fromRuntime)
	if err := child.Wait(); child.ProcessState == nil {
		return true, 0, err
	}
	if status := child.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return true, dieOf(status.Signal()), nil
	}
	return true, child.ProcessState.ExitCode(), nil
}

func startChild() (*exec.Cmd, io.Reader, error) {
	// ExtraFiles would take the place of descriptors that the user has passed on purpose.
	stderr, err := unix.Dup(unix.Stderr)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = unix.Close(stderr) }()
	child := &exec.Cmd{
		Path: "/proc/self/exe", Args: os.Args, Env: append(os.Environ(), fmt.Sprintf("%s=%d", stderrVariable, stderr)),
		Stdin: os.Stdin, Stdout: os.Stdout,
	}
	fromRuntime, err := child.StderrPipe()
	if err != nil {
		return nil, nil, err
	}
	// The child dies with the thread that started it.
	runtime.LockOSThread()
	return child, fromRuntime, child.Start()
}

func becomeSupervised() bool {
	fd, err := strconv.Atoi(os.Getenv(stderrVariable))
	if err != nil {
		return false
	}
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETFD, unix.FD_CLOEXEC); err != nil {
		return false
	}
	_ = os.Unsetenv(stderrVariable)
	runtimeStderr, os.Stderr = os.Stderr, os.NewFile(uintptr(fd), "/dev/stderr")
	_ = os.WriteFile("/proc/self/comm", []byte(filepath.Base(os.Args[0])), 0)
	// A file capability would clear this signal if it were asked for before the exec. It lasts as long as the thread that asks.
	parent := os.Getppid()
	go func() {
		runtime.LockOSThread()
		_ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
		if os.Getppid() != parent {
			_ = unix.Kill(os.Getpid(), unix.SIGKILL)
		}
		select {}
	}()
	return true
}

// runtimeStderr keeps descriptor 2 from being closed as garbage.
var runtimeStderr *os.File //nolint:unused // it is only held

// forward cannot tell a signal to this process from one to its group, which the child then gets twice.
func forward(signals <-chan os.Signal, child *os.Process) {
	for s := range signals {
		_ = child.Signal(s) // it may have ended
	}
}

// dieOf returns a shell's code for the signal, in case it does not end this process.
func dieOf(s syscall.Signal) int {
	if s == unix.SIGINT || s == unix.SIGTERM || s == unix.SIGHUP || s == unix.SIGKILL {
		signal.Reset(s)
		_ = unix.Tgkill(os.Getpid(), unix.Gettid(), s)
	}
	return invoker.SignalCode(s)
}
