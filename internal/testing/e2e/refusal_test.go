package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

const exitRefused = 3

// These ids need no entry in /etc/passwd. setpriv keeps its capabilities until it starts a program, and env has none.
const (
	asJVMOwner = "setpriv --reuid=54321 --regid=54321 --clear-groups env"
	asOutsider = "setpriv --reuid=54322 --regid=54322 --clear-groups env"
)

type doctorResult struct {
	CanRead bool `json:"can_read"`
	CanStop bool `json:"can_stop"`
	Checks  []struct {
		Name string
		OK   bool
	}
	Fixes    []struct{ Command string }
	Commands []struct {
		Name  string
		Works bool
	}
}

func (d doctorResult) failing() string {
	var names []string
	for _, check := range d.Checks {
		if !check.OK {
			names = append(names, check.Name)
		}
	}
	return strings.Join(names, " ")
}

// publicJSA returns a directory that every user can read, with a copy of jsa in it.
func publicJSA(t *testing.T) (dir, jsa string) {
	t.Helper()
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); os.Geteuid() != 0 || string(scope) >= "2" {
		jvmtest.Skip(t, "acting as other users takes root, and a ptrace_scope below 2")
	}
	dir, err := os.MkdirTemp("", "jsa-public-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	mustShell(t, `chmod 755 "$1" && install -m 755 "$2" "$1/jsa"`, dir, jvmtest.Binary(t))
	return dir, filepath.Join(dir, "jsa")
}

func mustShell(t *testing.T, script string, args ...string) {
	t.Helper()
	if out, err := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// startOwnedJVM runs Guarded as another user, who gets at the JDK through a private mount. prepare runs there first.
func startOwnedJVM(t *testing.T, dir, prepare string, args ...string) *jvmtest.Process {
	t.Helper()
	script := `cd "$(mktemp -d -p "$1")"; mkdir jdk; cp -r "$3" classes; chmod -R a+rX .; mount --bind "$2" jdk; shift 3
		` + prepare + `
		exec ` + asJVMOwner + ` jdk/bin/java -Xmx64m -Xint -XX:-UsePerfData -cp classes "$@"`
	vm := jvmtest.Spawn(t, "unshare", slices.Concat(
		[]string{"-m", "sh", "-ec", script, "sh", dir, jvmtest.Any(t).Home, jvmtest.Fixture{Class: "Guarded"}.Compile(t)}, args)...)
	vm.Await(t, "READY")
	return vm
}

// runBehind runs a program behind a prefix that changes its rights.
func runBehind(t *testing.T, prefix string, command ...string) jvmtest.Result {
	t.Helper()
	words := append(strings.Fields(prefix), command...)
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = "/", &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return jvmtest.Result{Args: words, Stdout: stdout.String(), Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
}

func checkSecretsCounted(t *testing.T, r jvmtest.Result) {
	t.Helper()
	if r.Exit != 0 || jvmtest.ParseHistogram(t, r.Stdout).ByName()["Guarded$Secret"].Instances != 1000 {
		t.Errorf("want 1000 secrets from %v", r)
	}
}

// checkRefusal wants one line with the words, and doctor to fail just the named checks and to foretell what works.
func checkRefusal(t *testing.T, prefix, jsa, pid, failing string, words ...string) string {
	t.Helper()
	r := runBehind(t, prefix, jsa, "histo", pid)
	if r.Exit != exitRefused || r.Stdout != "" || strings.Count(r.Stderr, "\n") != 1 {
		t.Fatalf("want a refusal on one line from %v", r)
	}
	checkMentions(t, r.Stderr, words...)

	examined := runBehind(t, prefix, jsa, "doctor", "--json", pid)
	doctor := jvmtest.Decode[doctorResult](t, examined)
	// The host's Yama may add itself.
	got := strings.Join(strings.Fields(strings.Replace(doctor.failing(), "yama", "", 1)), " ")
	if examined.Exit != exitRefused || got != failing || doctor.CanStop || len(doctor.Fixes) == 0 {
		t.Errorf("want a fix, and %q to fail, not %q, in %v", failing, got, examined)
	}
	for _, command := range doctor.Commands {
		tried := command.Name == "histo" || command.Name == "compressed-refs"
		if tried && command.Works != (runBehind(t, prefix, jsa, command.Name, pid).Exit == 0) {
			t.Errorf("doctor is wrong about %s in %v", command.Name, examined)
		}
	}
	return r.Stderr
}

func TestRefusalsNameCauseAndFix(t *testing.T) {
	t.Parallel()
	dir, jsa := publicJSA(t)
	pid := startOwnedJVM(t, dir, "", "Guarded").Target()
	filtered := jvmtest.Build(t, "./internal/testing/e2e/filtered")
	const inContainer = "setpriv --bounding-set=-sys_ptrace"

	for _, c := range []struct {
		name, prefix, failing string
		words                 []string
		sudoHelps             bool
	}{
		{"another user", asOutsider, "user group", []string{"another user (uid 54321, not 54322)", "`sudo " + jsa + " histo " + pid + "`"}, true},
		{"another group", "setpriv --reuid=54321 --regid=54322 --clear-groups", "group", []string{"another group (gid 54321, not 54322)"}, true},
		{"root in a container", inContainer, "user group capability", []string{"lacks CAP_SYS_PTRACE", "--cap-add=SYS_PTRACE", "kubectl debug"}, false},
		{"a user in a container", inContainer + " " + asOutsider, "user group capability", []string{"lacks CAP_SYS_PTRACE"}, false},
		{"no new privileges", "setpriv --no-new-privs " + asOutsider, "user group capability", []string{"no_new_privs"}, false},
		{"root of a user namespace", "unshare -Ur", "user group capability", []string{"user namespace", "on the host"}, false},
		{"seccomp against reading", filtered + " process_vm_readv", "seccomp", []string{"seccomp filter forbids process_vm_readv"}, false},
		{"seccomp against stopping", filtered + " ptrace", "seccomp", []string{"seccomp filter forbids ptrace"}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			line := checkRefusal(t, c.prefix, jsa, pid, c.failing, c.words...)
			if strings.Contains(line, "--sudo") != c.sudoHelps {
				t.Errorf("wrong about sudo: %s", line)
			}
		})
	}
	t.Run("the fix for root in a container works", func(t *testing.T) {
		if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); string(scope) >= "1" {
			jvmtest.Skip(t, "under Yama the owner's identity is not offered")
		}
		fix := strings.Split(runBehind(t, inContainer, jsa, "histo", pid).Stderr, "`")[1]
		checkSecretsCounted(t, runBehind(t, inContainer, "sh", "-c", fix))
	})
	t.Run("another tracer", func(t *testing.T) {
		program, err := exec.LookPath("strace")
		if err != nil {
			jvmtest.Skip(t, "no strace")
		}
		// Holding one thread that is not the first is enough.
		threads, _ := filepath.Glob("/proc/" + pid + "/task/*")
		thread := threads[len(threads)/2]
		strace := jvmtest.Spawn(t, program, "-o", os.DevNull, "-p", filepath.Base(thread))
		defer strace.Kill()
		strace.Await(t, program+": Process "+filepath.Base(thread)+" attached")
		checkRefusal(t, "", jsa, pid, "tracer", fmt.Sprintf(`traced by "strace" (pid %d)`, strace.PID))
	})
	t.Run("not dumpable", func(t *testing.T) {
		// A program that its user may run but not read is not dumpable.
		vm := startOwnedJVM(t, dir, `install -m 711 jdk/bin/java java; mount --bind java jdk/bin/java`, "Guarded")
		if line := checkRefusal(t, asJVMOwner, jsa, vm.Target(), "dumpable", "not dumpable", "--sudo"); strings.Contains(line, "sudo -u") {
			t.Errorf("the owner is refused too: %s", line)
		}
	})
}

