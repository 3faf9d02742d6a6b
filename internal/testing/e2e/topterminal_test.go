package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// An emulator is tmux with dash in it, a shell that does not mend a terminal's mode.
type emulator struct {
	t      *testing.T
	socket string
	found  string
}

func openEmulator(t *testing.T) *emulator {
	t.Helper()
	for _, program := range []string{"tmux", "dash"} {
		if _, err := exec.LookPath(program); err != nil {
			jvmtest.Skip(t, err.Error())
		}
	}
	e := &emulator{t: t, socket: filepath.Join(t.TempDir(), "s")}
	e.tmux("new-session", "-d", "-x", "80", "-y", "24", "env", "PS1=ready> ", "dash", "-i")
	t.Cleanup(func() { e.tmux("kill-server") })
	e.await(`^ready>`)
	e.found = e.state()
	return e
}

func (e *emulator) tmux(args ...string) string {
	e.t.Helper()
	out, err := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", e.socket}, args...)...).CombinedOutput()
	if err != nil {
		e.t.Fatalf("tmux %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (e *emulator) press(keys ...string) { e.tmux(append([]string{"send-keys"}, keys...)...) }

func (e *emulator) ask(format string) string {
	return strings.TrimSpace(e.tmux("display-message", "-p", format))
}

// state is all that a program must leave as it was.
func (e *emulator) state() string {
	mode, err := exec.Command("stty", "-g", "-F", e.ask("#{pane_tty}")).Output()
	if err != nil {
		e.t.Fatal(err)
	}
	return e.ask("alternate=#{alternate_on} cursor=#{cursor_flag} wrap=#{wrap_flag} title=#{pane_title} ") + string(mode)
}

// await waits for the screen to match. The line that is in reverse begins with a star.
func (e *emulator) await(pattern string) {
	e.t.Helper()
	want, style := regexp.MustCompile("(?m)"+pattern), regexp.MustCompile("\x1b\\[[0-9;]*m")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		screen := style.ReplaceAllString(regexp.MustCompile("\x1b\\[(0;)?7m").ReplaceAllString(e.tmux("capture-pane", "-p", "-e"), "*"), "")
		if want.MatchString(screen) {
			return
		} else if time.Now().After(deadline) {
			e.t.Fatalf("no %s on the screen:\n%s", pattern, screen)
		}
	}
}

func (e *emulator) checkRestored(pattern string) {
	e.t.Helper()
	if e.await(pattern + `\nready> *\n\s*\z`); e.state() != e.found {
		e.t.Fatalf("the terminal was\n%sand is\n%s", e.found, e.state())
	}
}

func TestTopInATerminal(t *testing.T) {
	t.Parallel()
	e, vm := openEmulator(t), jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Hogs"})
	const list = `\AJVM .*\nCPU .*\nHeap .*\nGC .*\nThreads .*\n(?:.*\n){18}q quit.*n name\n\z`
	pidFile := filepath.Join(t.TempDir(), "pid")
	start := func() {
		e.press(fmt.Sprintf(`sh -c 'echo $$ >%s; exec %s top %d --interval 100ms'`, pidFile, jvmtest.Binary(t), vm.PID), "Enter")
		e.await(list)
	}
	signal := func(s unix.Signal) {
		pid, err := strconv.Atoi(strings.TrimSpace(string(readBytes(t, pidFile))))
		if err != nil || unix.Kill(pid, s) != nil {
			t.Fatalf("cannot signal %d: %v", pid, err)
		}
	}

	start()
	e.press("n", "End")
	e.await(`^\*.* java +waiting +注文 \\u001b.*….* tail *$`)
	e.press("Up", "g")
	e.await(`^\*.* worker-\* \(2\) *$`)
	e.press("g", "Home")
	e.await(`^\*.* a-name-of-more-than-15-bytes *$`)

	// The new thread sorts before the chosen one.
	e.press("End", "Up")
	e.await(`^\*.* worker-2 *$`)
	vm.Send(t, "spin")
	e.await(`spinner\n(?:.*\n)*\*.* worker-2 *$`)
	e.press("Enter")
	e.await(`\A"worker-2" nid=\d+\nThis thread alone was stopped, for [\d.]+ ms.\n\n.*Unsafe.park\(Native Method\)\n(?:.*\n)*  Hogs\$Hog.run\(Hogs.java:\d+\)`)
	e.press("q", "t")
	e.await(`>TIME.*\n\*.* runnable spinner *$`)
	e.press("Enter")
	e.await(`^  Hogs.spin\(Hogs.java`)
	e.press("q", "c")

	for _, size := range []struct{ x, y, want string }{
		{"40", "6", `\A.*\n +>CPU% NAME\n(?:.*\n){3}q quit.*…\n\z`},
		{"2", "2", `\A\*.…\nq…\n\z`},
		{"120", "40", `\AJVM (?:.*\n){6} +NID +>CPU% +ALLOC/S +TIME KIND +STATE +NAME\n(?:.*\n){32}q quit`},
		{"80", "24", list},
	} {
		e.tmux("resize-window", "-x", size.x, "-y", size.y)
		e.await(size.want)
	}

	for _, suspend := range []func(){func() { e.press("C-z") }, func() { signal(unix.SIGTSTP) }} {
		suspend()
		e.checkRestored(`Stopped.*(?:\n.+)*`)
		e.press("fg", "Enter")
		e.await(list)
	}
	e.press("q")
	e.checkRestored(`the JVM was paused for [\d.]+ ms in 2 stops`)

	for _, s := range []unix.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT} {
		start()
		signal(s)
		e.checkRestored("")
	}
	start()
	vm.Kill()
	e.checkRestored("jsa: the JVM has exited")
}

// A script that starts both has the JVM in jsa's process group, or in that of a sudo which stops it whenever jsa stops.
func TestTopNeverSuspendsAJVMInItsJob(t *testing.T) {
	t.Parallel()
	t.Run("plain", func(t *testing.T) { checkJobRunsOn(t, "") })
	t.Run("sudo", func(t *testing.T) { checkJobRunsOn(t, sudoWithItsOwnTerminal(t)) })
	t.Run("sudo that hidepid hides", func(t *testing.T) {
		checkJobRunsOn(t, sudoWithItsOwnTerminal(t)+` sh -ec 'mount -t tmpfs none /proc/$PPID; exec "$@"' sh`)
	})
}

// sudoWithItsOwnTerminal returns the start of a command line. The command has a mount namespace of its own.
func sudoWithItsOwnTerminal(t *testing.T) string {
	if os.Geteuid() != 0 {
		jvmtest.Skip(t, "needs root")
	}
	needToRun(t, "unshare", "--mount", "test", "-e", "/etc/sudoers")
	rules := filepath.Join(t.TempDir(), "sudoers")
	if err := os.WriteFile(rules, []byte("Defaults use_pty, !fqdn, !syslog\nroot ALL = (ALL) ALL\n"), 0o400); err != nil {
		t.Fatal(err)
	}
	return `unshare --mount sh -ec 'mount --bind $0 /etc/sudoers; exec sudo "$@"' ` + rules
}

func checkJobRunsOn(t *testing.T, prefix string) {
	t.Run("foreground", func(t *testing.T) {
		e, jvm, jsa := startJob(t, prefix, "", `q quit`)
		e.press("C-z", "t")
		e.await(`>TIME`)
		sendSignal(t, jsa, unix.SIGTSTP)
		e.press("n")
		e.await(`>NAME`)
		// A JVM that has been sent a stop signal no longer ends by SIGTERM.
		sendSignal(t, jvm, unix.SIGTERM)
		e.await(`the JVM has exited`)
	})
	t.Run("background", func(t *testing.T) {
		e, jvm, _ := startJob(t, prefix, "&", `\d\.\d\ds java `)
		sendSignal(t, jvm, unix.SIGTERM)
		e.await(`the JVM has exited`)
	})
}

// startJob returns once the screen matches.
func startJob(t *testing.T, prefix, suffix, pattern string) (e *emulator, jvm, jsa int) {
	e, dir, f := openEmulator(t), t.TempDir(), jvmtest.Fixture{Class: "Hogs"}
	script := fmt.Sprintf(`cd %s; : >out; sleep 600 | %s -Xmx32m -cp %s Hogs >out &
echo $! >jvm; echo $$ >job; until grep -q READY out; do sleep 0.1; done
exec %s sh -c 'echo $$ >jsa; exec "$@"' sh %s top $! --interval 100ms`,
		dir, jvmtest.Any(t).Tool("java"), f.Compile(t), prefix, jvmtest.Binary(t))
	if err := os.WriteFile(filepath.Join(dir, "both"), []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	e.press("sh "+filepath.Join(dir, "both")+suffix, "Enter")
	pidOf := func(name string) int {
		pid, err := strconv.Atoi(strings.TrimSpace(string(readBytes(t, filepath.Join(dir, name)))))
		if err != nil {
			t.Fatal(err)
		}
		return pid
	}
	t.Cleanup(func() { _ = unix.Kill(-pidOf("job"), unix.SIGKILL) })
	e.await(pattern)
	return e, pidOf("jvm"), pidOf("jsa")
}
