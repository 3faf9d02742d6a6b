package inside

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	check(t, err)
	return string(text)
}

func awaitText(t *testing.T, file, text string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(read(t, file), text); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("no %q in %s:\n%s", text, file, read(t, file))
		}
	}
}

func (vm *jvm) threads(t *testing.T) []string {
	t.Helper()
	dirs, err := filepath.Glob("/proc/" + vm.pid + "/task/*")
	check(t, err)
	return dirs
}

// checkAnswersAndLeaves wants the right answer, and no thread still traced after it.
func (vm *jvm) checkAnswersAndLeaves(t *testing.T) {
	t.Helper()
	run(t, alice, jsa, "histo", vm.pid).wantHisto(t)
	for _, thread := range vm.threads(t) {
		if !strings.Contains(read(t, thread+"/status"), "TracerPid:\t0\n") {
			t.Errorf("%s is still traced", thread)
		}
	}
}

const saysFrozen = "cgroup has frozen the JVM"

func (vm *jvm) checkSaysFrozen(t *testing.T) {
	t.Helper()
	run(t, alice, jsa, "top", vm.pid, "--count", "1", "--interval", "100ms").want(t, 0, saysFrozen)
	// Whether the stacks are whole depends on where the freezer has caught each thread.
	if r := run(t, alice, jsa, "stack", vm.pid); !strings.Contains(r.output, saysFrozen) || !strings.Contains(r.output, `"Finalizer"`) {
		t.Errorf("want a dump with a warning, and got exit %d: %.1500s", r.exit, r.output)
	}
}

func (vm *jvm) checkFreezerV2(t *testing.T) {
	const group = "/sys/fs/cgroup/jvm/"
	check(t, os.Mkdir(group, 0o755))
	write(t, group+"cgroup.procs", vm.pid)
	run(t, alice, jsa, "top", vm.pid, "--count", "1", "--interval", "100ms").want(t, 0).wantNo(t, saysFrozen)
	write(t, group+"cgroup.freeze", "1")
	defer vm.send(t, "ping")
	defer write(t, group+"cgroup.freeze", "0")
	awaitText(t, group+"cgroup.events", "frozen 1")
	vm.checkSaysFrozen(t)
	vm.checkAnswersAndLeaves(t)
	awaitText(t, group+"cgroup.events", "frozen 1")
}

// The first freezer holds threads in uninterruptible sleep, and can hold a single one.
func (vm *jvm) checkFreezerV1(t *testing.T) {
	const mount, group = "/sys/fs/cgroup/freezer", "/sys/fs/cgroup/freezer/jvm/"
	check(t, os.Mkdir(mount, 0o755))
	check(t, unix.Mount("cgroup", mount, "cgroup", 0, "freezer"))
	check(t, os.Mkdir(group, 0o755))
	thread := vm.threads(t)[1]
	for _, step := range []struct{ name, file, id string }{
		{"one thread in D state", "tasks", filepath.Base(thread)},
		{"all threads", "cgroup.procs", vm.pid},
	} {
		t.Run(step.name, func(t *testing.T) {
			write(t, group+step.file, step.id)
			write(t, group+"freezer.state", "FROZEN")
			defer vm.send(t, "ping")
			defer write(t, group+"freezer.state", "THAWED")
			awaitText(t, group+"freezer.state", "FROZEN")
			awaitText(t, thread+"/status", "State:\tD")
			if step.file == "cgroup.procs" {
				vm.checkSaysFrozen(t)
			}
			vm.checkAnswersAndLeaves(t)
			awaitText(t, group+"freezer.state", "FROZEN")
		})
	}
}
