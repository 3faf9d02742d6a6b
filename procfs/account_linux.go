//go:build !filesonly

package procfs

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// ReadAccount reads a few small files, and takes no lock of the process.
func ReadAccount(pid PID) (Account, error) {
	account, err := ReadOwnAccount(pid)
	if err == nil {
		pid = LiveThread(pid)
		account.Group = memoryGroup(filesAround(pid), pid)
	}
	return account, err
}

// ReadOwnAccount leaves out the group, to find which the kernel lists all its threads.
func ReadOwnAccount(pid PID) (Account, error) {
	pid = LiveThread(pid)
	status, err := os.ReadFile(pid.Path("status"))
	if err != nil {
		return Account{}, classify(pid, err)
	}
	kilobytes := func(key string) target.Size {
		n, _ := numberAfter(string(status), key)
		return n << 10
	}
	return Account{RSS: kilobytes("VmRSS:"), Swapped: kilobytes("VmSwap:"), HugeTLB: kilobytes("HugetlbPages:")}, nil
}

// memoryGroup looks in this process's tree of cgroups, and then in the other's own: from a sidecar, only that has its group.
func memoryGroup(root fs.FS, pid PID) MemoryGroup {
	dir := path.Join("proc", pid.String())
	groups, _ := fs.ReadFile(root, path.Join(dir, "cgroup"))
	for _, view := range []string{"", path.Join(dir, "root")} {
		for _, v := range cgroupVersions {
			group, found := v.groupIn(string(groups))
			if !found {
				continue
			}
			v.root = path.Join(view, v.root)
			if tightest := v.tightest(root, group, pid); tightest.Limit != 0 {
				return tightest
			}
		}
	}
	return MemoryGroup{}
}

// tightest believes only a group that lists the process, since a path may be of another cgroup namespace than the mount.
func (v cgroupVersion) tightest(root fs.FS, group string, pid PID) (g MemoryGroup) {
	member := false
	for dir := range v.upFrom(group) {
		if member = member || lists(root, path.Join(dir, v.members), pid); !member {
			continue
		}
		text, _ := fs.ReadFile(root, path.Join(dir, "memory.stat"))
		stat := func(key string) target.Size {
			n, _ := numberAfter(string(text), key+" ")
			return n
		}
		limit, limited := statistic(root, path.Join(dir, v.limits[0]), "")
		if limited && limit < noCgroupLimit && (g.Limit == 0 || limit <= g.Limit) {
			g = MemoryGroup{Limit: limit, Anonymous: stat(v.anonymous), Cache: stat(v.inactive) + stat(v.active), Shared: stat(v.shared)}
			g.Used, _ = statistic(root, path.Join(dir, v.usage), "")
		}
		// Version 1 also tells of ancestors that are out of sight.
		if above := stat("hierarchical_memory_limit"); above != 0 && above < noCgroupLimit && (g.Limit == 0 || above < g.Limit) {
			g = MemoryGroup{Limit: above}
		}
	}
	return g
}

func lists(root fs.FS, file string, pid PID) bool {
	members, _ := fs.ReadFile(root, file)
	return slices.Contains(strings.Fields(string(members)), pid.String())
}

// BlurredResidency reads smaps, which tells how much of each mapping is resident, but not where.
func BlurredResidency(pid PID) (blurred []Blur, _ error) {
	text, err := os.ReadFile(LiveThread(pid).Path("smaps"))
	var last target.Range
	for line := range strings.Lines(string(text)) {
		if kilobytes, found := numberAfter(line, "Rss:"); found {
			if kilobytes > 0 && (blurred == nil || blurred[len(blurred)-1].End <= last.Start) {
				blurred = append(blurred, Blur{last, kilobytes << 10})
			}
		} else if m, ok := parseMapping(line); ok {
			last = m.Range
		}
	}
	return blurred, classify(pid, err)
}
