//go:build !filesonly

package procfs

import (
	"iter"
	"path"
	"slices"
	"strings"
)

// hierarchy is where one controller's groups are mounted. That of version 2 has no controller's name.
type hierarchy struct{ controller, root string }

var unified = hierarchy{"", "sys/fs/cgroup"}

// groupIn finds this controller's group in the text of /proc/PID/cgroup.
func (h hierarchy) groupIn(groups string) (group string, found bool) {
	for line := range strings.Lines(groups) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) == 3 && slices.Contains(strings.Split(fields[1], ","), h.controller) {
			return fields[2], true
		}
	}
	return "", false
}

// upFrom yields the directories from a group's to the root. In a container that has no cgroup namespace
// those on the way do not exist, and the root is the container's own group.
func (h hierarchy) upFrom(group string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := path.Clean("/" + group); yield(path.Join(h.root, at)) && at != "/"; {
			at = path.Dir(at)
		}
	}
}
