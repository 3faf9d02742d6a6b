package attach

import (
	"context"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/internal/sys/invoker"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Open opens the JVM that a name stands for, without stopping it. The name is a pid (all digits),
// a core or snapshot file, or a main class or jar that fits exactly one running JVM. The class may lack its package, and
// the jar its directory or extension.
func Open(ctx context.Context, name string, options Options) (*Session, error) {
	name = strings.TrimSpace(name)
	if name == "" {
		return nil, target.Errorf(target.ErrNotFound, "the target is empty: give a pid, a core file, a main class or a jar name")
	}
	if strings.Trim(name, "0123456789") == "" {
		pid, err := strconv.ParseInt(name, 10, 32)
		if err != nil {
			return nil, target.Errorf(target.ErrNotFound, "no process has pid %s", name)
		}
		return OpenPID(procfs.PID(pid), options)
	}
	info, _ := invoker.Stat(name)
	if info != nil && info.Mode().IsRegular() && !isProgramFile(name) {
		return OpenFile(ctx, name, options)
	}
	pid, err := findJVM(name)
	if info != nil && !info.Mode().IsRegular() && (errors.Is(err, target.ErrNotFound) || errors.Is(err, target.ErrAccess)) {
		// This says what the name is instead.
		return OpenFile(ctx, name, options)
	}
	if err != nil {
		return nil, err
	}
	jvm, err := OpenPID(pid, options)
	if err != nil {
		return nil, &NamedError{Name: name, PID: pid, Cause: err}
	}
	return jvm, nil
}

// isProgramFile reports whether a file is one that the java launcher runs.
func isProgramFile(name string) bool {
	return slices.Contains([]string{".jar", ".war", ".java"}, path.Ext(name))
}

// NamedError is the failure to open a JVM that was found by its main class or jar. It reads as its cause.
type NamedError struct {
	Name  string
	PID   procfs.PID
	Cause error
}

func (e *NamedError) Error() string { return e.Cause.Error() }

func (e *NamedError) Unwrap() error { return e.Cause }
