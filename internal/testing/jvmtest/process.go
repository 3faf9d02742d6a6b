package jvmtest

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// patience bounds every wait for another program. It is there to catch a hang, not to measure speed.
	patience = 3 * time.Minute
	// exitGrace is how long a process has to exit by itself, which lets a JVM remove its files in /tmp.
	exitGrace = 2 * time.Second
)

// A Process is a running program that jsa is allowed to trace. It is ended when the test ends.
type Process struct {
	PID int
	Dir string // its working directory, which is temporary

	cmd    *exec.Cmd
	stdin  io.WriteCloser
	exited chan struct{}

	mu       sync.Mutex
	lines    []string // stdout and stderr
	consumed int      // how many lines Await has returned
	grew     chan struct{}
	drained  chan struct{}
}

// Spawn starts any program. It is the launcher for a moment first: Await its output before looking at it.
func Spawn(t T, program string, args ...string) *Process {
	t.Helper()
	launcher := Build(t, "./internal/testing/jvmtest/traceable")
	dir, err := os.MkdirTemp("", "jsa-test-")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })

	p := &Process{Dir: dir, exited: make(chan struct{}), grew: make(chan struct{}, 1), drained: make(chan struct{})}
	p.cmd = exec.Command(launcher, append([]string{program}, args...)...)
	p.cmd.Dir, p.cmd.Env = dir, javaEnv()
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	p.stdin, err = p.cmd.StdinPipe()
	check(t, err)
	r, w, err := os.Pipe()
	check(t, err)
	defer w.Close()
	p.cmd.Stdout, p.cmd.Stderr = w, w
	go p.collect(r)

	started := make(chan error)
	go func() {
		// Pdeathsig fires when the thread that forked exits, as a tracer's thread does. So keep this one.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			awaitExit(p.cmd.Process)
			_ = p.cmd.Wait() // tests judge a fixture by what it prints
		}
	}()
	check(t, <-started)
	p.PID = p.cmd.Process.Pid
	t.Cleanup(p.stop)
	return p
}

// Target returns the pid as jsa's command line takes it.
func (p *Process) Target() string { return strconv.Itoa(p.PID) }

// Output returns all that the process has printed so far, on stdout and stderr.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(p.lines, "\n")
}

// Await waits until the process prints the line, and returns the lines between the last one awaited and it.
func (p *Process) Await(t T, line string) []string {
	t.Helper()
	deadline := time.After(patience)
	for ended := false; ; {
		if lines, ok := p.consumeUpTo(line); ok {
			return lines
		}
		if ended {
			t.Fatalf("%q ended before it printed %s:\n%s", p.cmd.Args[1:], line, p.Output())
		}
		select {
		case <-p.grew:
		case <-p.drained:
			ended = true
		case <-deadline:
			t.Fatalf("%q did not print %s in %v:\n%s", p.cmd.Args[1:], line, patience, p.Output())
		}
	}
}

// Kill ends the process at once, and returns when it is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only if it has ended already
	<-p.exited
}

func (p *Process) stop() {
	_ = p.stdin.Close()
	select {
	case <-p.exited:
	case <-time.After(exitGrace):
		p.Kill()
	}
}

func (p *Process) collect(output io.ReadCloser) {
	defer close(p.drained)
	defer output.Close()
	for r := bufio.NewReader(output); ; {
		line, err := r.ReadString('\n')
		if line != "" {
			p.mu.Lock()
			p.lines = append(p.lines, strings.TrimSuffix(line, "\n"))
			p.mu.Unlock()
		}
		if err != nil {
			return
		}
		select {
		case p.grew <- struct{}{}:
		default:
		}
	}
}

func (p *Process) consumeUpTo(line string) ([]string, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fresh := p.lines[p.consumed:]
	for i := range fresh {
		if fresh[i] == line {
			p.consumed += i + 1
			return fresh[:i:i], true
		}
	}
	return nil, false
}

// awaitExit does not reap. Wait alone would take a ptrace stop by this very process for the end.
func awaitExit(process *os.Process) {
	_ = process.WithHandle(func(pidfd uintptr) {
		for {
			if _, err := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, -1); !errors.Is(err, unix.EINTR) {
				return
			}
		}
	})
}
