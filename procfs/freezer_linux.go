//go:build !filesonly

package procfs

import (
	"io/fs"
	"path"
	"strings"
)

// freezers has, for each version, the file that says whether a group is frozen, by its own setting or by that of one above.
var freezers = []struct {
	hierarchy
	file, word string
}{
	{unified, "cgroup.events", "frozen 1"},
	{hierarchy{"freezer", "sys/fs/cgroup/freezer"}, "freezer.state", "FROZEN"},
}

// Frozen reports whether a process is in a frozen cgroup. Like ReadAccount, it believes only a group that lists the process.
func Frozen(pid PID) bool { return frozen(filesAround(pid), pid) }

func frozen(root fs.FS, pid PID) bool {
	process := path.Join("proc", pid.String())
	groups, _ := fs.ReadFile(root, path.Join(process, "cgroup"))
	for _, view := range []string{"", path.Join(process, "root")} {
		for _, freezer := range freezers {
			group, found := freezer.groupIn(string(groups))
			if !found {
				continue
			}
			freezer.root = path.Join(view, freezer.root)
			for dir := range freezer.upFrom(group) {
				state, _ := fs.ReadFile(root, path.Join(dir, freezer.file))
				if strings.Contains(string(state), freezer.word) && lists(root, path.Join(dir, "cgroup.procs"), pid) {
					return true
				}
			}
		}
	}
	return false
}
