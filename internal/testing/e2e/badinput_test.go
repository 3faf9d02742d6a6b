package e2e

import (
	"bytes"
	"debug/elf"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// The exit codes that scripts rely on.
const (
	codeUsage     = 2
	codeBadTarget = 4
	codeNoSuch    = 5
)

// checkTargetRefused wants every command to refuse the target, in a line that has all the words.
func checkTargetRefused(t *testing.T, target string, words ...string) {
	t.Helper()
	for _, command := range [][]string{
		{"compressed-refs"},
		{"layout", "java.lang.String"},
		{"inspect", "java.lang.System.out"},
		{"histo"},
		{"instances", "java.lang.String"},
	} {
		checkMentions(t, jvmtest.Fails(t, codeBadTarget, append(command, target)...), words...)
	}
}

func checkMentions(t *testing.T, line string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(strings.ToLower(line), strings.ToLower(word)) {
			t.Errorf("%q does not mention %q", line, word)
		}
	}
}

func TestNoSuchPID(t *testing.T) {
	t.Parallel()
	const pidLimit = "4194304" // PID_MAX_LIMIT: every pid is below it
	checkTargetRefused(t, pidLimit, pidLimit)
}

func TestThreadIDNamesItsProcess(t *testing.T) {
	t.Parallel()
	vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Idle"})
	// Compiler threads come and go; the VM thread stays.
	names, _ := filepath.Glob("/proc/" + vm.Target() + "/task/*/comm")
	thread := ""
	for _, file := range names {
		name, _ := os.ReadFile(file)
		tid := filepath.Base(filepath.Dir(file))
		if tid != vm.Target() && (thread == "" || string(name) == "VM Thread\n") {
			thread = tid
		}
	}
	checkTargetRefused(t, thread, "thread", vm.Target())
}

func TestNotAJVM(t *testing.T) {
	t.Parallel()
	p := jvmtest.Spawn(t, jvmtest.Build(t, "./internal/testing/e2e/standin"))
	p.Await(t, "READY")
	checkTargetRefused(t, p.Target(), "not a", "JVM")
}

func TestOpenJ9IsNamed(t *testing.T) {
	t.Parallel()
	p := jvmtest.Spawn(t, jvmtest.Build(t, "./internal/testing/e2e/standin"),
		// OpenJ9 has a libjvm.so too, without HotSpot's tables.
		writeProgram(t, "libjvm.so", standinImage(t)), writeProgram(t, "libj9vm29.so", standinImage(t)))
	p.Await(t, "READY")
	checkTargetRefused(t, p.Target(), "OpenJ9")
}

func TestNativeImageIsNamed(t *testing.T) {
	t.Parallel()
	image := standinImage(t)
	file, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		t.Fatal(err)
	}
	names := image[file.Section(".shstrtab").Offset:]
	copy(names[bytes.Index(names, []byte(".noptrdata\x00")):], ".svm_heap\x00")

	p := jvmtest.Spawn(t, writeProgram(t, "app", image))
	p.Await(t, "READY")
	checkTargetRefused(t, p.Target(), "native", "image")
}

func standinImage(t *testing.T) []byte {
	t.Helper()
	image, err := os.ReadFile(jvmtest.Build(t, "./internal/testing/e2e/standin"))
	if err != nil {
		t.Fatal(err)
	}
	return image
}

func writeProgram(t *testing.T, name string, image []byte) string {
	t.Helper()
	// A child forked by another test would inherit the open file, and exec would fail with ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, image, 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestJVMStillStarting(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Matrix, func(t *testing.T, jdk jvmtest.JDK) {
		// The JVM creates the file, and waits until it is gone.
		pause := filepath.Join(t.TempDir(), "paused")
		vm := jdk.Launch(t, jvmtest.Fixture{Class: "Idle", Flags: []string{"-XX:+PauseAtStartup", "-XX:PauseAtStartupFile=" + pause}})
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
			if _, err := os.Stat(pause); err == nil {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("%v\n%s", err, vm.Output())
			}
		}
		checkTargetRefused(t, vm.Target(), "start")

		if err := os.Remove(pause); err != nil {
			t.Fatal(err)
		}
		vm.Await(t, "READY")
		jvmtest.Text(t, "compressed-refs", vm.Target())
	})
}

func TestUnknownClassSuggestsNearNames(t *testing.T) {
	t.Parallel()
	vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Idle"})
	for _, command := range []string{"layout", "instances"} {
		line := jvmtest.Fails(t, codeNoSuch, command, "java.util.HashMop", vm.Target())
		checkMentions(t, line, "java.util.HashMop", "java.util.HashMap", "loaded")
	}
}

func TestWrongUsage(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{
		{"histo"},
		{"instances", "java.lang.String"},
		{"histo", "--top", "many", "4194304"},
		{"histo", "--max-pause", "soon", "4194304"},
	} {
		jvmtest.Fails(t, codeUsage, args...)
	}
}
