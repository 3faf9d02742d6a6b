package jvmtest

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/sys/uprobe"
)

// NeedTracing skips the test unless this process may place uprobes.
func NeedTracing(t testing.TB) {
	t.Helper()
	if err := uprobe.Check(); err != nil {
		Skip(t, err.Error())
	}
}

// A Trace is a running `jsa trace --json`, whose lines are decoded as L.
type Trace[L any] struct {
	Ready   L
	Process *os.Process

	cmd    *exec.Cmd
	stderr strings.Builder
	lines  []string
	done   chan struct{}
}

// StartTrace runs `jsa trace --json` with more arguments, and waits until the probes are live.
func StartTrace[L any](t testing.TB, args ...string) *Trace[L] {
	t.Helper()
	jsa := Binary(t)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	tr := &Trace[L]{cmd: exec.CommandContext(ctx, jsa, append([]string{"trace", "--json"}, args...)...), done: make(chan struct{})}
	tr.cmd.Stderr = &tr.stderr
	stdout, err := tr.cmd.StdoutPipe()
	check(t, err)
	check(t, tr.cmd.Start())
	tr.Process = tr.cmd.Process
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 64<<20)
	if lines.Scan(); !strings.HasPrefix(lines.Text(), `{"event":"ready"`) {
		t.Fatalf("jsa trace %q began with %q: %v\n%s", args, lines.Text(), tr.cmd.Wait(), &tr.stderr)
	}
	check(t, json.Unmarshal(lines.Bytes(), &tr.Ready))
	go func() {
		defer close(tr.done)
		for lines.Scan() {
			tr.lines = append(tr.lines, lines.Text())
		}
		_ = tr.cmd.Wait() // the exit code says it all
	}()
	return tr
}

// Kill ends jsa with SIGKILL, and returns when it is gone.
func (tr *Trace[L]) Kill() {
	_ = tr.Process.Kill()
	<-tr.done
}

// Interrupt ends the trace as Ctrl-C does. It must be complete.
func (tr *Trace[L]) Interrupt(t testing.TB) (events []L, summary L) {
	t.Helper()
	check(t, tr.Process.Signal(os.Interrupt))
	return tr.Wait(t, 0)
}

// Wait waits for the trace to end with a summary and this exit code.
func (tr *Trace[L]) Wait(t testing.TB, exit int) (events []L, summary L) {
	t.Helper()
	<-tr.done
	last := len(tr.lines) - 1
	if code := tr.cmd.ProcessState.ExitCode(); code != exit || last < 0 || !strings.HasPrefix(tr.lines[last], `{"event":"summary"`) {
		t.Fatalf("%v: exit %d, want %d and a summary; it ended with %q\n%s", tr.cmd, code, exit, tr.lines[max(last, 0):], &tr.stderr)
	}
	events = make([]L, len(tr.lines))
	for i, line := range tr.lines {
		check(t, json.Unmarshal([]byte(line), &events[i]))
	}
	return events[:last], events[last]
}
