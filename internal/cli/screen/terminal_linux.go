//go:build !filesonly

// Package screen takes over a terminal for a display that changes, and gives it back as it was.
package screen

import (
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/jsa-tools/jsa/internal/cli/progress"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/sys/backstop"
	"github.com/jsa-tools/jsa/procfs"
)

const (
	// The alternate screen, with no cursor. Lines do not wrap, since a terminal may judge a character's width otherwise.
	takeOver, giveBack = "\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[m\x1b[?7h\x1b[?25h\x1b[?1049l"
	home, plain        = "\x1b[H", "\x1b[m"
)

var styles = map[render.Style]string{render.Strong: "\x1b[1m", render.Marked: "\x1b[7m"}

// Terminal is the screen and the keyboard.
type Terminal struct {
	// Keys is closed when the keyboard is gone.
	Keys <-chan Key
	// Signals has those that are for Handle.
	Signals chan os.Signal

	out          *os.File
	usual        unix.Termios
	keepsRunning bool

	mu            sync.Mutex
	taken, closed bool
}

// Fits reports whether out can show a screen, with somebody at its keyboard, and without stopping the JVM's job.
func Fits(out io.Writer, jvm procfs.PID) bool {
	return progress.IsTerminal(out) && term.IsTerminal(unix.Stdin) && os.Getenv("TERM") != "dumb" && (!inBackground() || !sharesJob(jvm))
}

var opened atomic.Pointer[Terminal]

// Abandon closes the terminal that is open, if any is, for a process that exits from outside its command.
func Abandon() {
	if t := opened.Load(); t != nil {
		t.Close()
	}
}

// Open takes over the terminal of stdin and stdout. Ctrl-C remains a signal, so it works while the caller is stuck.
// A job that has the JVM in it is never suspended.
func Open(jvm procfs.PID) (*Terminal, error) {
	keys := make(chan Key)
	t := &Terminal{Keys: keys, Signals: make(chan os.Signal, 4), out: os.Stdout, keepsRunning: sharesJob(jvm)}
	if t.keepsRunning {
		signal.Ignore(unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU)
	}
	// A job in the background stops here, until the shell has put the terminal in the mode that is to be restored.
	_ = unix.IoctlSetInt(unix.Stdin, unix.TCSBRK, 1)
	usual, err := unix.IoctlGetTermios(unix.Stdin, unix.TCGETS)
	if err != nil {
		return nil, err
	}
	t.usual = *usual
	opened.Store(t)
	if signal.Notify(t.Signals, unix.SIGWINCH, unix.SIGCONT); !t.keepsRunning {
		signal.Notify(t.Signals, unix.SIGTSTP)
	}
	go func() {
		defer t.Close() // a panic here would pass by the caller's Close
		readKeys(os.Stdin, keys)
	}()
	return t, t.take()
}

func (t *Terminal) take() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil
	}
	mode := t.usual
	mode.Lflag &^= unix.ICANON | unix.ECHO
	// Ctrl-Z comes as a key, so that the terminal is given back before any process of the job stops.
	mode.Cc[unix.VMIN], mode.Cc[unix.VTIME], mode.Cc[unix.VSUSP] = 1, 0, 0
	err := unix.IoctlSetTermios(unix.Stdin, unix.TCSETS, &mode)
	if err == nil && !t.taken {
		t.taken = true
		_, err = t.out.WriteString(takeOver)
	}
	return err
}

// release ignores errors: the terminal may have hung up.
func (t *Terminal) release(forGood bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.taken {
		_, _ = t.out.WriteString(giveBack)
		_ = unix.IoctlSetTermios(unix.Stdin, unix.TCSETS, &t.usual)
	}
	t.taken, t.closed = false, t.closed || forGood
}

// Close gives the terminal back. Any goroutine may call it, and more than once.
func (t *Terminal) Close() { t.release(true) }

// SuspendJob acts on Ctrl-Z.
func (t *Terminal) SuspendJob() error {
	if t.keepsRunning {
		return nil
	}
	return t.releaseFor(backstop.SuspendJob)
}

func (t *Terminal) releaseFor(suspend func()) error {
	t.release(false)
	suspend()
	return t.take()
}

// Handle acts on one of Signals. The screen must then be drawn again.
func (t *Terminal) Handle(s os.Signal) error {
	if s == unix.SIGTSTP {
		return t.releaseFor(backstop.Suspend)
	}
	// After a SIGSTOP the shell has put its own mode in place.
	return t.take()
}

// Size is 80 by 24 for a terminal that does not tell.
func (t *Terminal) Size() (width, height int) {
	width, height, err := term.GetSize(int(t.out.Fd()))
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}

// Draw replaces the screen, in one write. The lines must fit it.
func (t *Terminal) Draw(lines []render.Line) error {
	var text strings.Builder
	text.WriteString(home)
	for i, line := range lines {
		if i > 0 {
			text.WriteByte('\n')
		}
		text.WriteString(progress.ClearLine + styles[line.Style] + line.Text + plain)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.taken {
		return nil
	}
	_, err := t.out.WriteString(text.String())
	return err
}
