package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// Whenever the JVM dies, jsa must give either the whole answer or one line. A test cannot choose the moment
// exactly, so it judges every outcome, and goes on until jsa has lost the race.
func TestJVMExitsMidRead(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Any(t)
	for _, delay := range []time.Duration{10 * time.Millisecond, 2 * time.Millisecond, 0, 0, 0, 0, 0, 0} {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Crowd", Flags: jdk.Flags(jvmtest.Serial, "-Xmx600m", "-Xmn500m"), Args: []string{"10000000"}})
		r := histoWhileKilling(t, vm, delay)
		if r.Exit == 0 {
			checkKnownCounts(t, jvmtest.ParseHistogram(t, r.Stdout), vm.Truth)
			continue
		}
		if r.Exit != codeBadTarget || r.Stdout != "" || strings.Count(r.Stderr, "\n") != 1 {
			t.Fatalf("want exit %d, one line and no table from %v", codeBadTarget, r)
		}
		checkMentions(t, r.Stderr, "exit")
		return
	}
	t.Fatal("jsa always finished before the JVM was killed")
}

// histoWhileKilling runs histo, and kills the JVM a while after jsa has attached to it.
func histoWhileKilling(t *testing.T, vm *jvmtest.JVM, delay time.Duration) jvmtest.Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), jvmtest.Binary(t), "histo", vm.Target())
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	finished := make(chan error, 1)
	go func() { finished <- cmd.Wait() }()

	for len(finished) == 0 && !hasTracer(t, vm) {
		time.Sleep(100 * time.Microsecond)
	}
	time.Sleep(delay)
	go vm.Kill() // which returns only when the tracer has let go
	select {
	case err := <-finished:
		if cmd.ProcessState == nil {
			t.Fatal(err)
		}
	case <-time.After(time.Minute):
		t.Fatal("jsa hangs after the JVM has exited")
	}
	return jvmtest.Result{Args: cmd.Args[1:], Stdout: stdout.String(), Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
}

func hasTracer(t *testing.T, vm *jvmtest.JVM) bool {
	t.Helper()
	status, err := os.ReadFile("/proc/" + vm.Target() + "/status")
	if err != nil {
		t.Fatal(err)
	}
	return !strings.Contains(string(status), "TracerPid:\t0\n")
}
