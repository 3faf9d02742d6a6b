package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func workloadCommand(t *testing.T, jdk jvmtest.JDK, args ...string) []string {
	t.Helper()
	jvmtest.NeedTracing(t)
	return append([]string{jdk.Tool("java"), "-XX:+UseSerialGC", "-cp", jvmtest.Fixture{Class: "Workload"}.Compile(t), "Workload"}, args...)
}

func runLaunch(t *testing.T, cmd *exec.Cmd, exit int) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("x"), &out, &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != exit {
		t.Fatalf("%v: %v, want exit %d\n%s%s", cmd, err, exit, &out, &errs)
	}
	return out.String(), errs.String()
}

func TestTraceLaunch(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		args := append([]string{"trace", "classes", "--json", "--", "sh", "-c", `exec "$@"`, "sh"}, workloadCommand(t, jdk, "echo=0", "exit=7")...)
		stdout, stderr := runLaunch(t, exec.Command(jvmtest.Binary(t), args...), 7)
		for line := range strings.Lines(stdout) {
			if !json.Valid([]byte(line)) {
				t.Fatalf("the events hold the line %q", line)
			}
		}
		if !strings.Contains(stdout, `"class":"java.lang.Object"`) || !strings.Contains(stdout, `"ended_by":"exit"`) || !strings.Contains(stderr, "read x\n") {
			t.Errorf("want the first class, a summary, and the JVM's output on stderr:\n%.500s\n%s", stdout, stderr)
		}
	})
}

func TestTraceLaunchAddsOnlyAcceptedFlags(t *testing.T) {
	t.Parallel()
	exact := func(jdk string, exit int) (string, string) {
		command := workloadCommand(t, jvmtest.Need(t, jdk), "allocate=150000", "exit=0")
		return runLaunch(t, exec.Command(jvmtest.Binary(t), append([]string{"trace", "alloc", "--exact", "--top=0", "--"}, command...)...), exit)
	}
	// The summary is made after the JVM has gone.
	stdout, stderr := exact("8", 0)
	for _, class := range workClasses {
		count := regexp.MustCompile(regexp.QuoteMeta(class) + ` count\t(\d+)`).FindStringSubmatch(stdout)
		if count == nil || !strings.Contains(stdout, " "+count[1]+"  "+class+"\n") || strings.Contains(stderr, "warning") {
			t.Errorf("want the fixture's count of %s, and no warning, in:\n%s%s", class, stdout, stderr)
		}
	}
	if stdout, stderr := exact("21", 5); stdout != "" || !strings.Contains(stderr, "DTraceAllocProbes was not added") {
		t.Errorf("want a refusal before the program runs:\n%s%s", stdout, stderr)
	}
}

func TestTraceLaunchReportsAWrapperThatForks(t *testing.T) {
	t.Parallel()
	args := append([]string{"trace", "gc", "--", "sh", "-c", `"$@"; exit`, "sh"}, workloadCommand(t, jvmtest.Any(t), "sleep=1000", "exit=0")...)
	if _, stderr := runLaunch(t, exec.Command(jvmtest.Binary(t), args...), 4); !strings.Contains(stderr, "nothing was traced") || !strings.Contains(stderr, "in another process") {
		t.Errorf("want the wrapper reported in:\n%s", stderr)
	}
}

func TestTraceLaunchPassesOnSignals(t *testing.T) {
	t.Parallel()
	trace := jvmtest.StartTrace[workLine](t, append([]string{"gc", "--"}, workloadCommand(t, jvmtest.Any(t), "sleep=600000")...)...)
	if err := trace.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if _, summary := trace.Wait(t, 128+int(syscall.SIGTERM)); summary.EndedBy != "exit" {
		t.Errorf("it ended with %+v", summary)
	}
}

func TestTraceLaunchLeaksNoCapability(t *testing.T) {
	t.Parallel()
	// This JDK lies where any user can read it.
	java := workloadCommand(t, jvmtest.Need(t, "debian-17"))[0]
	if os.Geteuid() != 0 {
		jvmtest.Skip(t, "starting jsa as another user needs root")
	}
	dir, err := os.MkdirTemp("", "jsa-launch")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	stage := exec.Command("sh", "-c", `cp "$1" "$0/jsa" && cp -r "$2/." "$0" && chmod -R a+rX "$0"`, dir, jvmtest.Binary(t), jvmtest.Fixture{Class: "Workload"}.Compile(t))
	runLaunch(t, stage, 0)

	const user = 54321
	cmd := exec.Command(filepath.Join(dir, "jsa"), "trace", "gc", "--", java, "-XX:-UsePerfData", "-cp", dir, "Workload", "status=0", "exit=0")
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}, AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_PTRACE}}
	stdout, _ := runLaunch(t, cmd, 0)
	checkMentions(t, stdout, fmt.Sprint("Uid:\t", user), "TracerPid:\t0\n", "CapPrm:\t0000000000000000", "CapAmb:\t0000000000000000")
}

// sudo's own failures have the exit code 1 too.
func TestTraceLaunchThroughSudo(t *testing.T) {
	t.Parallel()
	jvmtest.NeedTracing(t)
	h := newSudoHost(t, jvmtest.Any(t), jvmtest.Fixture{Class: "Workload"}.Compile(t), "")
	java := jvmtest.Need(t, "debian-17").Tool("java")
	r := h.run(t, 1, "full", "jsa", "trace", "gc", "--sudo", "--json", "--", java, "-XX:-UsePerfData", "-cp", "classes", "Workload", "status=0", "exit=1")
	checkMentions(t, r.Stderr, "Uid:\t61002\t61002\t61002\t61002", "CapPrm:\t0000000000000000")
	if strings.Contains(r.Stderr, "--sudo failed") || !strings.Contains(r.Stdout, `"ended_by":"exit"`) {
		t.Errorf("want a summary and the JVM's own failure from %v", r)
	}
}

func TestTraceResume(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		jvmtest.NeedTracing(t)
		flags := []string{"-XX:+UnlockDiagnosticVMOptions", "-XX:+PauseAtStartup"}
		named := filepath.Join(t.TempDir(), "paused")
		if jdk.Release == 8 {
			flags = append(flags, "-XX:PauseAtStartupFile="+named)
		}
		vm := jdk.Launch(t, jvmtest.Fixture{Class: "Workload", Flags: flags})
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
			_, namedErr := os.Stat(named)
			if _, err := os.Stat(filepath.Join(vm.Dir, "vm.paused."+vm.Target())); err == nil || namedErr == nil {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("the JVM did not pause: %s", vm.Output())
			}
		}
		trace := jvmtest.StartTrace[probeLine](t, "classes", "--resume", vm.Target())
		vm.Await(t, "READY")
		if events, _ := trace.Interrupt(t); len(events) == 0 || events[0].Class != "java.lang.Object" {
			t.Errorf("want java.lang.Object first of %d events", len(events))
		}
		if r := jvmtest.Run(t, "trace", "gc", "--resume", vm.Target()); r.Exit != 2 {
			t.Errorf("want a refusal to resume a JVM that runs from %v", r)
		}
	})
}
