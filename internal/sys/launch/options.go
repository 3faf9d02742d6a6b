package launch

import (
	"os"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/procfs"
)

// Options returns the words that a JVM which has not started yet will take its options from, in the order in which they
// apply. Those in @files are not among them. What cannot be read is left out, and opening the process then says why.
func Options(pid procfs.PID) []string {
	environment, _ := os.ReadFile(pid.Path("environ"))
	variable := func(name string) []string {
		_, value, _ := strings.Cut("\x00"+string(environment), "\x00"+name+"=")
		value, _, _ = strings.Cut(value, "\x00")
		return strings.Fields(value)
	}
	command, _ := procfs.CommandLine(pid)
	return slices.Concat(variable("JAVA_TOOL_OPTIONS"), variable("JDK_JAVA_OPTIONS"), command, variable("_JAVA_OPTIONS"))
}
