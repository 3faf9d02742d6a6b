package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// containedCommands is what every case runs, each with --json, against the Contained fixture.
var containedCommands = []struct {
	command string
	check   func(*testing.T, jvmtest.Result, jvmtest.Truth)
}{
	{"compressed-refs", checkContainedRefs},
	{"layout Contained.Parcel", checkContainedLayout},
	{"inspect Contained.parcels[77].label", checkContainedLabel},
	{"histo", checkContainedCounts},
	{"histo --live", checkContainedCounts},
	{"stack", containedSays(`"name": "main"`, `"class": "Contained"`, `"cpu_ms"`)},
	{"info", containedSays(`"command": "`, `"uptime_ms"`, `"max": 67108864`)},
	{"memory", containedSays(`"rss_bytes"`, `"name": "native"`)},
	{"flags MaxHeapSize", containedSays(`"value": 67108864`)},
	{"props", containedSays(`"java.specification.version": "21"`)},
	{"classes Contained.Parcel", containedSays(`"name": "Contained$Parcel"`)},
	{"loaders", containedSays(`"name": "app"`)},
	{"vmstructs Klass", containedSays(`"name": "_super"`)},
}

func containedSays(parts ...string) func(*testing.T, jvmtest.Result, jvmtest.Truth) {
	return func(t *testing.T, r jvmtest.Result, _ jvmtest.Truth) {
		for _, part := range parts {
			if !strings.Contains(r.Stdout, part) {
				t.Errorf("want %s from %v", part, r)
			}
		}
	}
}

func checkContainedRefs(t *testing.T, r jvmtest.Result, truth jvmtest.Truth) {
	if got := jvmtest.Decode[refsResult](t, r); got.HeaderSize != truth.Int(t, "header size") || got.Oops.Size != truth.Int(t, "reference size") {
		t.Errorf("got %+v, and Unsafe says %v", got, truth)
	}
}

func checkContainedLayout(t *testing.T, r jvmtest.Result, truth jvmtest.Truth) {
	classes := jvmtest.Decode[struct{ Classes []classLayout }](t, r).Classes
	if len(classes) != 1 || len(classes[0].Fields) != 3 {
		t.Fatalf("want one class with three fields from %v", r)
	}
	for _, f := range classes[0].Fields {
		if want := truth.Int(t, "offset "+f.Name); f.Offset != want {
			t.Errorf("%s is at %d, and Unsafe says %d", f.Name, f.Offset, want)
		}
	}
}

func checkContainedLabel(t *testing.T, r jvmtest.Result, truth jvmtest.Truth) {
	if got, want := jvmtest.Decode[struct{ Result inspected }](t, r).Result.Value, truth.Get(t, "label"); got != want {
		t.Errorf("got %v, want %q", got, want)
	}
}

func checkContainedCounts(t *testing.T, r jvmtest.Result, truth jvmtest.Truth) {
	checkKnownCounts(t, jvmtest.Decode[histoResult](t, r).rows(), truth)
}

// checkContained runs all the commands on the target, with jsa behind the wrapper if there is one.
func checkContained(t *testing.T, vm *jvmtest.JVM, target string, wrapper ...string) {
	t.Helper()
	checkContainedWith(t, vm, target, slices.Concat(wrapper, []string{jvmtest.Binary(t)}))
}

func checkContainedWith(t *testing.T, vm *jvmtest.JVM, target string, jsa []string) {
	t.Helper()
	for _, c := range containedCommands {
		args := slices.Concat(jsa, strings.Fields(c.command), []string{"--json", target})
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		r := jvmtest.Result{Args: args, Stdout: string(out), Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
		if err != nil || !jvmtest.Decode[jvmtest.Outcome](t, r).Complete {
			t.Errorf("want a complete answer from %v", r)
			continue
		}
		c.check(t, r, vm.Truth)
	}
}

func containedOptions(t *testing.T) []string {
	return []string{
		"-Xmx64m", "-Xint", "-XX:-UsePerfData", "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
		"-Djava.class.path=" + jvmtest.Fixture{Class: "Contained"}.Compile(t),
	}
}

func startContained(t *testing.T, command ...string) *jvmtest.JVM {
	t.Helper()
	vm := &jvmtest.JVM{Process: jvmtest.Spawn(t, command[0], command[1:]...)}
	vm.Await(t, "READY")
	vm.Truth = vm.Send(t, "truth")
	return vm
}

func containedJava(t *testing.T, home string) []string {
	return slices.Concat([]string{filepath.Join(home, "bin/java")}, containedOptions(t), []string{"Contained"})
}

func mustRun(t *testing.T, command ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%q: %v\n%s", command, err, out)
	}
}

