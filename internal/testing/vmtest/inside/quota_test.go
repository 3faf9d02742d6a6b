package inside

import (
	"os"
	"os/exec"
	"strconv"
	"testing"
)

// A neighbour in the JVM's group uses up the quota, which is set on the group above, as that of a pod is.
func (vm *jvm) checkThrottling(t *testing.T) {
	const tree, pod, group = "/sys/fs/cgroup/", "/sys/fs/cgroup/pod/", "/sys/fs/cgroup/pod/container/"
	write(t, tree+"cgroup.subtree_control", "+cpu")
	check(t, os.MkdirAll(group, 0o755))
	write(t, pod+"cpu.max", "5000 100000")
	write(t, group+"cgroup.procs", vm.pid)
	defer write(t, tree+"cgroup.procs", vm.pid)

	neighbour := exec.Command("sh", "-c", "while :; do :; done")
	check(t, neighbour.Start())
	defer func() { _ = neighbour.Process.Kill(); _ = neighbour.Wait() }()
	write(t, group+"cgroup.procs", strconv.Itoa(neighbour.Process.Pid))
	run(t, alice, jsa, "top", vm.pid, "--count", "1", "--interval", "2s").want(t, 0, "% of 5%:", "The cgroup is throttling: its CPU quota of 5% ran out")
}
