package inside

import (
	"os"
	"testing"
)

// checkProfile has the JVM throttled, which holds a thread that is ready to run for most of the time.
func (vm *jvm) checkProfile(t *testing.T) {
	const paranoid, cgroups, group = "/proc/sys/kernel/perf_event_paranoid", "/sys/fs/cgroup/", "/sys/fs/cgroup/quota/"
	defer write(t, paranoid, read(t, paranoid))
	write(t, cgroups+"cgroup.subtree_control", "+cpu")
	check(t, os.Mkdir(group, 0o755))
	vm.send(t, "spin")
	defer vm.send(t, "ping")
	write(t, group+"cgroup.procs", vm.pid)
	defer write(t, cgroups+"cgroup.procs", vm.pid)
	write(t, group+"cpu.max", "30000 100000")
	for _, c := range []struct {
		user       uint32
		level, how string
	}{
		{alice, "2", "by perf events"},
		{alice, "3", "by ptrace, since kernel.perf_event_paranoid is 3"},
		{root, "3", "by perf events"},
	} {
		write(t, paranoid, c.level)
		run(t, c.user, jsa, "profile", vm.pid, "--duration", "3s", "--max-pause", "1m").want(t, 0, c.how, "Guarded$Spinner.run")
	}
	run(t, alice, jsa, "profile", vm.pid, "--sampler", "perf").want(t, codeAccess, "perf_event_paranoid is 3")
}
