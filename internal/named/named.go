// Package named carries the pid that a JVM's name stood for along with the failure to open it.
package named

import "github.com/jsa-tools/jsa/internal/procfs"

// Error is the failure to open a JVM that was found by its main class or jar. It reads as its cause.
type Error struct {
	Name  string
	PID   procfs.PID
	Cause error
}

func (e *Error) Error() string { return e.Cause.Error() }

func (e *Error) Unwrap() error { return e.Cause }
