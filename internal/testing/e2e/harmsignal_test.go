package e2e

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
)

// jsaRun is a jsa in the background. It is not reaped before result, so its pid is safe to signal.
type jsaRun struct {
	*exec.Cmd
	stdout, stderr strings.Builder
}

func startJsa(t *testing.T, args ...string) *jsaRun {
	t.Helper()
	r := &jsaRun{Cmd: exec.CommandContext(t.Context(), jvmtest.Binary(t), args...)}
	r.Stdout, r.Stderr = &r.stdout, &r.stderr
	// The kernel discards job-control signals in an orphaned process group, which ours may be.
	r.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *jsaRun) ended() bool {
	status, err := procfs.Status(procfs.PID(r.Process.Pid))
	return err != nil || status.State.Exited()
}

// suspended reports whether all of its threads have stopped, which is when a parent is told.
func (r *jsaRun) suspended() bool {
	var info unix.Siginfo
	return unix.Waitid(unix.P_PID, r.Process.Pid, &info, unix.WSTOPPED|unix.WNOHANG|unix.WNOWAIT, nil) == nil && info.Signo != 0
}

func (r *jsaRun) awaitStop(t *testing.T, vm *jvmtest.JVM) {
	t.Helper()
	pollUntil(t, "jsa to stop the JVM", func() bool { return hasTracer(t, vm) || r.ended() })
}

func (r *jsaRun) result(t *testing.T) jvmtest.Result {
	t.Helper()
	pollUntil(t, "jsa to end", r.ended)
	_ = r.Wait() // the exit code tells
	return jvmtest.Result{Args: r.Args[1:], Stdout: r.stdout.String(), Stderr: r.stderr.String(), Exit: r.ProcessState.ExitCode()}
}

// signalMidStop runs histo and signals it while it holds the JVM. A test cannot choose the moment
// exactly, so it goes on until landed says that the signal came in time.
func signalMidStop(t *testing.T, vm *jvmtest.JVM, signal unix.Signal, maxPause string, landed func(*jsaRun) bool) *jsaRun {
	t.Helper()
	for range 50 {
		run := startJsa(t, "histo", "--max-pause", maxPause, vm.Target())
		run.awaitStop(t, vm)
		sendSignal(t, run.Process.Pid, signal)
		if landed(run) {
			return run
		}
		sendSignal(t, run.Process.Pid, unix.SIGKILL)
		run.result(t)
	}
	t.Fatalf("%v never came while the JVM was stopped", signal)
	return nil
}

func suspendMidStop(t *testing.T, vm *jvmtest.JVM, maxPause string) *jsaRun {
	t.Helper()
	return signalMidStop(t, vm, unix.SIGSTOP, maxPause, func(run *jsaRun) bool {
		pollUntil(t, "jsa to be suspended", func() bool { return run.suspended() || run.ended() })
		states, _ := threadStates(t, vm)
		return run.suspended() && len(states) == 1 && states['t'] > 0
	})
}

// longStop is enough objects for a stop of some tens of milliseconds.
const longStop = 3_000_000

func TestHarmSignalsToJsaMidStop(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Any(t)
	vm := jdk.Start(t, arithmetic(jdk, longStop))

	for _, signal := range []unix.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP} {
		run := suspendMidStop(t, vm, "1h")
		sendSignal(t, run.Process.Pid, signal)
		sendSignal(t, run.Process.Pid, unix.SIGCONT)
		run.result(t)
		checkUnharmed(t, vm)
	}

	// Ctrl-Z either has no effect, or comes outside a stop.
	run := signalMidStop(t, vm, unix.SIGTSTP, "1h", func(run *jsaRun) bool {
		inStop := hasTracer(t, vm)
		pollUntil(t, "jsa to end or be suspended", func() bool { return run.suspended() || run.ended() })
		if hasTracer(t, vm) && run.suspended() {
			t.Fatal("Ctrl-Z has suspended jsa while it holds the JVM")
		}
		return inStop && run.ended()
	})
	checkAnswered(t, vm, run.result(t))
	checkUnharmed(t, vm)

	checkReleasesWhileSuspended(t, vm)
}

func TestHarmSuspendedOnOneCore(t *testing.T) {
	t.Setenv("GOMAXPROCS", "1")
	jdk := jvmtest.Any(t)
	checkReleasesWhileSuspended(t, jdk.Start(t, arithmetic(jdk, longStop)))
}

func checkReleasesWhileSuspended(t *testing.T, vm *jvmtest.JVM) {
	// Nobody continues this jsa. That it ends by itself shows that it released at the limit, before the kill.
	if r := suspendMidStop(t, vm, "1s").result(t); r.Exit == 0 {
		checkAnswered(t, vm, r)
	} else if r.Exit != exitPartial || !strings.Contains(r.Stderr, "pause limit of 1s") {
		t.Errorf("want a release at the limit from %v", r)
	}
	checkUnharmed(t, vm)
}

func TestHarmSigtermDuringAStopArrives(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Any(t)
	for _, fateOfJsa := range []unix.Signal{unix.SIGCONT, unix.SIGKILL} {
		vm := jdk.Start(t, arithmetic(jdk, longStop))
		run := suspendMidStop(t, vm, "1h")
		sendSignal(t, vm.PID, unix.SIGTERM)
		sendSignal(t, run.Process.Pid, fateOfJsa)
		run.result(t)
		vm.Await(t, "SAY shutdown\t0")
	}
}
