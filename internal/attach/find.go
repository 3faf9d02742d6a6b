package attach

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/invoker"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Open opens the JVM that a name stands for, without stopping it. The name is a pid (all digits),
// a core or snapshot file, or a main class or jar that fits exactly one running JVM. The class may lack its package, and
// the jar its directory or extension.
func Open(name string, options Options) (*Session, error) {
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
		return OpenFile(name, options)
	}
	pid, err := findJVM(name)
	if info != nil && !info.Mode().IsRegular() && (errors.Is(err, target.ErrNotFound) || errors.Is(err, target.ErrAccess)) {
		// This says what the name is instead.
		return OpenFile(name, options)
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

func findJVM(name string) (procfs.PID, error) {
	pids, err := procfs.Processes()
	if err != nil {
		return 0, err
	}
	var found procfs.PID
	var fits []string
	for _, pid := range pids {
		// A process that is gone or hidden has no arguments.
		args, _ := procfs.CommandLine(pid)
		program, _ := Program(args)
		if len(args) > 0 && path.Base(args[0]) == name && Host(pid, args[0]) != "" {
			program = name
		}
		if programFits(program, name) && IsJVM(pid, args[0]) {
			found, fits = pid, append(fits, fmt.Sprintf("%d (%s)", pid, program))
		}
	}
	switch len(fits) {
	case 0:
		if procfs.HidesProcesses() {
			return 0, target.Errorf(target.ErrAccess, "%q is not a pid, a file, or the main class or jar of a JVM in sight, "+
				"and /proc hides other users' processes (hidepid): %w", name, remedy.BeRoot)
		}
		return 0, target.Errorf(target.ErrNotFound, "%q is not a pid, a file, or the main class or jar of a running JVM", name)
	case 1:
		return found, nil
	}
	return 0, target.Errorf(heap.ErrAmbiguous, "%q fits %d JVMs: %s: give the pid", name, len(fits), strings.Join(fits, ", "))
}

func programFits(program, name string) bool {
	if isProgramFile(program) {
		// The JVM's working directory is not ours, so a relative path says no more than its last part.
		if !path.IsAbs(program) || !path.IsAbs(name) {
			program, name = path.Base(program), path.Base(name)
		}
		return program == name || strings.TrimSuffix(program, path.Ext(program)) == name
	}
	// The launcher takes a/b/Main for a.b.Main, and a module comes as module/a.b.Main.
	dotted := func(s string) string { return "." + strings.ReplaceAll(s, "/", ".") }
	return program != "" && strings.HasSuffix(dotted(program), dotted(name))
}

// NamedError is the failure to open a JVM that was found by its main class or jar. It reads as its cause.
type NamedError struct {
	Name  string
	PID   procfs.PID
	Cause error
}

func (e *NamedError) Error() string { return e.Cause.Error() }

func (e *NamedError) Unwrap() error { return e.Cause }
