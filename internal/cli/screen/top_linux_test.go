//go:build !filesonly

package screen

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/cli/render"
)

func TestAPanicGivesTheTerminalBack(t *testing.T) {
	const role = "JSA_SCREEN_TEST_ROLE"
	if os.Getenv(role) != "" {
		// There is no monitor to wait for.
		t.Fatal(Top(t.Context(), nil, nil, render.TopReading{}))
	}
	emulator, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = emulator.Close() }()
	mode := func() unix.Termios {
		m, err := unix.IoctlGetTermios(int(emulator.Fd()), unix.TCGETS)
		if err != nil {
			t.Fatal(err)
		}
		return *m
	}
	before := mode()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), role+"=panic"), tty, tty, tty
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_ = tty.Close()
	shown, _ := io.ReadAll(emulator) // it ends with EIO
	_ = cmd.Wait()
	if _, after, _ := strings.Cut(string(shown), takeOver+giveBack); !strings.Contains(after, "panic: ") || mode() != before {
		t.Errorf("the mode was %+v and is %+v, after %q", before, mode(), shown)
	}
}