func TestFileCapabilityAloneReadsAnotherUsersJVM(t *testing.T) {
	t.Parallel()
	dir, jsa := publicJSA(t)
	mustShell(t, `chgrp 54322 "$1"; chmod 750 "$1"; PATH=$PATH:/sbin setcap cap_sys_ptrace=ep "$1"`, jsa)
	// The main class must be this test's alone, and a jar's name can stand for it.
	jar := filepath.Base(dir) + ".jar"
	pack := jvmtest.Any(t).Tool("jar") + " cfe " + jar + " Guarded -C classes .; chmod a+r " + jar
	pid := startOwnedJVM(t, dir, pack, "-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC", "-jar", jar).Target()

	for _, command := range []string{"compressed-refs", "layout Secret", "inspect Guarded.SECRETS[7]", "instances Secret", "doctor"} {
		if r := runBehind(t, asOutsider, slices.Concat([]string{jsa}, strings.Fields(command), []string{pid})...); r.Exit != 0 {
			t.Errorf("%v", r)
		}
	}
	r := runBehind(t, asOutsider, jsa, "histo", "--live", jar)
	checkSecretsCounted(t, r)
	if strings.Contains(r.Stderr, "warning") {
		t.Errorf("want ZGC's heap read through its file, with no warning: %v", r)
	}

	// jsa's output is more than a pipe holds, so it waits there after it has set its score.
	words := append(strings.Fields(asOutsider), jsa, "instances", "--json", "byte[]", pid)
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cmd.Process.Kill(); _ = cmd.Wait() }()
	_ = out.(*os.File).SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := out.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	if score, err := os.ReadFile(fmt.Sprintf("/proc/%d/oom_score_adj", cmd.Process.Pid)); string(score) != "1000\n" {
		t.Errorf("oom_score_adj is %q, %v", score, err)
	}
}

func TestDoctorExitCodes(t *testing.T) {
	t.Parallel()
	if d := jvmtest.JSON[doctorResult](t, "doctor"); len(d.Checks) == 0 || len(d.Commands) == 0 {
		t.Errorf("no checks or no commands: %+v", d)
	}
	vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Idle"})
	if d := jvmtest.JSON[doctorResult](t, "doctor", vm.Target()); !d.CanRead || !d.CanStop || d.failing() != "" || len(d.Fixes) > 0 {
		t.Errorf("want all in order: %+v", d)
	}
	checkMentions(t, jvmtest.Text(t, "doctor", vm.Target()), "Will work: compressed-refs, ", fmt.Sprint("JDK ", vm.JDK.Release))
	checkMentions(t, jvmtest.Fails(t, codeBadTarget, "doctor", "99999999"), "no process")
	checkMentions(t, jvmtest.Fails(t, codeUsage, "doctor", "Idle"), "takes a pid")

	other := jvmtest.Spawn(t, jvmtest.Build(t, "./internal/testing/e2e/standin"))
	other.Await(t, "READY")
	r := jvmtest.Run(t, "doctor", "--json", other.Target())
	if r.Exit != codeBadTarget || jvmtest.Decode[doctorResult](t, r).failing() != "jvm" {
		t.Errorf("want only the check for a JVM to fail in %v", r)
	}
}
