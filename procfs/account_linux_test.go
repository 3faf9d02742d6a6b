//go:build !filesonly

package procfs

import (
	"testing"
	"testing/fstest"
)

func TestMemoryGroup(t *testing.T) {
	const v2, v1, groups, inside = "sys/fs/cgroup/", "sys/fs/cgroup/memory/", "proc/7/cgroup", "proc/7/root/"
	type files = map[string]string
	for name, c := range map[string]struct {
		files files
		want  MemoryGroup
	}{
		"no cgroups":   {},
		"v2, no limit": {files{groups: "0::/a\n", v2 + "a/cgroup.threads": "7\n", v2 + "a/memory.max": "max\n"}, MemoryGroup{}},
		"v2, a tighter parent": {files{groups: "0::/pod/a\n", v2 + "pod/a/cgroup.threads": "3\n7\n", v2 + "pod/a/memory.max": "900\n",
			v2 + "pod/memory.max": "500\n", v2 + "pod/memory.current": "400\n",
			v2 + "pod/memory.stat": "anon 200\nanon_thp 1\nshmem 50\ninactive_file 30\nactive_file 70\n"}, MemoryGroup{500, 400, 200, 100, 50}},
		"v2, in the container": {files{groups: "0::/\n", v2 + "cgroup.threads": "7\n", v2 + "memory.max": "500\n"}, MemoryGroup{Limit: 500}},
		"v2, from a sidecar": {files{groups: "0::/../app\n", v2 + "cgroup.threads": "70\n", v2 + "memory.max": "64\n",
			inside + v2 + "cgroup.threads": "7\n", inside + v2 + "memory.max": "500\n"}, MemoryGroup{Limit: 500}},
		"v2, only the sidecar's own": {files{groups: "0::/../app\n", v2 + "cgroup.threads": "70\n", v2 + "memory.max": "64\n"}, MemoryGroup{}},
		"v1, no limit": {files{groups: "4:memory:/a\n0::/\n", v1 + "a/tasks": "7\n", v1 + "a/memory.limit_in_bytes": "9223372036854771712\n",
			v1 + "a/memory.stat": "hierarchical_memory_limit 9223372036854771712\n"}, MemoryGroup{}},
		"v1, in the container": {files{groups: "4:memory:/docker/abc\n", v1 + "tasks": "7\n", v1 + "memory.limit_in_bytes": "500\n",
			v1 + "memory.usage_in_bytes": "300\n", v1 + "memory.stat": "hierarchical_memory_limit 500\ntotal_rss 200\n"}, MemoryGroup{Limit: 500, Used: 300, Anonymous: 200}},
		"v1, a hidden parent": {files{groups: "4:memory:/pod/abc\n", v1 + "tasks": "7\n", v1 + "memory.limit_in_bytes": "500\n",
			v1 + "memory.stat": "hierarchical_memory_limit 400\n"}, MemoryGroup{Limit: 400}},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := memoryGroup(root, 7); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
