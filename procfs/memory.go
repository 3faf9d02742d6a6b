package procfs

import (
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// FreeMemory returns how much more memory this process can take without setting off an OOM
// killer: the least of what the machine has available and what each of its cgroups has left.
func FreeMemory() (target.Size, error) {
	available, found := statistic("/proc/meminfo", "MemAvailable:")
	if !found {
		return 0, fmt.Errorf("/proc/meminfo does not say how much memory is available")
	}
	free := available << 10
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		for _, version := range cgroupVersions {
			if len(fields) == 3 && fields[1] == version.controller {
				free = min(free, version.room(fields[2]))
			}
		}
	}
	return free, nil
}

// cgroupVersion names the files of one version's memory controller.
type cgroupVersion struct {
	controller, root string
	limits           []string
	usage            string
	// reclaimable is the key in memory.stat for page cache that the kernel drops first.
	reclaimable string
}

var cgroupVersions = []cgroupVersion{
	// Past memory.high nothing is killed, but the whole group is throttled, the JVM too.
	{"", "/sys/fs/cgroup", []string{"memory.max", "memory.high"}, "memory.current", "inactive_file"},
	{"memory", "/sys/fs/cgroup/memory", []string{"memory.limit_in_bytes"}, "memory.usage_in_bytes", "total_inactive_file"},
}

// room goes up from a group to the root. In a container that has no cgroup namespace the
// directories on the way do not exist, and the root is the container's own group.
func (v cgroupVersion) room(group string) target.Size {
	room := ^target.Size(0)
	for group = path.Clean("/" + group); ; group = path.Dir(group) {
		dir := path.Join(v.root, group)
		used, _ := statistic(path.Join(dir, v.usage), "")
		cache, _ := statistic(path.Join(dir, "memory.stat"), v.reclaimable+" ")
		used -= min(used, cache)
		for _, file := range v.limits {
			if limit, limited := statistic(path.Join(dir, file), ""); limited {
				room = min(room, limit-min(limit, used))
			}
		}
		if group == "/" {
			return room
		}
	}
}

// statistic returns the number after a key at the start of a line.
func statistic(file, key string) (n target.Size, found bool) {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(line, key); ok {
			number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			value, err := strconv.ParseUint(number, 10, 64)
			return target.Size(value), err == nil
		}
	}
	return 0, false
}
