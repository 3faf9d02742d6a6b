package inside

import (
	"regexp"
	"testing"
)

// One JVM serves all, since starting it is slow here. Scope 3 cannot be left, so it comes last.
func TestAccess(t *testing.T) {
	vm := startJVM(t)
	t.Run("trace", vm.checkTrace)
	t.Run("throttling", vm.checkThrottling)
	t.Run("profile", vm.checkProfile)
	t.Run("cgroup v2 freezer", vm.checkFreezerV2)
	t.Run("cgroup v1 freezer", vm.checkFreezerV1)
	for _, scope := range []struct {
		value string
		check func(*testing.T)
	}{{"0", vm.checkScope0}, {"1", vm.checkScope1}, {"2", vm.checkScope2}, {"3", vm.checkScope3}} {
		write(t, scopeFile, scope.value)
		t.Run("scope "+scope.value, scope.check)
	}
	vm.send(t, "ping")
}

const (
	scopeFile = "/proc/sys/kernel/yama/ptrace_scope"
	relaxYama = "sudo sysctl -w kernel.yama.ptrace_scope=0"
)

// followAdvice runs the first command that a refusal offers.
func followAdvice(t *testing.T, user uint32, refusal result) result {
	t.Helper()
	command := regexp.MustCompile("`([^`]+)`").FindStringSubmatch(refusal.output)
	if command == nil {
		t.Fatalf("no command in: %s", refusal.output)
	}
	return run(t, user, "sh", "-c", command[1])
}

func (vm *jvm) checkPrivileged(t *testing.T) {
	run(t, root, jsa, "histo", vm.pid).wantHisto(t)
	run(t, alice, capableJSA, "histo", vm.pid).wantHisto(t)
	run(t, bob, capableJSA, "histo", "--live", "Guarded").wantHisto(t)
	run(t, bob, capableJSA, "doctor", vm.pid).want(t, 0).wantNo(t, "FAIL", "Will not work")
}

func (vm *jvm) checkScope0(t *testing.T) {
	vm.checkPrivileged(t)
	run(t, alice, jsa, "histo", vm.pid).wantHisto(t)
	run(t, alice, jsa, "doctor").want(t, 0, "ptrace_scope is 0").wantNo(t, "FAIL")
	refusal := run(t, bob, jsa, "histo", vm.pid).want(t, codeAccess, "another user", "sudo -u '#1000'").wantNo(t, "Yama", "sysctl")
	followAdvice(t, bob, refusal).wantHisto(t)
	vm.send(t, "self "+jsa+" histo").wantHisto(t)
}

// checkYamaRefuses holds for scopes 1 and 2.
func (vm *jvm) checkYamaRefuses(t *testing.T, cause string) {
	vm.checkPrivileged(t)
	refusal := run(t, alice, jsa, "histo", vm.pid).want(t, codeAccess, cause, "--sudo", relaxYama).wantNo(t, "another user")
	followAdvice(t, alice, refusal).wantHisto(t)
	// Neither alice's identity nor the sysctl would do for bob.
	run(t, bob, jsa, "histo", vm.pid).want(t, codeAccess, cause, "another user", "--sudo").wantNo(t, "sudo -u", "sysctl")
	run(t, alice, jsa, "doctor", vm.pid).want(t, codeAccess, "FAIL  yama", "setcap").wantNo(t, "Will work")
	run(t, alice, jsa, "doctor").want(t, 0, "FAIL  yama").wantNo(t, "Will work")
}

func (vm *jvm) checkScope1(t *testing.T) {
	vm.checkYamaRefuses(t, "ptrace_scope is 1")
	vm.send(t, "self "+jsa+" histo").want(t, codeAccess, "not the process that started it", "--sudo")
	vm.send(t, "self "+jsa+" histo --sudo").wantHisto(t)
	vm.send(t, "self "+capableJSA+" histo").wantHisto(t)

	run(t, alice, "sh", "-c", relaxYama).want(t, 0)
	run(t, alice, jsa, "histo", vm.pid).wantHisto(t)
}

func (vm *jvm) checkScope2(t *testing.T) {
	vm.checkYamaRefuses(t, "ptrace_scope is 2")
	run(t, bob, jsa, "histo", "--sudo", "Guarded").wantHisto(t)
}

func (vm *jvm) checkScope3(t *testing.T) {
	for _, who := range []struct {
		user    uint32
		program string
	}{{alice, jsa}, {bob, jsa}, {root, jsa}, {alice, capableJSA}, {bob, capableJSA}} {
		run(t, who.user, who.program, "histo", vm.pid).want(t, codeAccess, "ptrace_scope is 3", "reboot", "core file", "jcmd "+vm.pid).wantNo(t, "sudo")
	}
	run(t, root, jsa, "doctor", vm.pid).want(t, codeAccess, "FAIL  yama").wantNo(t, "Will work")
}
