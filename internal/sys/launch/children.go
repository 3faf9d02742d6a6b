package launch

import (
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/procfs"
)

func hasLibJVM(pid procfs.PID) bool {
	for m, err := range procfs.EachMapping(pid) {
		if err == nil && m.Executable && path.Base(m.Path) == "libjvm.so" {
			return true
		}
	}
	return false
}

// jvmBelow returns a descendant of a process that is a JVM, or 0. A process that ends meanwhile has none.
func jvmBelow(pid procfs.PID, depth int) procfs.PID {
	const maxDepth = 8
	threads, _ := procfs.Threads(pid)
	for _, thread := range threads {
		children, _ := os.ReadFile(pid.Path(fmt.Sprintf("task/%d/children", thread)))
		for word := range strings.FieldsSeq(string(children)) {
			child, err := strconv.Atoi(word)
			if err != nil || depth == maxDepth {
				return 0
			}
			if hasLibJVM(procfs.PID(child)) {
				return procfs.PID(child)
			}
			if found := jvmBelow(procfs.PID(child), depth+1); found != 0 {
				return found
			}
		}
	}
	return 0
}
