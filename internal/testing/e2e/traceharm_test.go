package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

func orFatal[V any](v V, err error) func(*testing.T) V {
	return func(t *testing.T) V {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// libjvmCode returns libjvm's code as it lies in the JVM's memory.
func libjvmCode(t *testing.T, vm *jvmtest.JVM) []byte {
	t.Helper()
	mappings := orFatal(procfs.Mappings(procfs.PID(vm.PID)))(t)
	m := mappings[slices.IndexFunc(mappings, func(m target.Mapping) bool { return m.Executable && strings.HasSuffix(m.Path, "/libjvm.so") })]
	memory := orFatal(os.Open(procfs.PID(vm.PID).Path("mem")))(t)
	defer func() { _ = memory.Close() }()
	code := make([]byte, m.Size())
	orFatal(memory.ReadAt(code, int64(m.Start)))(t)
	return code
}

func TestTraceTouchesOneJVMAndLeavesNothing(t *testing.T) {
	jvmtest.Each(t, jvmtest.Set{"debian-17", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm, other := startTraced(t, jdk), startTraced(t, jdk)
		original := libjvmCode(t, vm)
		killed, threads := jvmtest.StartTrace[probeLine](t, "probe", "hotspot:*", vm.Target()), jvmtest.StartTrace[probeLine](t, "threads", vm.Target())
		if bytes.Equal(libjvmCode(t, vm), original) {
			t.Error("the probes cannot be seen in the traced JVM")
		}
		if other.Send(t, "threads 3"); !bytes.Equal(libjvmCode(t, other), original) {
			t.Error("the other JVM's code was changed")
		}
		events, _ := threads.Interrupt(t)
		if slices.ContainsFunc(events, func(e probeLine) bool { return strings.HasPrefix(e.Name, "a long name") }) {
			t.Errorf("the other JVM's threads were shown: %+v", events)
		}
		vm.Send(t, "contend")
		killed.Kill()
		// The kernel may finish with a link after its owner has gone.
		for deadline := time.Now().Add(20 * time.Second); !bytes.Equal(libjvmCode(t, vm), original); time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the code is not as it was")
			}
		}
		vm.Send(t, "contend")
	})
}

func TestTraceEndings(t *testing.T) {
	t.Parallel()
	vm := startTraced(t, jvmtest.Need(t, "21"))
	if _, summary := jvmtest.StartTrace[probeLine](t, "gc", "--duration", "50ms", vm.Target()).Wait(t, 0); summary.EndedBy != "duration" || !summary.Complete {
		t.Errorf("after --duration: %+v", summary)
	}

	const calls = 400_000
	library := vm.JDK.CompileC(t, "traced.c", "-shared", "-fPIC")
	trace := jvmtest.StartTrace[probeLine](t, "jni", "GetVersion", "--summary", "--max-overhead=0", vm.Target())
	signal := func(s syscall.Signal) { orFatal(s, trace.Process.Signal(s))(t) }
	signal(syscall.SIGSTOP)
	vm.Send(t, fmt.Sprint("jni ", library, " ", calls))
	vm.Kill()
	signal(syscall.SIGCONT)
	events, summary := trace.Wait(t, 6)
	if summary.EndedBy != "exit" || summary.Complete || summary.Lost == 0 || summary.Lost+summary.Count != calls || len(events) > 0 {
		t.Errorf("after %d calls that were not read in time: %+v", calls, summary)
	}
}

// withoutCapabilities runs jsa as root with some capabilities taken away.
func withoutCapabilities(t *testing.T, dropped string, args ...string) (exit int, output string) {
	t.Helper()
	if _, err := exec.LookPath("setpriv"); err != nil || os.Geteuid() != 0 {
		jvmtest.Skip(t, "needs root and setpriv")
	}
	cmd := exec.Command("setpriv", append([]string{"--bounding-set", dropped, jvmtest.Binary(t)}, args...)...)
	out, _ := cmd.CombinedOutput()
	return cmd.ProcessState.ExitCode(), string(out)
}

func TestTraceOfReplacedLibrary(t *testing.T) {
	jvmtest.NeedTracing(t)
	jdk, dir := jvmtest.Need(t, "21"), t.TempDir()
	original := libjvmFile(t, jdk)
	code := orFatal(os.ReadFile(original))(t)
	home := filepath.Join(dir, "jdk")
	if out, err := exec.Command("cp", "-rs", filepath.Join(original, "../../.."), home).CombinedOutput(); err != nil {
		t.Fatalf("cp: %v: %s", err, out)
	}
	library := filepath.Join(home, "lib/server/libjvm.so")
	replace := func(path string, content []byte) {
		orFatal(path, os.Remove(path))(t)
		orFatal(path, os.WriteFile(path, content, 0o755))(t)
	}
	// The launcher and libjvm find the JDK by their own real paths.
	for _, name := range []string{"bin/java", "lib/libjli.so", "lib/server/libjvm.so"} {
		replace(filepath.Join(home, name), orFatal(os.ReadFile(filepath.Join(home, name)))(t))
	}
	jdk.Home = home
	vm := startTraced(t, jdk)
	// Even the same bytes are another file, whose probes would never fire.
	replace(library, code)

	if _, summary := traceCommand(t, vm, "collect 0", "gc"); summary.Count != 1 {
		t.Errorf("through the original file: %+v", summary)
	}
	if exit, out := withoutCapabilities(t, "-sys_admin,-checkpoint_restore", "trace", "gc", "--duration", "1s", vm.Target()); exit != 3 || !strings.Contains(out, "replaced") {
		t.Errorf("without the original file: exit %d: %s", exit, out)
	}
}

func TestTraceNamesMissingCapabilities(t *testing.T) {
	vm := startTraced(t, jvmtest.Need(t, "21"))
	if exit, out := withoutCapabilities(t, "-sys_admin,-bpf", "trace", "gc", "--duration", "1s", vm.Target()); exit != 3 || !strings.Contains(out, "tracing needs CAP_") {
		t.Errorf("exit %d: %s", exit, out)
	}
}
