package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// A machine is what jsa is told of free memory, in MB, and on stdin.
type machine struct {
	available, limit, used int
	stdin                  string
}

// run runs jsa in the JVM's user namespace, with mounts of its own that show it the machine.
func (m machine) run(t *testing.T, vm *jvmtest.Process, args ...string) (_ jvmtest.Result, peakKB int64) {
	t.Helper()
	return m.runOn(t, vm, vm.Target(), args...)
}

func (m machine) runOn(t *testing.T, vm *jvmtest.Process, target string, args ...string) (_ jvmtest.Result, peakKB int64) {
	t.Helper()
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "cgroup/memory"), 0o755); err != nil {
		t.Fatal(err)
	}
	limit, used := fmt.Sprintln(int64(m.limit)<<20), fmt.Sprintln(int64(m.used)<<20)
	for name, text := range map[string]string{
		"meminfo":           fmt.Sprintf("MemAvailable: %d kB\n", m.available<<10),
		"cgroup/memory.max": limit, "cgroup/memory/memory.limit_in_bytes": limit,
		"cgroup/memory.current": used, "cgroup/memory/memory.usage_in_bytes": used,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	const script = `mount --bind "$0/meminfo" /proc/meminfo && mount --bind "$0/cgroup" /sys/fs/cgroup && exec "$@"`
	enter := []string{"-t", vm.Target(), "-U", "--preserve-credentials", "unshare", "-m", "sh", "-c", script, dir, jvmtest.Binary(t)}
	args = append(args, "--json", target)
	cmd := exec.CommandContext(t.Context(), "nsenter", append(enter, args...)...)
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(m.stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return jvmtest.Result{Args: args, Stdout: stdout.String(), Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()},
		cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
}

// startInNamespace starts a fixture where machine.run can reach it, and makes a directory on a disk.
func startInNamespace(t *testing.T, jdk jvmtest.JDK, f jvmtest.Fixture) (vm *jvmtest.Process, disk string) {
	if out, err := exec.Command("unshare", "-Urm", "mount", "--bind", "/proc/version", "/proc/meminfo").CombinedOutput(); err != nil {
		jvmtest.Skip(t, fmt.Sprintf("no mounts in a user namespace: %v %s", err, out))
	}
	// /tmp is a tmpfs on some distributions.
	disk, err := os.MkdirTemp("/var/tmp", "jsa-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(disk) })
	vm = jvmtest.Spawn(t, "unshare", slices.Concat([]string{"-Ur", jdk.Tool("java"), "-XX:-UsePerfData", "-cp", f.Compile(t)}, f.Flags, []string{f.Class}, f.Args)...)
	vm.Await(t, "READY")
	return vm, disk
}

const thinnedSource = `
public class Thinned {
    Thinned next;
    static Thinned head;

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 6_000_000; i++) {
            Thinned node = new Thinned();
            node.next = head;
            head = node;
        }
        for (Thinned node = head; node != null; node = node.next) {
            node.next = node.next.next;
        }
        System.gc();
        Fixture.serve();
    }
}`

// Once ZGC has moved 3 million small objects, its forwarding is as large as they are.
func TestForwardingCountsAgainstTheRoom(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Need(t, "17")
	vm, disk := startInNamespace(t, jdk, jvmtest.Fixture{Class: "Thinned", Source: thinnedSource, Flags: jdk.Flags(jvmtest.ZGC, "-Xms32m", "-Xmx2g", "-XX:-ZProactive")})
	small := machine{available: 60, limit: 8192}
	r, peak := small.run(t, vm, "histo", "--tmpdir", disk)
	if r.Exit != 1 || peak > max(int64(small.available)<<10, statusKB(t, os.Getpid(), "VmHWM")) {
		t.Errorf("jsa took %d of %d MB, want a refusal within them: %v", peak>>10, small.available, r)
	}
	// The copy alone would fit in memory, and has to make way.
	r, _ = machine{available: 380, limit: 8192}.run(t, vm, "histo", "--tmpdir", disk)
	if got := jvmtest.Decode[histoResult](t, r).rows().ByName()["Thinned"].Instances; r.Exit != 0 || got != 3_000_000 {
		t.Errorf("%d objects, want 3000000: %v", got, r)
	}
	checkMentions(t, r.Stderr, "stops")
}

func TestCaptureOnASmallMachine(t *testing.T) {
	t.Parallel()
	// 4 million objects take 120 MB.
	jdk := jvmtest.Any(t)
	vm, disk := startInNamespace(t, jdk, jvmtest.Fixture{Class: "Crowd", Flags: jdk.Flags(jvmtest.G1, "-Xmx256m"), Args: []string{"4000000"}})

	answer := func(m machine, dir string) jvmtest.Histogram {
		t.Helper()
		r, _ := m.run(t, vm, "histo", "--live", "--tmpdir", dir)
		if r.Exit != 0 {
			t.Fatalf("%+v: %v", m, r)
		}
		return jvmtest.Decode[histoResult](t, r).rows()
	}
	refused := func(m machine, dir string, words ...string) {
		t.Helper()
		r, _ := m.run(t, vm, "histo", "--live", "--tmpdir", dir)
		if pause := jvmtest.Decode[struct {
			MS *float64 `json:"pause_ms"`
		}](t, r).MS; r.Exit != 1 || pause == nil || *pause != 0 {
			t.Errorf("%+v: want exit 1 and no pause from %v", m, r)
		}
		checkMentions(t, r.Stderr, append(words, "not stopped")...)
	}

	roomy := machine{available: 8192, limit: 8192}
	want := answer(roomy, "/dev/shm")
	if got := want.ByName()["Crowd$Node"].Instances; got != 2_000_000 {
		t.Errorf("%d nodes, want 2000000", got)
	}
	for _, small := range []machine{{available: 100, limit: 8192}, {available: 8192, limit: 512, used: 420}} {
		// The file never has a name, but writes to it are reported to its directory.
		writes, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		if err == nil {
			t.Cleanup(func() { _ = unix.Close(writes) })
			_, err = unix.InotifyAddWatch(writes, disk, unix.IN_MODIFY)
		}
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, answer(small, disk)); diff != "" {
			t.Errorf("%+v (-in memory +in a file):\n%s", small, diff)
		}
		if _, err := unix.Read(writes, make([]byte, 4096)); err != nil {
			t.Errorf("%+v: no file was made in --tmpdir: %v", small, err)
		}
		if left, _ := os.ReadDir(disk); len(left) != 0 {
			t.Errorf("%+v: %v is left behind", small, left)
		}
		refused(small, "/dev/shm", "/dev/shm is a tmpfs", "--tmpdir")
	}
	r, _ := machine{available: 120, limit: 8192, stdin: "histo --live"}.run(t, vm, "shell", "--tmpdir", disk)
	if diff := cmp.Diff(want, jvmtest.Decode[histoResult](t, r).rows()); diff != "" {
		t.Errorf("%v\n(-in memory +in a shell's file):\n%s", r, diff)
	}
	refused(machine{available: 8192, limit: 512, used: 500}, disk, "memory limit")
	refused(roomy, disk+"/absent", disk+"/absent", "no such")
}

func TestCaptureIsSmallAndFirstToBeKilled(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Set{"25", "27"}, jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		const mostKB = 128 << 10
		initial := "-Xms4g"
		if gc == jvmtest.GenZGC {
			initial = "-Xms256m" // ZGC really takes what it commits
		}
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Idle", Flags: jdk.Flags(gc, initial, "-Xmx4g")})
		cmd := exec.Command(jvmtest.Binary(t), "histo", "--live", vm.Target())
		stdout, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		// Until it is waited for, a process that has ended keeps its score.
		_, _ = io.Copy(io.Discard, stdout)
		if score, err := os.ReadFile(fmt.Sprintf("/proc/%d/oom_score_adj", cmd.Process.Pid)); string(score) != "1000\n" {
			t.Errorf("oom_score_adj is %q, %v", score, err)
		}
		if err := cmd.Wait(); err != nil {
			t.Fatal(err)
		}
		// A child's peak starts at its parent's.
		inherited := statusKB(t, os.Getpid(), "VmHWM")
		if peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; peak > max(mostKB, inherited) {
			t.Errorf("jsa took %d MB for a nearly empty heap", peak>>10)
		}
	})
}

