// Package inside holds the tests that run as root in the guest. Anywhere else it runs none.
package inside

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/guest"
)

const (
	jsa        = "/usr/local/bin/jsa"
	capableJSA = "/opt/capable/jsa"

	// The JVM is alice's. She and bob may use sudo.
	root, alice, bob = 0, 1000, 1001

	codeAccess = 3
)

func TestMain(m *testing.M) {
	if !guest.Inside() {
		return
	}
	if err := furnish(); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func furnish() error {
	program, err := os.ReadFile(jsa)
	if err != nil {
		return err
	}
	for name, text := range map[string]string{
		"/etc/passwd":     "root:x:0:0::/:/bin/sh\nalice:x:1000:1000::/:/bin/sh\nbob:x:1001:1001::/:/bin/sh\n",
		"/etc/group":      "root:x:0:\nalice:x:1000:\nbob:x:1001:\n",
		"/etc/sudoers":    "Defaults !fqdn, !syslog\nalice,bob ALL=(ALL:ALL) NOPASSWD: ALL\n",
		"/etc/hosts":      "127.0.0.1 localhost (none)\n",
		"/etc/pam.d/sudo": "auth required pam_permit.so\naccount required pam_permit.so\nsession required pam_permit.so\n",
		capableJSA:        string(program),
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(text), 0o755); err != nil {
			return err
		}
	}
	// What `setcap cap_sys_ptrace=ep` writes: the revision, then two words each of permitted and inheritable.
	const revision2, effective = 0x02000000, 1
	capability, _ := binary.Append(nil, binary.LittleEndian, []uint32{revision2 | effective, 1 << unix.CAP_SYS_PTRACE, 0, 0, 0})
	return unix.Setxattr(capableJSA, "security.capability", capability, 0)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, file, text string) {
	t.Helper()
	check(t, os.WriteFile(file, []byte(text), 0))
}

func as(user uint32) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Credential: &syscall.Credential{Uid: user, Gid: user}}
}

// result is how a command ended, with stdout and stderr together.
type result struct {
	exit   int
	output string
}

func run(t *testing.T, user uint32, program string, args ...string) result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr, cmd.WaitDelay = as(user), time.Second
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("%v did not start, or hangs: %v\n%s", cmd, err, out)
	}
	return result{cmd.ProcessState.ExitCode(), string(out)}
}

func (r result) want(t *testing.T, exit int, words ...string) result {
	t.Helper()
	if r.exit != exit {
		t.Errorf("exit %d, want %d: %.1500s", r.exit, exit, r.output)
	}
	for _, word := range words {
		if !strings.Contains(r.output, word) {
			t.Errorf("no %q in: %.1500s", word, r.output)
		}
	}
	return r
}

func (r result) wantNo(t *testing.T, words ...string) result {
	t.Helper()
	for _, word := range words {
		if strings.Contains(r.output, word) {
			t.Errorf("%q in: %.1500s", word, r.output)
		}
	}
	return r
}

var secretsRow = regexp.MustCompile(`: +1000 +\d+ +Guarded\$Secret\b`)

// wantHisto wants the count that the fixture built.
func (r result) wantHisto(t *testing.T) {
	t.Helper()
	if r.exit != 0 || !secretsRow.MatchString(r.output) {
		t.Errorf("exit %d, want 0 and 1000 secrets: %.1500s", r.exit, r.output)
	}
}

// jvm is alice's running fixture.
type jvm struct {
	pid string
	in  io.Writer
	out *bufio.Scanner
}

func startJVM(t *testing.T) *jvm {
	t.Helper()
	cmd := exec.Command("/opt/jre/bin/java", "-Xint", "-Xmx32m", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp", "/opt/classes", "Guarded")
	cmd.SysProcAttr, cmd.Stderr = as(alice), os.Stderr
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	vm := &jvm{strconv.Itoa(cmd.Process.Pid), in, bufio.NewScanner(out)}
	vm.out.Buffer(nil, 1<<20)
	vm.await(t)
	return vm
}

// send gives the fixture a command, and returns how the program that it ran has ended, if it ran one.
func (vm *jvm) send(t *testing.T, command string) result {
	t.Helper()
	_, err := fmt.Fprintln(vm.in, command)
	check(t, err)
	return vm.await(t)
}

func (vm *jvm) await(t *testing.T) (r result) {
	t.Helper()
	for vm.out.Scan() {
		switch key, value, _ := strings.Cut(vm.out.Text(), "\t"); key {
		case "READY":
			return r
		case "SAY exit":
			r.exit, _ = strconv.Atoi(value)
		default:
			r.output += value
		}
	}
	t.Fatalf("the JVM has ended: %v", vm.out.Err())
	return r
}
