//go:build !filesonly

package procfs

import "testing"

func TestFrozen(t *testing.T) {
	const v2, v1, own, groups = "sys/fs/cgroup/", "sys/fs/cgroup/freezer/", "proc/7/root/sys/fs/cgroup/", "proc/7/cgroup"
	const running, paused = "populated 1\nfrozen 0\n", "populated 1\nfrozen 1\n"
	type files = map[string]string
	for name, c := range map[string]struct {
		files files
		want  bool
	}{
		"no cgroups":         {nil, false},
		"v2, running":        {files{groups: "0::/a\n", v2 + "a/cgroup.procs": "7\n", v2 + "a/cgroup.events": running}, false},
		"v2, frozen":         {files{groups: "0::/a\n", v2 + "a/cgroup.procs": "7\n", v2 + "a/cgroup.events": paused}, true},
		"v2, another's":      {files{groups: "0::/a\n", v2 + "a/cgroup.procs": "77\n", v2 + "a/cgroup.events": paused}, false},
		"v2, from a sidecar": {files{groups: "0::/../app\n", v2 + "cgroup.events": running, own + "cgroup.procs": "7\n", own + "cgroup.events": paused}, true},
		"v1, running":        {files{groups: "5:freezer:/a\n0::/\n", v1 + "a/cgroup.procs": "7\n", v1 + "a/freezer.state": "THAWED\n"}, false},
		"v1, frozen":         {files{groups: "5:freezer:/a\n0::/\n", v1 + "a/cgroup.procs": "7\n", v1 + "a/freezer.state": "FROZEN\n"}, true},
	} {
		if got := frozen(filesystemOf(c.files), 7); got != c.want {
			t.Errorf("%s: %t", name, got)
		}
	}
}
