package e2e

import (
	"regexp"
	"runtime"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// The files that it mounts only look like a cgroup, so nothing is throttled.
const underQuota = `mount -t tmpfs tmpfs /sys/fs/cgroup; mkdir /sys/fs/cgroup/cpu
echo 50000 100000 >/sys/fs/cgroup/cpu.max; echo 50000 >/sys/fs/cgroup/cpu/cpu.cfs_quota_us; echo 100000 >/sys/fs/cgroup/cpu/cpu.cfs_period_us
GOMAXPROCS=$2 GODEBUG=schedtrace=1 "$0" histo --live "$1" >/dev/null`

func TestCPUQuotaOfLessThanACore(t *testing.T) {
	t.Parallel()
	if runtime.NumCPU() == 1 {
		jvmtest.Skip(t, "there is only one core")
	}
	vm, _ := startInNamespace(t, jvmtest.Any(t), smallStill)
	for chosen, want := range map[string]string{"": "1", "3": "3"} {
		out := inOwnMounts(t, vm, underQuota, chosen)
		if seen := regexp.MustCompile(`gomaxprocs=(\d+) `).FindAllStringSubmatch(out, -1); len(seen) == 0 || seen[len(seen)-1][1] != want {
			t.Errorf("with GOMAXPROCS=%s, want %s at the end of:\n%s", chosen, want, out)
		}
	}
}
