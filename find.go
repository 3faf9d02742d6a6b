package jsa

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/internal/invoker"
	"github.com/jsa-tools/jsa/internal/named"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// ErrAmbiguous means that a name fits several things. The message lists them.
var ErrAmbiguous = errors.New("ambiguous name")

// Open opens the JVM that a name stands for, without stopping it. The name is a pid (all digits),
// a core or snapshot file, or a main class or jar that fits exactly one running JVM. The class may lack its package, and
// the jar its directory or extension.
func Open(name string, options Options) (*JVM, error) {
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
	if info != nil && !info.Mode().IsRegular() && errors.Is(err, target.ErrNotFound) {
		// This says what the name is instead.
		return OpenFile(name, options)
	}
	if err != nil {
		return nil, err
	}
	jvm, err := OpenPID(pid, options)
	if err != nil {
		return nil, &named.Error{Name: name, PID: pid, Cause: err}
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
		if program := javaProgram(args); programFits(program, name) && isJVM(pid, args[0]) {
			found, fits = pid, append(fits, fmt.Sprintf("%d (%s)", pid, program))
		}
	}
	switch len(fits) {
	case 0:
		return 0, target.Errorf(target.ErrNotFound, "%q is not a pid, a file, or the main class or jar of a running JVM", name)
	case 1:
		return found, nil
	}
	return 0, target.Errorf(ErrAmbiguous, "%q fits %d JVMs: %s: give the pid", name, len(fits), strings.Join(fits, ", "))
}

// launcherOptionsWithValue take the next argument as their value.
var launcherOptionsWithValue = []string{
	"-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path", "--source",
	"--add-modules", "--limit-modules", "--add-exports", "--add-opens", "--add-reads", "--patch-module", "--enable-native-access",
}

// javaProgram returns the main class, module, jar or source file in a java command line, or "".
func javaProgram(args []string) string {
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case slices.Contains(launcherOptionsWithValue, arg):
			i++
		case strings.HasPrefix(arg, "--module="):
			return strings.TrimPrefix(arg, "--module=")
		case !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "@"):
			return arg
		}
	}
	return ""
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

// isJVM tells a JVM from a wrapper such as sudo, which has the same arguments. Where the
// mappings are closed to us the name must do, so that the user learns that access is refused.
func isJVM(pid procfs.PID, executable string) bool {
	for m, err := range procfs.EachMapping(pid) {
		if err != nil {
			return errors.Is(err, target.ErrAccess) && path.Base(executable) == "java"
		}
		if vmstructs.IsLibJVM(m) {
			return true
		}
	}
	return false
}
