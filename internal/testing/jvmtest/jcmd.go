package jvmtest

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Jcmd runs a diagnostic command in the JVM and returns its output. It asks the JVM's attach listener
// as the jcmd tool does, which spares the start of a second JVM.
func (vm *JVM) Jcmd(t T, command ...string) string {
	t.Helper()
	deadline := time.Now().Add(patience)
	listener, err := vm.dialAttachListener(deadline)
	if err != nil {
		t.Fatalf("jcmd %q: %v\n%s", command, err, vm.Output())
	}
	defer listener.Close()
	check(t, listener.SetDeadline(deadline))
	// A request is the protocol's version, an operation and three arguments. A reply starts with a line for its status.
	_, err = fmt.Fprintf(listener, "1\x00jcmd\x00%s\x00\x00\x00", strings.Join(command, " "))
	check(t, err)
	reply, err := io.ReadAll(listener)
	output, succeeded := strings.CutPrefix(string(reply), "0\n")
	if err != nil || !succeeded {
		t.Fatalf("jcmd %q: %v\n%s", command, err, reply)
	}
	return output
}

// PerfCounters returns the output of jcmd's PerfCounter.print, which is the tool's own work and not the JVM's.
func (vm *JVM) PerfCounters(t T) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, vm.JDK.Tool("jcmd"), slices.Concat(quickTool, []string{vm.Target(), "PerfCounter.print"})...)
	cmd.Env = javaEnv()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("jcmd PerfCounter.print: %v\n%s", err, out)
	}
	return strings.TrimPrefix(string(out), vm.Target()+":\n")
}

// dialAttachListener starts the listener if need be: HotSpot does that on SIGQUIT, if it finds a certain file.
func (vm *JVM) dialAttachListener(deadline time.Time) (net.Conn, error) {
	socket := fmt.Sprintf("/tmp/.java_pid%d", vm.PID)
	if listener, err := net.Dial("unix", socket); err == nil {
		return listener, nil
	}
	trigger := fmt.Sprintf("%s/.attach_pid%d", vm.Dir, vm.PID)
	if err := os.WriteFile(trigger, nil, 0o600); err != nil {
		return nil, err
	}
	defer os.Remove(trigger)
	if err := vm.cmd.Process.Signal(syscall.SIGQUIT); err != nil {
		return nil, err
	}
	for ; ; time.Sleep(2 * time.Millisecond) {
		if listener, err := net.Dial("unix", socket); err == nil || time.Now().After(deadline) {
			return listener, err
		}
	}
}
