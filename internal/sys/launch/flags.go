package launch

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/sys/invoker"
)

// WithFlags returns the command with those of the flags, each "+Name" or "-Name", that its java accepts, and a
// sentence for each of the others. The java may follow a prefix such as env or taskset.
func WithFlags(command, flags []string) (changed, leftOut []string) {
	at := slices.IndexFunc(command, func(word string) bool { return filepath.Base(word) == "java" })
	changed = slices.Clone(command)
	for _, flag := range flags {
		switch option := "-XX:" + flag; {
		case slices.Contains(command, option):
		case at < 0:
			leftOut = append(leftOut, fmt.Sprintf("%s was not added, since no word of the command is java: %s must pass it on its own", option, command[0]))
		case !accepts(command[at], option):
			leftOut = append(leftOut, fmt.Sprintf("%s was not added, since %s does not start with it", option, command[at]))
		default:
			changed = slices.Insert(changed, at+1, option)
		}
	}
	return changed, leftOut
}

// accepts asks the build itself. -Xinternalversion exits while the options are parsed, before there is a heap.
func accepts(java, option string) bool {
	cmd, err := invoker.Command(java, option, "-Xinternalversion")
	if err != nil {
		return false
	}
	// A flag that is on its way out is taken with a warning. The options in these variables would be echoed too.
	cmd.Env = append(cmd.Env, "JAVA_TOOL_OPTIONS=", "JDK_JAVA_OPTIONS=")
	output, err := cmd.CombinedOutput()
	return err == nil && !strings.Contains(string(output), strings.TrimLeft(strings.TrimPrefix(option, "-XX:"), "+-"))
}
