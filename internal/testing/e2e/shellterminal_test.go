package e2e

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

const (
	ctrlA, ctrlC, ctrlD, ctrlE, ctrlR, ctrlU, ctrlW = "\x01", "\x03", "\x04", "\x05", "\x12", "\x15", "\x17"
	keyUp, keyLeft, keyBackspace                    = "\x1b[A", "\x1b[D", "\x7f"
)

// A console is a shell in a pseudo-terminal of no stated size.
type console struct {
	t             *testing.T
	cmd           *exec.Cmd
	keyboard, tty *os.File
	found         unix.Termios
	unread        string
}

func openConsole(t *testing.T, term, target string) *console {
	t.Helper()
	keyboard, tty, err := pty.Open()
	if err != nil {
		jvmtest.Skip(t, err.Error())
	}
	c := &console{t: t, cmd: exec.CommandContext(t.Context(), jvmtest.Binary(t), "shell", target), keyboard: keyboard, tty: tty}
	c.found = c.mode()
	c.cmd.Dir = t.TempDir()
	c.cmd.Env = append(os.Environ(), "TERM="+term, "HOME="+c.cmd.Dir)
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = tty, tty, tty
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := c.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _ = c.cmd.Wait(), keyboard.Close(), tty.Close() })
	c.await("jsa> ")
	return c
}

func (c *console) mode() unix.Termios {
	mode, err := unix.IoctlGetTermios(int(c.tty.Fd()), unix.TCGETS)
	if err != nil {
		c.t.Fatal(err)
	}
	return *mode
}

// await returns what is printed before a text.
func (c *console) await(text string) string {
	c.t.Helper()
	buffer := make([]byte, 4096)
	for {
		if before, after, found := strings.Cut(c.unread, text); found {
			c.unread = after
			return before
		}
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(c.keyboard.Fd()), Events: unix.POLLIN}}, int(time.Minute.Milliseconds()))
		if ready == 0 {
			c.t.Fatalf("waited a minute for %q after %q", text, c.unread)
		} else if err == nil {
			n, _ := c.keyboard.Read(buffer)
			c.unread += string(buffer[:n])
		}
	}
}

func (c *console) press(keys string) { _, _ = io.WriteString(c.keyboard, keys) }

// edit presses keys once the editor has taken Ctrl-C from the terminal, which is just after its prompt.
func (c *console) edit(keys string) {
	c.t.Helper()
	pollUntil(c.t, "the editor", func() bool { return c.mode().Lflag&unix.ISIG == 0 })
	c.press(keys)
}

// enter types a line, checks what it prints, and waits for the next prompt.
func (c *console) enter(keys, want string) {
	c.t.Helper()
	c.edit(keys + "\r")
	c.await("\r\n")
	if got := c.await("jsa> "); !strings.Contains(got, want) {
		c.t.Errorf("%q prints %q, want %q", keys, got, want)
	}
}

// checkEnd also checks that the shell has left no trace.
func (c *console) checkEnd(exit int) {
	c.t.Helper()
	_ = c.cmd.Wait()
	files, _ := os.ReadDir(c.cmd.Dir)
	if mode := c.mode(); c.cmd.ProcessState.ExitCode() != exit || mode != c.found || len(files) > 0 {
		c.t.Errorf("%v, want exit %d; files %v; the terminal was %+v, and is %+v", c.cmd.ProcessState, exit, files, c.found, mode)
	}
}

func TestShellInATerminal(t *testing.T) {
	t.Parallel()
	pid := jvmtest.Need(t, "25").Start(t, jvmtest.Fixture{Class: "Shop"}).Target()

	t.Run("editing and history", func(t *testing.T) {
		c := openConsole(t, "xterm", pid)
		c.enter("junk"+ctrlU+"spect Shop.lastOrder.ix"+keyBackspace+"d junk"+ctrlW+ctrlA+"in"+ctrlE, "100000")
		c.enter("inspect Shop.lastOrder.sttus"+strings.Repeat(keyLeft, 3)+"a", "PAID")
		c.enter(keyUp+keyUp, "100000")
		c.enter(ctrlR+"stat", "PAID")
		c.enter("inspect Nothing", "no class")
		c.edit(ctrlD)
		c.checkEnd(0)
	})
	t.Run("completion", func(t *testing.T) {
		c := openConsole(t, "xterm", pid)
		c.enter("insp\tShop.la\t.cu\t.na\t", `"customer-100000"`)
		c.enter("insta\t--li\t--top 1 Shop$Cu\t", "100,000 instances")
		c.enter("layout java.ut\tHashMap.No\t--top", "unknown flag")
		c.enter(keyUp+ctrlW, "java.util.HashMap$Node")
		c.enter("retained --und\tShop.ord\t", "Shop.orders")
		c.edit("inspect Shop.lastOrder.\t\t")
		c.await("Shop.lastOrder.status")
		c.press(ctrlU + "quit\r")
		c.checkEnd(0)
	})
	t.Run("Ctrl-C", func(t *testing.T) {
		c := openConsole(t, "xterm", pid)
		c.edit("exit" + ctrlC)
		c.await("^C")
		c.await("jsa> ")
		c.enter("", "")

		// The listing is longer than a terminal's buffer, so it lasts until it is read.
		c.edit("instances Shop.Order --top 0\r")
		c.await("ADDRESS")
		if mode := c.mode(); mode != c.found {
			t.Errorf("a command runs with the terminal in the mode %+v", mode)
		}
		c.press(ctrlC)
		c.await("gave up: interrupted")
		c.await("jsa> ")

		// So does a dump to a pipe, which is in the midst of its work on the index.
		fifo := filepath.Join(t.TempDir(), "fifo")
		mustRun(t, "mkfifo", fifo)
		c.edit("dump -o " + fifo + "\r")
		reader, err := os.Open(fifo)
		if err != nil {
			t.Fatal(err)
		}
		defer reader.Close()
		if _, err := reader.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		c.press(ctrlC)
		c.await("gave up: interrupted")
		c.await("jsa> ")

		c.edit("retained --top 1\r")
		c.await("Shop.orders")
		c.await("jsa> ")
		c.edit(ctrlD)
		c.checkEnd(0)
	})
	t.Run("SIGTERM at the prompt", func(t *testing.T) {
		c := openConsole(t, "xterm", pid)
		c.edit("histo")
		sendSignal(t, c.cmd.Process.Pid, unix.SIGTERM)
		c.checkEnd(128 + int(unix.SIGTERM))
	})
	t.Run("a terminal that cannot edit", func(t *testing.T) {
		c := openConsole(t, "dumb", pid)
		c.press("exit" + ctrlC)
		c.await("jsa> ")
		c.press("inspect Shop.lastOrder.status\r")
		c.await("PAID")
		c.press(ctrlD)
		c.checkEnd(0)
	})
}