func libjvmOf(t *testing.T, jdk jvmtest.JDK) string {
	t.Helper()
	java, err := filepath.EvalSymlinks(jdk.Tool("java"))
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(java, "../..", libjvmInHome)
}

const libjvmInHome = "lib/server/libjvm.so"

// containerScript shows the image at a path that is empty outside, notes its pid on the host, and becomes the JVM.
const containerScript = `set -e
read pid rest </proc/self/stat; echo $pid >pid
mount -t proc proc /proc; mount --bind "$1" "$2"; shift 2; exec "$@"`

func TestContainers(t *testing.T) {
	t.Parallel()
	jdk, image := jvmtest.Need(t, "21"), filepath.Join(t.TempDir(), "image")
	mustRun(t, jdk.Tool("jlink"), "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "--add-modules", "java.base", "--output", image)
	// The files of a copy are hard links: replace them, and never write to them.
	copyImage := func(t *testing.T, name string) string {
		home := filepath.Join(t.TempDir(), name)
		mustRun(t, "cp", "-al", image, home)
		return home
	}

	t.Run("only java.base", func(t *testing.T) {
		vm := startContained(t, containedJava(t, image)...)
		if n := vm.Truth.Int(t, "modules"); n != 1 {
			t.Fatalf("the image has %d modules", n)
		}
		checkContained(t, vm, vm.Target())
	})
	t.Run("spaces in the path", func(t *testing.T) {
		vm := startContained(t, containedJava(t, copyImage(t, " my  jdk (deleted) "))...)
		checkContained(t, vm, vm.Target())
	})
	t.Run("deleted", func(t *testing.T) {
		home := copyImage(t, "jdk")
		vm := startContained(t, containedJava(t, home)...)
		mustRun(t, "rm", "-r", home)
		checkContained(t, vm, vm.Target())
	})
	t.Run("replaced by another version", func(t *testing.T) {
		home := copyImage(t, "jdk")
		vm := startContained(t, containedJava(t, home)...)
		mustRun(t, "cp", "--remove-destination", libjvmOf(t, jvmtest.Need(t, "11")), filepath.Join(home, libjvmInHome))
		checkContained(t, vm, vm.Target())
	})
	t.Run("stripped", func(t *testing.T) {
		needToRun(t, "strip", "--version")
		home := copyImage(t, "jdk")
		mustRun(t, "rm", filepath.Join(home, libjvmInHome))
		mustRun(t, "strip", "--strip-all", "-o", filepath.Join(home, libjvmInHome), filepath.Join(image, libjvmInHome))
		vm := startContained(t, containedJava(t, home)...)
		checkContained(t, vm, vm.Target())
	})
	t.Run("embedded through JNI", func(t *testing.T) {
		vm := startContained(t, append([]string{jdk.CompileC(t, "embed.c", "-ldl"), libjvmOf(t, jdk), "Contained"}, containedOptions(t)...)...)
		checkContained(t, vm, vm.Target())
	})
	for _, gc := range []jvmtest.Collector{jvmtest.G1, jvmtest.ZGC} {
		t.Run("pid 1 in namespaces of its own/"+string(gc), func(t *testing.T) { checkInNamespaces(t, image, jdk.Flags(gc)) })
	}
}

func checkInNamespaces(t *testing.T, image string, flags []string) {
	unshare := []string{"unshare", "--map-root-user", "--pid", "--mount", "--kill-child"}
	needToRun(t, append(unshare, "mount", "-t", "proc", "proc", "/proc")...)
	inside := t.TempDir()
	java := slices.Insert(containedJava(t, inside), 1, append([]string{"-XX:+UnlockExperimentalVMOptions"}, flags...)...)
	vm := startContained(t, slices.Concat(unshare, []string{"sh", "-c", containerScript, "sh", image, inside}, java)...)
	if pid := vm.Truth.Int(t, "own pid"); pid != 1 {
		t.Fatalf("the JVM is process %d", pid)
	}
	noted, err := os.ReadFile(filepath.Join(vm.Dir, "pid"))
	if err != nil {
		t.Fatal(err)
	}
	pid := strings.TrimSpace(string(noted))
	t.Run("from the host", func(t *testing.T) { checkContained(t, vm, pid) })
	t.Run("from a sidecar", func(t *testing.T) {
		enter := []string{"nsenter", "--target", pid, "--pid"}
		if os.Geteuid() != 0 {
			// Only root can join a pid namespace without the user namespace that owns it.
			enter = append(enter, "--user", "--preserve-credentials")
		}
		enter = append(enter, "unshare", "--mount-proc")
		needToRun(t, append(enter, "true")...)
		checkContained(t, vm, "1", enter...)
		checkContained(t, vm, "Contained", enter...)
	})
}
