package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
)

func needKernelCores(t *testing.T) {
	t.Helper()
	if pattern := strings.TrimSpace(string(readBytes(t, "/proc/sys/kernel/core_pattern"))); !strings.HasPrefix(pattern, "core") || strings.Contains(pattern, "/") {
		jvmtest.Skip(t, "cores do not go to the working directory: core_pattern is "+pattern)
	}
	needToRun(t, "prlimit", "--core=unlimited", "true")
}

func awaitCore(t *testing.T, pid int, dir string) string {
	t.Helper()
	pollUntil(t, "the core to be written", func() bool {
		status, err := procfs.Status(procfs.PID(pid))
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		return err != nil || status.State.Exited() && len(threads) <= 1
	})
	cores, _ := filepath.Glob(filepath.Join(dir, "core*"))
	if len(cores) != 1 {
		t.Fatalf("want one core, got %q", cores)
	}
	return cores[0]
}

// kernelCore ends a process with a signal that the JVM does not handle, so that nothing in it changes.
func kernelCore(t *testing.T, pid int, dir string) string {
	t.Helper()
	needKernelCores(t)
	mustRun(t, "prlimit", "--core=unlimited", "--pid", strconv.Itoa(pid))
	sendSignal(t, pid, unix.SIGABRT)
	return awaitCore(t, pid, dir)
}

func gcore(t *testing.T, pid int) string {
	t.Helper()
	needToRun(t, "gdb", "--version")
	name := filepath.Join(t.TempDir(), "gcore")
	mustRun(t, "gdb", "-batch", "-nx", "--readnever", "-iex", "set debuginfod enabled off", "-iex", "set auto-solib-add off", "-p", strconv.Itoa(pid), "-ex", "gcore "+name)
	return name
}

// leaveOutFiles sets the kernel's default, which the JVM widens from JDK 11 on.
func leaveOutFiles(t *testing.T, pid int) {
	t.Helper()
	if err := os.WriteFile(fmt.Sprintf("/proc/%d/coredump_filter", pid), []byte("0x33"), 0); err != nil {
		t.Fatal(err)
	}
}

func TestCoreGivesTheLiveAnswers(t *testing.T) {
	t.Parallel()
	type row struct {
		jdk           string
		gc            jvmtest.Collector
		narrow, gcore bool
	}
	jvmtest.EachRow(t, []row{
		{"8", jvmtest.CMS, true, true},
		{"11", jvmtest.Parallel, true, false},
		{"17", jvmtest.ZGC, true, false},
		{"21", jvmtest.Shenandoah, true, false},
		{"21", jvmtest.Serial, false, true},
		{"25", jvmtest.G1, true, true},
		{"25", jvmtest.GenZGC, false, false},
		{"26", jvmtest.G1, true, false},
		{"27", jvmtest.Parallel, true, false},
		{"27", jvmtest.GenZGC, false, false},
	}, func(t *testing.T, c row) {
		jdk := jvmtest.Need(t, c.jdk)
		if !jdk.Has(c.gc) {
			jvmtest.Skip(t, "this build lacks the collector")
		}
		vm := startStill(t, jdk, c.gc)
		if c.narrow {
			leaveOutFiles(t, vm.PID)
		}
		live, rss := readAnswers(t, vm.Target()), statusKB(t, vm.PID, "VmRSS")
		if c.gcore {
			t.Run("gcore", func(t *testing.T) { live.check(t, gcore(t, vm.PID)) })
		}
		core := kernelCore(t, vm.PID, vm.Dir)
		live.check(t, core)
		snap := takeSnapshot(t, core)
		checkSnapshotSize(t, snap.Bytes, rss)
		live.check(t, snap.File)
	})
}

func TestCoreOfOutOfMemoryCrash(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		needKernelCores(t)
		command := stillCommand(t, jdk, jvmtest.G1, "-XX:+CrashOnOutOfMemoryError")
		crashing := jvmtest.Spawn(t, "prlimit", slices.Concat([]string{"--core=unlimited"}, command, []string{"starve"})...)
		core := awaitCore(t, crashing.PID, crashing.Dir)
		checkMentions(t, crashing.Output(), "OutOfMemoryError")
		checkStillItems(t, core)
		const hoarded = 32 << 20
		if got := jvmtest.JSON[histoResult](t, "histo", "--live", core).rows().ByName()["[B"]; got.Bytes < hoarded {
			t.Errorf("the byte arrays that filled the heap come to %+v", got)
		}
	})
}

