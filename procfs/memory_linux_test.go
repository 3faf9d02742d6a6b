//go:build !filesonly

package procfs

import (
	"testing"
	"testing/fstest"

	"github.com/jsa-tools/jsa/target"
)

func TestFreeMemory(t *testing.T) {
	const v2, v1, groups = "sys/fs/cgroup/", "sys/fs/cgroup/memory/", "proc/self/cgroup"
	type files = map[string]string
	for name, c := range map[string]struct {
		files files
		want  target.Size
	}{
		"no cgroups":            {nil, 10240},
		"v2, no limit":          {files{groups: "0::/a\n", v2 + "a/memory.max": "max\n", v2 + "a/memory.current": "100\n"}, 10240},
		"v2, a limit":           {files{groups: "0::/a\n", v2 + "a/memory.max": "500\n", v2 + "a/memory.current": "100\n"}, 400},
		"v2, a smaller machine": {files{groups: "0::/\n", v2 + "memory.max": "99999\n"}, 10240},
		"v2, throttled first":   {files{groups: "0::/\n", v2 + "memory.max": "500\n", v2 + "memory.high": "300\n", v2 + "memory.current": "100\n"}, 200},
		"v2, over the limit":    {files{groups: "0::/\n", v2 + "memory.high": "300\n", v2 + "memory.current": "301\n"}, 0},
		"v2, a fuller parent": {files{groups: "0::/pod/a:b\n", v2 + "pod/a:b/memory.max": "500\n",
			v2 + "pod/memory.max": "900\n", v2 + "pod/memory.current": "850\n"}, 50},
		"v2, full of page cache": {files{groups: "0::/\n", v2 + "memory.max": "500\n", v2 + "memory.current": "500\n",
			v2 + "memory.stat": "shmem 100\nfile_mapped 20\ninactive_file 30\nactive_file 70\n"}, 80},
		"v2, all cache mapped": {files{groups: "0::/\n", v2 + "memory.max": "500\n", v2 + "memory.current": "500\n",
			v2 + "memory.stat": "file_mapped 200\ninactive_file 30\nactive_file 70\n"}, 30},
		"v1, no limit": {files{groups: "4:memory:/\n", v1 + "memory.limit_in_bytes": "9223372036854771712\n"}, 10240},
		"v1, beside v2": {files{groups: "5:cpu:/b\n4:blkio,memory:/a\n0::/\n", v1 + "b/memory.limit_in_bytes": "1\n", v1 + "a/memory.limit_in_bytes": "500\n",
			v1 + "a/memory.usage_in_bytes": "400\n", v1 + "a/memory.stat": "inactive_file 1\ntotal_inactive_file 50\n"}, 150},
		"v1, a container that sees the host's path": {files{groups: "4:memory:/docker/abc\n",
			v1 + "memory.limit_in_bytes": "500\n", v1 + "memory.usage_in_bytes": "200\n"}, 300},
	} {
		root := filesystemOf(c.files)
		root["proc/meminfo"] = &fstest.MapFile{Data: []byte("MemFree:  1 kB\nMemAvailable:   10 kB\n")}
		if got, err := freeMemory(root, nil); got != c.want || err != nil {
			t.Errorf("%s: %d, %v; want %d", name, got, err, c.want)
		}
	}
	if got, err := freeMemory(fstest.MapFS{}, nil); err == nil {
		t.Errorf("without /proc/meminfo: %d, want an error", got)
	}
}
