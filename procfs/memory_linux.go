//go:build !filesonly

package procfs

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// FreeMemory returns how much more memory this process can take without setting off an OOM
// killer: the least of what the machine has available and what each of its cgroups has left.
func FreeMemory() (target.Size, error) {
	if inPod() {
		return freeMemory(os.DirFS("/"), visibleNeighbours())
	}
	return freeMemory(os.DirFS("/"), nil)
}

func freeMemory(root fs.FS, pod []neighbour) (target.Size, error) {
	available, found := statistic(root, "proc/meminfo", "MemAvailable:")
	if !found {
		return 0, fmt.Errorf("/proc/meminfo does not say how much memory is available")
	}
	free := available << 10
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for _, version := range cgroupVersions {
		group, found := version.groupIn(string(groups))
		if !found {
			continue
		}
		room := version.room(root, group)
		if room >= noCgroupLimit {
			room = version.podRoom(root, group, pod)
		}
		free = min(free, room)
	}
	return free, nil
}

// noCgroupLimit is less than the number that version 1 shows for no limit, and more than any machine has.
const noCgroupLimit target.Size = 1 << 60

// cgroupVersion names the files of one version's memory controller.
type cgroupVersion struct {
	hierarchy
	limits []string
	usage  string
	// These are the keys in memory.stat for the page cache.
	inactive, active, mapped string
	// These are its keys for what cannot be dropped.
	anonymous, shared string
	// members lists the threads.
	members string
}

var cgroupVersions = []cgroupVersion{
	// Past memory.high nothing is killed, but the whole group is throttled, the JVM too.
	{unified, []string{"memory.max", "memory.high"}, "memory.current", "inactive_file", "active_file", "file_mapped", "anon", "shmem", "cgroup.threads"},
	{
		hierarchy{"memory", "sys/fs/cgroup/memory"}, []string{"memory.limit_in_bytes"}, "memory.usage_in_bytes",
		"total_inactive_file", "total_active_file", "total_mapped_file", "total_rss", "total_shmem", "tasks",
	},
}

func (v cgroupVersion) room(root fs.FS, group string) target.Size {
	room := ^target.Size(0)
	for dir := range v.upFrom(group) {
		used := v.used(root, dir)
		for _, file := range v.limits {
			if limit, limited := statistic(root, path.Join(dir, file), ""); limited {
				room = min(room, limit-min(limit, used))
			}
		}
	}
	return room
}

func (v cgroupVersion) used(root fs.FS, dir string) target.Size {
	used, _ := statistic(root, path.Join(dir, v.usage), "")
	return used - min(used, v.reclaimable(root, dir))
}

// reclaimable is the page cache that the kernel drops before it kills. A server that reads files
// fills its group to the limit with it. Active pages that are mapped, such as the JVM's code, are in use.
func (v cgroupVersion) reclaimable(root fs.FS, dir string) target.Size {
	text, _ := fs.ReadFile(root, path.Join(dir, "memory.stat"))
	stat := func(key string) target.Size {
		n, _ := numberAfter(string(text), key+" ")
		return n
	}
	active := stat(v.active)
	return stat(v.inactive) + active - min(active, stat(v.mapped))
}

// statistic returns the number after a key at the start of a line.
func statistic(root fs.FS, file, key string) (n target.Size, found bool) {
	text, _ := fs.ReadFile(root, file)
	return numberAfter(string(text), key)
}

func numberAfter(text, key string) (n target.Size, found bool) {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, key); ok {
			number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			value, err := strconv.ParseUint(number, 10, 64)
			return target.Size(value), err == nil
		}
	}
	return 0, false
}
