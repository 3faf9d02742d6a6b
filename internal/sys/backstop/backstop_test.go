package backstop

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const roleVariable = "JSA_BACKSTOP_TEST_ROLE"

func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	limit := time.Duration(0)
	switch role {
	case "job control":
		limit = time.Hour
	case "suspended once":
		limit = time.Second
	}
	disarm, err := Arm(limit)
	if err != nil {
		panic(err)
	}
	switch role {
	case "suspended once":
		raise(unix.SIGSTOP)
		disarm()
	case "suspended":
		for {
			raise(unix.SIGSTOP)
		}
	case "disarmed":
		disarm()
		time.Sleep(graceSeconds*time.Second + 300*time.Millisecond)
	case "job control":
		for _, signal := range stopSignals {
			raise(signal)
		}
		raise(unix.SIGSTOP)
		disarm()
		disarm()
		raise(unix.SIGTSTP)
	}
	os.Exit(0)
}

func init() { runtime.LockOSThread() }

// raise signals the calling thread, so that the signal has had its effect on return.
func raise(signal unix.Signal) { _ = unix.Tgkill(os.Getpid(), unix.Gettid(), signal) }

func start(t *testing.T, role string) *exec.Cmd {
	t.Helper()
	t.Parallel()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	// The kernel discards job-control signals in an orphaned process group, which ours may be.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd
}

func TestWakesASuspendedProcessAtTheLimit(t *testing.T) {
	began := time.Now()
	if err := start(t, "suspended once").Wait(); err != nil || time.Since(began) < time.Second {
		t.Errorf("ended with %v after %v", err, time.Since(began))
	}
}

func TestKillsAProcessThatStaysSuspended(t *testing.T) {
	began := time.Now()
	cmd := start(t, "suspended")
	rescue := time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Signal(unix.SIGTERM); _ = cmd.Process.Signal(unix.SIGCONT) })
	defer rescue.Stop()
	_ = cmd.Wait()
	if cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != unix.SIGKILL || time.Since(began) < graceSeconds*time.Second {
		t.Errorf("ended with %v after %v", cmd.ProcessState, time.Since(began))
	}
}

func TestDisarmCancelsTheKill(t *testing.T) {
	if err := start(t, "disarmed").Wait(); err != nil {
		t.Error(err)
	}
}

func TestStopSignalsWorkOnlyAfterDisarm(t *testing.T) {
	cmd := start(t, "job control")
	for _, want := range []unix.Signal{unix.SIGSTOP, unix.SIGTSTP} {
		var status unix.WaitStatus
		if _, err := unix.Wait4(cmd.Process.Pid, &status, unix.WUNTRACED, nil); err != nil {
			t.Fatal(err)
		}
		if status.StopSignal() != want {
			t.Fatalf("got wait status %#x, want a stop by %v", status, want)
		}
		if err := cmd.Process.Signal(unix.SIGCONT); err != nil {
			t.Fatal(err)
		}
	}
}
