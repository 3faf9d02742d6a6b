//go:build !filesonly

package procfs

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestCPUQuota(t *testing.T) {
	const v2, v1, groups = "sys/fs/cgroup/", "sys/fs/cgroup/cpu/", "proc/self/cgroup"
	const quota, period = "cpu.cfs_quota_us", "cpu.cfs_period_us"
	type files = map[string]string
	none := math.Inf(1)
	for name, c := range map[string]struct {
		files files
		want  float64
	}{
		"no cgroups":            {nil, none},
		"v2, no quota":          {files{groups: "0::/a\n", v2 + "a/cpu.max": "max 100000\n"}, none},
		"v2, half a core":       {files{groups: "0::/\n", v2 + "cpu.max": "50000 100000\n"}, 0.5},
		"v2, a tighter parent":  {files{groups: "0::/pod/a:b\n", v2 + "pod/a:b/cpu.max": "400000 100000\n", v2 + "pod/cpu.max": "15000 10000\n"}, 1.5},
		"v2, a looser parent":   {files{groups: "0::/pod/a\n", v2 + "pod/a/cpu.max": "100000 100000\n", v2 + "pod/cpu.max": "800000 100000\n"}, 1},
		"v2, only an ancestor":  {files{groups: "0::/a/b/c\n", v2 + "a/b/cpu.max": "max 100000\n", v2 + "a/cpu.max": "300000 100000\n"}, 3},
		"v2, a sibling's quota": {files{groups: "0::/a\n", v2 + "b/cpu.max": "50000 100000\n"}, none},
		"v2, no period":         {files{groups: "0::/\n", v2 + "cpu.max": "50000 0\n"}, none},
		"v1, no quota":          {files{groups: "3:cpu,cpuacct:/\n", v1 + quota: "-1\n", v1 + period: "100000\n"}, none},
		"v1, a parent's quota": {files{groups: "4:cpuset:/b\n3:cpu,cpuacct:/pod/a\n0::/\n", v1 + "b/" + quota: "1000\n", v1 + "b/" + period: "100000\n",
			v1 + "pod/a/" + quota: "-1\n", v1 + "pod/a/" + period: "100000\n", v1 + "pod/" + quota: "25000\n", v1 + "pod/" + period: "100000\n"}, 0.25},
		"v1, a container that sees the host's path": {files{groups: "3:cpu:/docker/abc\n", v1 + quota: "200000\n", v1 + period: "100000\n"}, 2},
		"v1, a period alone":                        {files{groups: "3:cpu:/\n", v1 + period: "100000\n"}, none},
	} {
		if got := cpuQuota(filesystemOf(c.files)); got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func filesystemOf(files map[string]string) fstest.MapFS {
	root := fstest.MapFS{}
	for file, text := range files {
		root[file] = &fstest.MapFile{Data: []byte(text)}
	}
	return root
}

func TestThrottling(t *testing.T) {
	const v2, v1, own, groups = "sys/fs/cgroup/", "sys/fs/cgroup/cpu/", "proc/7/root/sys/fs/cgroup/", "proc/7/cgroup"
	const stat = "usage_usec 5\nnr_periods 40\nnr_throttled 30\n"
	type files = map[string]string
	half := Throttling{0.5, 40, 30}
	for name, c := range map[string]struct {
		files files
		want  Throttling
	}{
		"no quota": {files{groups: "0::/a\n", v2 + "a/cgroup.procs": "7\n", v2 + "a/cpu.max": "max 100000\n", v2 + "a/cpu.stat": stat}, Throttling{}},
		"a tighter parent": {files{groups: "0::/pod/a\n", v2 + "pod/a/cgroup.procs": "7\n", v2 + "pod/a/cpu.max": "400000 100000\n",
			v2 + "pod/cpu.max": "50000 100000\n", v2 + "pod/cpu.stat": stat}, half},
		"version 1": {files{groups: "3:cpu:/\n", v1 + "cgroup.procs": "7\n", v1 + "cpu.cfs_quota_us": "50000\n", v1 + "cpu.cfs_period_us": "100000\n", v1 + "cpu.stat": stat}, half},
		"from a sidecar with a quota of its own": {files{groups: "0::/../app\n", v2 + "cgroup.procs": "9\n", v2 + "cpu.max": "10000 100000\n",
			own + "cgroup.procs": "7\n", own + "cpu.max": "50000 100000\n", own + "cpu.stat": stat}, half},
	} {
		if got := throttling(filesystemOf(c.files), 7); got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}
