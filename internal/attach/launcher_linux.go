//go:build !filesonly

package attach

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// launcherOptionsWithValue take the next argument as their value.
var launcherOptionsWithValue = []string{
	"-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path", "--source",
	"--add-modules", "--limit-modules", "--add-exports", "--add-opens", "--add-reads", "--patch-module", "--enable-native-access",
}

// Program returns the main class, module, jar or source file in a java command line, or "", and its arguments.
func Program(args []string) (program string, rest []string) {
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case slices.Contains(launcherOptionsWithValue, arg):
			i++
		case strings.HasPrefix(arg, "--module="):
			return strings.TrimPrefix(arg, "--module="), args[i+1:]
		case !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "@"):
			return arg, args[i+1:]
		}
	}
	return "", nil
}

// Host returns the name of the program that embeds a JVM, or "" if that is the JDK's launcher.
// The arguments of any other program are its own, and name no main class.
func Host(pid procfs.PID, executable string) string {
	if path.Base(executable) == "java" {
		return ""
	}
	for m, err := range procfs.EachMapping(procfs.LiveThread(pid)) {
		if err != nil || path.Base(m.Path) == "libjli.so" {
			return ""
		}
	}
	return path.Base(executable)
}

// IsJVM tells a JVM from a wrapper such as sudo, which has the same arguments. Where the
// mappings are closed to us the name must do, so that the user learns that access is refused.
func IsJVM(pid procfs.PID, executable string) bool {
	for m, err := range procfs.EachMapping(procfs.LiveThread(pid)) {
		if err != nil {
			return errors.Is(err, target.ErrAccess) && path.Base(executable) == "java"
		}
		if vmstructs.IsLibJVM(m) {
			return true
		}
	}
	return false
}
