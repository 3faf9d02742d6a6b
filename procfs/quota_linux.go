//go:build !filesonly

package procfs

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
)

// CPUQuota returns how many cores' time this process may take: the least that its cgroup or any above it allows.
// It is infinite where there is no quota.
func CPUQuota() float64 { return cpuQuota(os.DirFS("/")) }

// cpuControllers has, for each version, the files that hold a quota and then its period.
var cpuControllers = []struct {
	hierarchy
	files []string
}{
	{unified, []string{"cpu.max"}},
	{hierarchy{"cpu", "sys/fs/cgroup/cpu"}, []string{"cpu.cfs_quota_us", "cpu.cfs_period_us"}},
}

func cpuQuota(root fs.FS) float64 {
	cores := math.Inf(1)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for _, controller := range cpuControllers {
		group, found := controller.groupIn(string(groups))
		if !found {
			continue
		}
		for dir := range controller.upFrom(group) {
			var text []byte
			for _, file := range controller.files {
				part, _ := fs.ReadFile(root, path.Join(dir, file))
				text = append(text, part...)
			}
			// No quota reads as "max" in version 2, and as -1 in version 1.
			var quota, period int64
			if _, err := fmt.Sscan(string(text), &quota, &period); err == nil && quota > 0 && period > 0 {
				cores = min(cores, float64(quota)/float64(period))
			}
		}
	}
	return cores
}
