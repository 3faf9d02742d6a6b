//go:build !filesonly

package procfs

import (
	"fmt"
	"io/fs"
	"iter"
	"math"
	"os"
	"path"
	"slices"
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
	for group := range cpuGroups(root, "proc/self", "") {
		if group.cores > 0 {
			cores = min(cores, group.cores)
		}
	}
	return cores
}

// cpuGroup has no cores if it has no quota.
type cpuGroup struct {
	dir   string
	cores float64
}

// cpuGroups yields a process's group and those above it, in the tree of cgroups under view.
func cpuGroups(root fs.FS, process, view string) iter.Seq[cpuGroup] {
	return func(yield func(cpuGroup) bool) {
		groups, _ := fs.ReadFile(root, path.Join(process, "cgroup"))
		for _, controller := range cpuControllers {
			group, found := controller.groupIn(string(groups))
			if !found {
				continue
			}
			controller.root = path.Join(view, controller.root)
			for dir := range controller.upFrom(group) {
				var text []byte
				for _, file := range controller.files {
					part, _ := fs.ReadFile(root, path.Join(dir, file))
					text = append(text, part...)
				}
				// No quota reads as "max" in version 2, and as -1 in version 1.
				var quota, period int64
				g := cpuGroup{dir: dir}
				if _, err := fmt.Sscan(string(text), &quota, &period); err == nil && quota > 0 && period > 0 {
					g.cores = float64(quota) / float64(period)
				}
				if !yield(g) {
					return
				}
			}
		}
	}
}

// Throttling is the tightest CPU quota on a process. It is zero if none is in sight.
type Throttling struct {
	Cores float64
	// Periods counts those of the scheduler in which the group ran, and Throttled those in which it used up its quota.
	Periods, Throttled uint64
}

// ReadThrottling looks where ReadAccount does, and like it believes only a group that lists the process.
func ReadThrottling(pid PID) Throttling {
	pid = LiveThread(pid)
	return throttling(filesAround(pid), pid)
}

func throttling(root fs.FS, pid PID) (t Throttling) {
	process := path.Join("proc", pid.String())
	for _, view := range []string{"", path.Join(process, "root")} {
		groups := slices.Collect(cpuGroups(root, process, view))
		listsIt := func(g cpuGroup) bool { return lists(root, path.Join(g.dir, "cgroup.procs"), pid) }
		for i, g := range groups {
			if g.cores == 0 || t.Cores != 0 && t.Cores <= g.cores || !slices.ContainsFunc(groups[:i+1], listsIt) {
				continue
			}
			text, _ := fs.ReadFile(root, path.Join(g.dir, "cpu.stat"))
			periods, _ := numberAfter(string(text), "nr_periods ")
			throttled, _ := numberAfter(string(text), "nr_throttled ")
			t = Throttling{g.cores, uint64(periods), uint64(throttled)}
		}
		if t.Cores != 0 {
			break
		}
	}
	return t
}
