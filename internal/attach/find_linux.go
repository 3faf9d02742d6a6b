//go:build !filesonly

package attach

import (
	"fmt"
	"path"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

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
		return 0, target.Errorf(target.ErrNotFound, "%q is not a pid, a file, or the main class or jar of a running JVM: %w", name, remedy.ListJVMs)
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