func TestManyBuffersOnASmallMachine(t *testing.T) {
	t.Parallel()
	const source = `public class Buffers {
    static final Object[] KEPT = new Object[500_000];
    public static void main(String[] args) throws Exception {
        for (int i = 0; i < KEPT.length; i++) KEPT[i] = java.nio.ByteBuffer.allocateDirect(8);
        Fixture.serve();
    }
}`
	jdk := jvmtest.Any(t)
	vm, disk := startInNamespace(t, jdk, jvmtest.Fixture{Class: "Buffers", Source: source, Flags: jdk.Flags(jvmtest.Serial, "-Xms400m", "-Xmx400m")})
	small := machine{available: 100, limit: 8192}
	r, _ := small.run(t, vm, "memory", "--tmpdir", disk)
	if r.Exit != 6 || jvmtest.Decode[rssTable](t, r).RSS == 0 || !strings.Contains(r.Stderr, "the owners of malloc are left out") {
		t.Errorf("want the parts without the owners from %v", r)
	}
	if r, _ = small.run(t, vm, "suspects", "--tmpdir", disk); r.Exit != 6 || !strings.Contains(r.Stderr, "outside the heap is left out") {
		t.Errorf("want the suspects of the heap alone from %v", r)
	}
}

func TestReportWithRoomForTheHeapAlone(t *testing.T) {
	t.Parallel()
	// It has over 100 MB of malloc.
	vm, disk := startInNamespace(t, jvmtest.Any(t), mallocs(t, nil))
	// A tmpfs will not do for a copy.
	file := filepath.Join(disk, "heap.html")
	r, _ := machine{available: 120, limit: 8192}.run(t, vm, "report", "--tmpdir", "/dev/shm", "-o", file)
	page, _ := os.ReadFile(file)
	if r.Exit != 0 || !strings.Contains(string(page), `id="classes"`) || strings.Contains(string(page), `id="memory"`) {
		t.Errorf("want a page without the RSS from %v", r)
	}
	checkMentions(t, r.Stderr, "the RSS is left out")
}
