//go:build !filesonly

package procfs

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/jsa-tools/jsa/target"
)

// container is a process in a group whose limit and usage it sees at the root, in both versions' files.
func container(groups, limit, used string) neighbour {
	root := fstest.MapFS{}
	for file, text := range map[string]string{
		"proc/meminfo": "MemAvailable: 10 kB", "proc/self/cgroup": groups,
		"sys/fs/cgroup/memory.max": limit, "sys/fs/cgroup/memory/memory.limit_in_bytes": limit,
		"sys/fs/cgroup/memory.current": used, "sys/fs/cgroup/memory/memory.usage_in_bytes": used,
	} {
		root[file] = &fstest.MapFile{Data: []byte(text)}
	}
	return neighbour{groups, root}
}

func TestFreeMemoryInAPod(t *testing.T) {
	debugger, jvm := container("0::/", "max", "10"), container("0::/../jvm", "500", "400")
	for name, c := range map[string]struct {
		self   neighbour
		others []neighbour
		want   target.Size
	}{
		"beside a JVM":           {debugger, []neighbour{jvm}, 90},
		"two of its processes":   {debugger, []neighbour{jvm, jvm}, 90},
		"two containers":         {debugger, []neighbour{jvm, container("0::/../proxy", "50", "20")}, 120},
		"a full container":       {debugger, []neighbour{container("0::/../jvm", "500", "495")}, 0},
		"a JVM with no limit":    {debugger, []neighbour{container("0::/../jvm", "max", "400")}, 10240},
		"another pod":            {debugger, []neighbour{container("0::/../../pod/jvm", "500", "400")}, 10240},
		"a sidecar with a limit": {container("0::/", "900", "10"), []neighbour{jvm}, 890},
		"v1": {container("4:memory:/pod/debugger", "9223372036854771712", "10"),
			[]neighbour{container("4:memory:/pod/jvm", "500", "400"), container("4:memory:/other/jvm", "500", "0")}, 90},
	} {
		if got, err := freeMemory(c.self.root, append(c.others, c.self)); got != c.want || err != nil {
			t.Errorf("%s: %d, %v; want %d", name, got, err, c.want)
		}
	}
}

func TestAnotherRootGivesOnlySmallRegularFiles(t *testing.T) {
	dir, root := t.TempDir(), rootOf(os.Getpid())
	pipe, large := filepath.Join(dir, "pipe"), filepath.Join(dir, "large")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(large, make([]byte, 2*longestStatistics), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := root.ReadFile(strings.TrimPrefix(pipe, "/")); err == nil {
		t.Error("a pipe was read")
	}
	if text, err := root.ReadFile(strings.TrimPrefix(large, "/")); len(text) != longestStatistics || err != nil {
		t.Errorf("read %d bytes, %v", len(text), err)
	}
}