func TestCoreFromAnotherPIDNamespace(t *testing.T) {
	t.Parallel()
	unshare := []string{"unshare", "--map-root-user", "--pid", "--kill-child"}
	needToRun(t, append(unshare, "true")...)
	// The first process of a namespace ignores SIGABRT, so the JVM is the second. /proc is still the host's.
	const script = `(read pid rest </proc/self/stat; echo $pid >pid; exec "$@"); true`
	outer := jvmtest.Spawn(t, unshare[0], slices.Concat(unshare[1:], []string{"sh", "-c", script, "sh"}, stillCommand(t, jvmtest.Any(t), jvmtest.G1))...)
	outer.Await(t, "READY")
	target := strings.TrimSpace(string(readBytes(t, filepath.Join(outer.Dir, "pid"))))
	pid, _ := strconv.Atoi(target)
	awaitReadingStdin(t, pid)
	leaveOutFiles(t, pid)
	live := readAnswers(t, target)
	live.check(t, takeSnapshot(t, target).File)
	live.check(t, kernelCore(t, pid, outer.Dir))
}

// JDK 8's core lacks the names in libjvm's tables.
func TestCoreNeedsItsLibjvm(t *testing.T) {
	t.Parallel()
	vm := startStill(t, disposableJDK(t, jvmtest.Need(t, "8")), jvmtest.Serial)
	libjvm, live := mappedLibjvm(t, vm), readAnswers(t, vm.Target())
	core := kernelCore(t, vm.PID, vm.Dir)

	t.Run("compressed", func(t *testing.T) {
		for tool, suffix := range map[string]string{"gzip": ".gz", "zstd": ".zst"} {
			needToRun(t, tool, "--version")
			mustRun(t, tool, "-1", "-k", core)
			checkStillItems(t, core+suffix)
			mustRun(t, "truncate", "--size=-5000", core+suffix)
			if r := jvmtest.Run(t, "histo", core+suffix); r.Exit != 6 || !strings.Contains(r.Stderr, "cut short") {
				t.Errorf("%s, cut short: exit %d: %s", tool, r.Exit, r.Stderr)
			}
		}
	})

	sysroot := t.TempDir()
	mustRun(t, "mv", libjvm, sysroot)
	checkRefused := func(why string) {
		t.Helper()
		checkMentions(t, jvmtest.Fails(t, 1, "histo", core), libjvm, why, "--sysroot")
		live.check(t, "--sysroot", sysroot, core)
	}
	checkRefused("missing")
	mustRun(t, "cp", libjvmOf(t, jvmtest.Need(t, "11")), libjvm)
	checkRefused("another build")

	// The first thread's stack comes last, and no Java code runs on it.
	mustRun(t, "truncate", "--size=-50000", core)
	got := jvmtest.Run(t, "instances", "--json", "--sysroot", sysroot, "Still$Item", core)
	if r := jvmtest.Decode[instancesResult](t, got); got.Exit != 6 || r.Count != stillItems {
		t.Errorf("cut short: exit %d and %d items: %s", got.Exit, r.Count, got.Stderr)
	}
	mustRun(t, "truncate", "--size=10M", core)
	checkMentions(t, jvmtest.Fails(t, 6, "histo", core), "cut short")
}

// Unless the JVM has relocated it, a core with the kernel's default filter lacks much of the class archive.
func TestCoreNeedsItsClassArchive(t *testing.T) {
	t.Parallel()
	vm := startStill(t, disposableJDK(t, jvmtest.Need(t, "25")), jvmtest.Serial, "-XX:ArchiveRelocationMode=0")
	archive := filepath.Join(filepath.Dir(mappedLibjvm(t, vm)), "classes.jsa")
	leaveOutFiles(t, vm.PID)
	core := kernelCore(t, vm.PID, vm.Dir)
	checkStillItems(t, core)
	mustRun(t, "rm", archive)
	for _, command := range [][]string{{"histo"}, {"histo", "--live"}, {"layout", "java.lang.String"}, {"snapshot", "-o", os.DevNull}} {
		checkMentions(t, jvmtest.Fails(t, 1, append(command, core)...), archive, "--sysroot")
	}
	stack := jvmtest.Run(t, "stack", core)
	checkMentions(t, stack.Stderr, archive)
	for line := range strings.Lines(stack.Stderr) {
		if strings.Count(line, archive) > 1 {
			t.Errorf("stack repeats itself in %q", line)
		}
	}
	mustRun(t, "cp", filepath.Join(filepath.Dir(libjvmOf(t, jvmtest.Need(t, "21"))), "classes.jsa"), archive)
	checkMentions(t, jvmtest.Fails(t, 1, "histo", core), archive, "another build")
}

func TestFilesThatAreNoCores(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ content, says string }{
		"empty":     {"", "empty"},
		"notes.txt": {"some words\n", "not a core"},
		"app.phd":   {"\x00\x12portable heap dump", "OpenJ9"},
		"core.xz":   {"\xfd7zXZ\x00", "xz -d"},
	} {
		checkTargetRefused(t, writeProgram(t, name, []byte(c.content)), name, c.says)
	}
	checkTargetRefused(t, jvmtest.Binary(t), "not a core")
	checkTargetRefused(t, t.TempDir(), "directory")
	shell := jvmtest.Spawn(t, "sh", "-c", "echo READY; read line")
	shell.Await(t, "READY")
	checkTargetRefused(t, kernelCore(t, shell.PID, shell.Dir), "not a HotSpot JVM")
}
