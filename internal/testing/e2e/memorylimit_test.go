package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func limitedCommand(t *testing.T, ulimit string, args ...string) *exec.Cmd {
	return exec.CommandContext(t.Context(), "sh", slices.Concat([]string{"-c", "ulimit " + ulimit + ` && exec "$0" "$@"`, jvmtest.Binary(t)}, args)...)
}

func runLimited(t *testing.T, ulimit string, args ...string) jvmtest.Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := limitedCommand(t, ulimit, append(args, "--json")...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return jvmtest.Result{Args: args, Stdout: stdout.String(), Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
}

func checkRefusedInOneLine(t *testing.T, r jvmtest.Result, word string) {
	t.Helper()
	failure := jvmtest.Decode[struct{ Error struct{ Code int } }](t, r)
	if r.Exit != 1 || failure.Error.Code != 1 || strings.Count(r.Stderr, "\n") != 1 || !strings.Contains(r.Stderr, word) {
		t.Errorf("want exit 1 and one line with %q from %v", word, r)
	}
}

func TestMemoryLimits(t *testing.T) {
	t.Parallel()
	// 4 million objects take 120 MB, and their dominator tree 50.
	jdk := jvmtest.Any(t)
	vm, disk := startInNamespace(t, jdk, jvmtest.Fixture{Class: "Crowd", Flags: jdk.Flags(jvmtest.G1, "-Xms256m", "-Xmx8g"), Args: []string{"4000000"}})
	snap := filepath.Join(disk, "snap")
	jvmtest.Text(t, "snapshot", vm.Target(), "-o", snap)

	t.Run("what is used is mapped, not -Xmx", func(t *testing.T) {
		for _, ulimit := range []string{"-v 2500000", "-d 500000", "-d 190000"} {
			r := runLimited(t, ulimit, "histo", "--live", "--tmpdir", disk, vm.Target())
			if got := jvmtest.Decode[histoResult](t, r).rows().ByName()["Crowd$Node"].Instances; r.Exit != 0 || got != 2_000_000 {
				t.Errorf("ulimit %s: %d nodes from %v", ulimit, got, r)
			}
		}
	})
	t.Run("ulimit", func(t *testing.T) {
		r := runLimited(t, "-d 130000", "retained", vm.Target())
		checkRefusedInOneLine(t, r, "ulimit")
		checkMentions(t, r.Stderr, "not stopped")
		if r := runLimited(t, "-d 130000", "retained", "--tmpdir", disk, snap); r.Exit != 0 || !strings.Contains(r.Stdout, "Crowd.chains") {
			t.Errorf("want the tables in a file, from %v", r)
		}
		checkRefusedInOneLine(t, runLimited(t, "-d 130000", "retained", "--tmpdir", "/dev/shm", snap), "--tmpdir")
		if r := runLimited(t, "-d 500000", "layout", "NoSuchClass", snap); r.Exit != 5 {
			t.Errorf("want exit 5 from %v", r)
		}
	})
	t.Run("the index of a file goes to the disk", func(t *testing.T) {
		short := machine{available: 8192, limit: 512, used: 462}
		want := jvmtest.Run(t, "retained", "--depth", "3", "--json", snap)
		if r, _ := short.runOn(t, vm, snap, "retained", "--depth", "3", "--tmpdir", disk); r.Exit != 0 || r.Stdout != want.Stdout {
			t.Errorf("%v\nwant %v", r, want)
		}
		r, _ := short.runOn(t, vm, snap, "retained", "--tmpdir", "/dev/shm")
		checkRefusedInOneLine(t, r, "--tmpdir")
	})
	t.Run("a shell refuses what does not fit, and takes the advice", func(t *testing.T) {
		short := machine{available: 8192, limit: 512, used: 462, stdin: "retained\nduplicates\nretained --tmpdir " + disk}
		r, _ := short.runOn(t, vm, snap, "shell", "--tmpdir", "/dev/shm")
		lines := slices.Collect(strings.Lines(r.Stdout))
		if r.Exit != 1 || len(lines) != 3 {
			t.Fatal(r)
		}
		for i, word := range []string{"--tmpdir", "the analysis needs", "Crowd.chains"} {
			checkMentions(t, lines[i], word)
		}
	})
	t.Run("signals reach the command under ulimit", func(t *testing.T) {
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			r, w, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			// The command blocks on the pipe, which hangs up only when no process of jsa is left.
			cmd := limitedCommand(t, "-d 1000000", "snapshot", snap, "-o", "-")
			cmd.Stdout = w
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			_ = w.Close()
			if _, err := r.Read(make([]byte, 1)); err != nil {
				t.Fatal(err)
			}
			sendSignal(t, cmd.Process.Pid, signal)
			if _ = cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != signal {
				t.Errorf("after %v: %v", signal, cmd.ProcessState)
			}
			pollUntil(t, "the command to end", func() bool {
				fds := []unix.PollFd{{Fd: int32(r.Fd())}}
				_, _ = unix.Poll(fds, 0)
				return fds[0].Revents&unix.POLLHUP != 0
			})
			_ = r.Close()
		}
	})
}
