// Package progress shows how far long work has come, on one line of a terminal.
package progress

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/target"
)

const (
	// interval is also how long work must take to be shown at all.
	interval = 200 * time.Millisecond
	// ClearLine starts all that a meter writes.
	ClearLine = "\r\x1b[K"
)

// Meter draws only inside Add, and has no timer. A write to a terminal can block, so Add must not
// be called while the JVM is stopped. It is safe for concurrent use, and a nil Meter does nothing.
type Meter struct {
	mu          sync.Mutex
	out         io.Writer
	label       string
	format      func(int64) string
	done, total int64
	due         time.Time
	visible     bool
}

// Bytes returns a meter of bytes, or nil if out is no terminal. A total of 0 means unknown.
func Bytes(out io.Writer, label string, total target.Size) *Meter {
	return start(out, label, int64(total), func(n int64) string { return render.Bytes(target.Size(n)) })
}

// Steps is like Bytes, for anything that is counted.
func Steps(out io.Writer, label string, total int64) *Meter {
	return start(out, label, total, render.Thousands[int64])
}

func start(out io.Writer, label string, total int64, format func(int64) string) *Meter {
	// The classic console of Windows would print the escape that clears a line.
	if !IsTerminal(out) && !isRelay(out) || os.Getenv("TERM") == "dumb" || runtime.GOOS == "windows" {
		return nil
	}
	return &Meter{out: out, label: label, total: total, format: format}
}

// IsTerminal reports whether out is a terminal.
func IsTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Add counts work that has been done.
func (m *Meter) Add(n int64) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += n
	now := time.Now()
	if m.due.IsZero() {
		m.due = now.Add(interval)
	}
	if now.Before(m.due) {
		return
	}
	line := m.label + ": " + m.format(m.done)
	if m.done <= m.total {
		line += " of about " + m.format(m.total)
	}
	_, _ = fmt.Fprint(m.out, ClearLine, line)
	m.due, m.visible = now.Add(interval), true
}

// Clear takes the line off the terminal.
func (m *Meter) Clear() {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.visible {
		_, _ = fmt.Fprint(m.out, ClearLine)
	}
	m.visible = false
}
