package e2e

import (
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// In the JVM's own tree of cgroups, a read of any file would never end.
const endlessGroups = `mount -t tmpfs tmpfs /sys/fs/cgroup; cd /sys/fs/cgroup; for name in cpu memory freezer; do ln -s . $name; done
mkfifo cgroup.events freezer.state cgroup.procs cgroup.threads tasks cpu.max cpu.cfs_quota_us; cd /; exec "$@"`

func TestCgroupFilesOfTheTargetCannotHangJsa(t *testing.T) {
	t.Parallel()
	needToRun(t, "unshare", "-Urm", "mount", "-t", "tmpfs", "tmpfs", "/sys/fs/cgroup")
	vm := jvmtest.Spawn(t, "unshare", "-Urm", "sh", "-ec", endlessGroups, "sh", jvmtest.Any(t).Tool("java"),
		"-Xmx64m", "-XX:-UsePerfData", "-XX:-UseContainerSupport", "-cp", jvmtest.Fixture{Class: "Idle"}.Compile(t), "Idle")
	vm.Await(t, "READY")
	checkMentions(t, jvmtest.Text(t, "stack", vm.Target(), "--timeout", "1m"), `"Finalizer"`)
	checkMentions(t, jvmtest.Text(t, "top", vm.Target(), "--timeout", "1m", "--count", "1", "--interval", "100ms"), "RSS")
}
