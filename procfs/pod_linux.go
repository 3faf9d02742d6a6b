//go:build !filesonly

package procfs

import (
	"io/fs"
	"os"
	"path"

	"github.com/jsa-tools/jsa/target"
)

// inPod relies on a variable that the kubelet gives every container.
func inPod() bool { return os.Getenv("KUBERNETES_SERVICE_HOST") != "" }

// A neighbour is a process that this one can see, with the means to read its files.
type neighbour struct {
	groups string // the text of /proc/PID/cgroup
	root   fs.FS
}

// podRoom is the room of a container that has no limit, as one of `kubectl debug` cannot. It counts
// against the pod's limit, which it cannot see. That is at least the sum of the other containers'
// limits, so what those have left is safe to take.
func (v cgroupVersion) podRoom(root fs.FS, own string, neighbours []neighbour) target.Size {
	// In a cgroup namespace the own group is / and another of the pod is /../NAME.
	parent := func(group string) string { return path.Clean("./" + group + "/..") }
	left := map[string]target.Size{}
	for _, n := range neighbours {
		group, found := v.groupIn(n.groups)
		if _, known := left[group]; !found || known || parent(group) != parent(own) {
			continue
		}
		if room := v.room(n.root, "/"); room < noCgroupLimit {
			left[group] = room
		}
	}
	if len(left) == 0 {
		return noCgroupLimit
	}
	var sum target.Size
	for _, room := range left {
		sum += room
	}
	// A privileged container may see the whole tree, where the root's figures are the machine's.
	dir := path.Join(v.root, own)
	if _, err := fs.Stat(root, dir); err != nil {
		dir = v.root
	}
	return sum - min(sum, v.used(root, dir))
}

func visibleNeighbours() (all []neighbour) {
	pids, _ := Processes()
	for _, pid := range pids {
		if groups, err := os.ReadFile(pid.Path("cgroup")); err == nil {
			all = append(all, neighbour{string(groups), rootOf(pid)})
		}
	}
	return all
}
