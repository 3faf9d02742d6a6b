package e2e

import (
	"bytes"
	"debug/elf"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type snapshotResult struct {
	jvmtest.Outcome
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
	PID   int    `json:"pid"`
}

func takeSnapshot(t *testing.T, target string) snapshotResult {
	t.Helper()
	name := filepath.Join(t.TempDir(), "app.snap")
	r := jvmtest.JSON[snapshotResult](t, "snapshot", target, "-o", name)
	if info, err := os.Stat(name); err != nil || r.File != name || info.Size() != r.Bytes || info.Mode() != 0o600 {
		t.Fatalf("the result is %+v, and the file %+v: %v", r, info, err)
	}
	return r
}

func checkSnapshotSize(t *testing.T, bytes, rssKB int64) {
	t.Helper()
	if limit := rssKB<<10*12/10 + 64<<20; bytes > limit {
		t.Errorf("the snapshot has %d bytes, over the limit of %d", bytes, limit)
	}
}

func checkSnapshotStandsAlone(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, removeJDK bool, flags ...string) {
	if removeJDK {
		jdk = disposableJDK(t, jdk)
	}
	vm := startStill(t, jdk, gc, flags...)
	// Pages of files are left out, since they are shared and can be dropped.
	resident := func() int64 { return statusKB(t, vm.PID, "RssAnon") + statusKB(t, vm.PID, "RssShmem") }
	const slackKB = 128
	before, rss := resident(), statusKB(t, vm.PID, "VmRSS")
	snap := takeSnapshot(t, vm.Target())
	if after := resident(); after > before+slackKB {
		t.Errorf("the JVM's RSS rose from %d to %d KB", before, after)
	}
	checkSnapshotSize(t, snap.Bytes, rss)
	live := readAnswers(t, vm.Target())
	if removeJDK {
		mappedLibjvm(t, vm)
		mustRun(t, "rm", "-r", jdk.Home)
	}
	vm.Kill()
	live.check(t, snap.File)
	checkStillItems(t, snap.File)
}

func TestSnapshotGivesTheLiveAnswers(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Matrix, jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		checkSnapshotStandsAlone(t, jdk, gc, gc == jvmtest.G1)
	})
	jvmtest.Each(t, jvmtest.Smoke, func(t *testing.T, jdk jvmtest.JDK) { checkSnapshotStandsAlone(t, jdk, jvmtest.G1, false) })
	t.Run("class archive mapped in place", func(t *testing.T) {
		checkSnapshotStandsAlone(t, jvmtest.Need(t, "25"), jvmtest.G1, true, "-XX:ArchiveRelocationMode=0", "-XX:+UseCompactObjectHeaders")
	})
}

func TestSnapshotOfBusyJVMIsComplete(t *testing.T) {
	collectors := []jvmtest.Collector{jvmtest.Parallel, jvmtest.CMS, jvmtest.G1, jvmtest.Shenandoah, jvmtest.GenZGC}
	jvmtest.EachCollector(t, jvmtest.Set{"8", "25", "27"}, collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := startBusy(t, jdk, gc)
		snap := takeSnapshot(t, vm.Target())
		vm.Kill()
		for _, command := range []string{"histo", "histo --live"} {
			got := jvmtest.JSON[histoResult](t, append(strings.Fields(command), snap.File)...)
			if wrong := miscounted(t, got.rows(), vm.Truth); wrong != "" {
				t.Errorf("%s: %s", command, wrong)
			}
		}
	})
}

func TestSnapshotInsideACollectionIsPartial(t *testing.T) {
	vm := startStarving(t, jvmtest.Need(t, "25"), jvmtest.Serial)
	suspendIn(t, vm, "Pause Full", func() bool {
		if histoOfSuspended(t, vm).Complete {
			return false
		}
		r := jvmtest.Run(t, "snapshot", vm.Target(), "-o", filepath.Join(t.TempDir(), "app.snap"))
		if r.Exit != exitPartial || !strings.Contains(r.Stderr, "inside a garbage collection") {
			t.Errorf("want a partial snapshot from %v", r)
		}
		return true
	})
}

func TestSnapshotAsAFile(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Any(t)
	vm := startStill(t, jdk, jvmtest.G1)
	snap, live := takeSnapshot(t, vm.Target()), readAnswers(t, vm.Target())
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", vm.PID))
	scratch := func(name string) string { return filepath.Join(t.TempDir(), name) }

	t.Run("readelf", func(t *testing.T) {
		needToRun(t, "readelf", "--version")
		cmd := exec.Command("readelf", "--file-header", "--segments", "--notes", snap.File)
		var complaints bytes.Buffer
		cmd.Stderr = &complaints
		out, err := cmd.Output()
		if got := bytes.Count(out, []byte("NT_PRSTATUS")); err != nil || complaints.Len() > 0 || got != len(threads) {
			t.Errorf("%d threads, want %d: %v %s", got, len(threads), err, &complaints)
		}
	})
	t.Run("gdb", func(t *testing.T) {
		needToRun(t, "gdb", "--version")
		out, err := exec.Command("gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", "-ex", "thread apply all bt 12", jdk.Tool("java"), snap.File).CombinedOutput()
		stacks := regexp.MustCompile(`(?m)^Thread \d+ `).Split(string(out), -1)[1:]
		if err != nil || len(stacks) != len(threads) {
			t.Fatalf("%d threads, want %d: %v\n%s", len(stacks), len(threads), err, out)
		}
		named := regexp.MustCompile(` in \w.* from \S+/lib(jvm|jli|java)\.so`)
		for _, stack := range stacks {
			if !named.MatchString(stack) {
				t.Errorf("no function of the JDK is named in thread %s", stack)
			}
		}
	})
	t.Run("of a snapshot", func(t *testing.T) {
		again := takeSnapshot(t, snap.File)
		if again.PID != vm.PID || again.PauseMS != 0 {
			t.Errorf("%+v, want process %d and no pause", again, vm.PID)
		}
		live.check(t, again.File)
	})
	t.Run("gzip", func(t *testing.T) {
		name := scratch("app.snap.gz")
		if r := jvmtest.JSON[snapshotResult](t, "snapshot", vm.Target(), "-o", name); r.Bytes != int64(len(readBytes(t, name))) || r.Bytes > snap.Bytes/2 {
			t.Errorf("%+v, from %d bytes", r, snap.Bytes)
		}
		mustRun(t, "gzip", "--test", name)
		checkStillItems(t, name)
		data := readBytes(t, name)
		data[len(data)-5] ^= 1 // in the checksum
		checkMentions(t, jvmtest.Fails(t, codeBadTarget, "histo", writeProgram(t, "flipped.gz", data)), "damaged")
	})
	t.Run("stdout", func(t *testing.T) {
		r := jvmtest.Run(t, "snapshot", vm.Target(), "-o", "-")
		checkMentions(t, r.Stderr, "wrote", "stdout", "paused")
		checkStillItems(t, writeProgram(t, "streamed", []byte(r.Stdout)))
		if r := jvmtest.Run(t, "snapshot", "--json", vm.Target(), "-o", "-"); r.Exit != codeUsage {
			t.Error(r)
		}
	})
	t.Run("terminal", func(t *testing.T) {
		terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
		if err != nil {
			jvmtest.Skip(t, err.Error())
		}
		defer terminal.Close()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), jvmtest.Binary(t), "snapshot", "no-such-jvm", "-o", "-")
		cmd.Stdout, cmd.Stderr = terminal, &stderr
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != codeUsage || !strings.Contains(stderr.String(), "terminal") {
			t.Errorf("%v: %s", cmd.ProcessState, &stderr)
		}
	})
	t.Run("exists", func(t *testing.T) {
		// Fails wants one line, so there was no pause.
		checkMentions(t, jvmtest.Fails(t, 1, "snapshot", vm.Target(), "-o", snap.File), "exists", "--force")
	})
	t.Run("killed", func(t *testing.T) {
		for _, signal := range []unix.Signal{unix.SIGKILL, unix.SIGINT} {
			dir := t.TempDir()
			run := startJsa(t, "snapshot", vm.Target(), "-o", filepath.Join(dir, "app.snap"))
			pollUntil(t, "jsa to begin the file", func() bool { return run.ended() || holdsFileIn(run.Process.Pid, dir) })
			sendSignal(t, run.Process.Pid, signal)
			run.result(t)
			// On a slow day the signal comes too late.
			left, _ := os.ReadDir(dir)
			for _, entry := range left {
				checkStillItems(t, filepath.Join(dir, entry.Name()))
			}
		}
	})
	t.Run("cut short", func(t *testing.T) { checkCutShort(t, readBytes(t, snap.File)) })
}

func holdsFileIn(pid int, dir string) bool {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, link := range links {
		if to, _ := os.Readlink(link); filepath.Dir(to) == dir {
			return true
		}
	}
	return false
}

func TestSnapshotThatHasLostItsWholeHeap(t *testing.T) {
	jdk := jvmtest.Any(t)
	t.Parallel()
	name := filepath.Join(t.TempDir(), "app.snap")
	jvmtest.Text(t, "snapshot", startStill(t, jdk, jvmtest.G1).Target(), "-o", name)
	file, err := elf.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	// The heap lies last in the file, and just below 4 GB.
	first := uint64(math.MaxInt64)
	for _, segment := range file.Progs {
		if 0xf0000000 <= segment.Vaddr && segment.Vaddr < 1<<32 && segment.Filesz > 0 {
			first = min(first, segment.Off)
		}
	}
	if err := os.Truncate(name, int64(first)); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"histo", "histo --live", "retained"} {
		if r := jvmtest.Run(t, append(strings.Fields(line), name)...); r.Exit != 6 || !strings.Contains(r.Stderr, "cut short") {
			t.Errorf("want a partial answer from %v", r)
		}
	}
}

func checkCutShort(t *testing.T, whole []byte) {
	name := writeProgram(t, "cut", whole)
	all := jvmtest.JSON[histoResult](t, "histo", name)
	for i, size := range []int{len(whole) - 1<<20, len(whole) * 4 / 5, len(whole) / 2, 1 << 20, 100 << 10} {
		if err := os.Truncate(name, int64(size)); err != nil {
			t.Fatal(err)
		}
		for _, c := range readingCommands {
			if r := jvmtest.Run(t, append(strings.Fields(c.line), name)...); r.Exit != 6 || !strings.Contains(r.Stderr, "cut short") {
				t.Errorf("at %d bytes: exit %d from %s: %s", size, r.Exit, c.line, r.Stderr)
			}
		}
		// The heap comes last in a snapshot.
		if i == 0 {
			got := jvmtest.Decode[histoResult](t, jvmtest.Run(t, "histo", "--json", name))
			if got.Complete || got.SkippedBytes == 0 || got.TotalInstances == 0 || got.TotalInstances >= all.TotalInstances {
				t.Errorf("%d of %d objects, %d bytes skipped: %+v", got.TotalInstances, all.TotalInstances, got.SkippedBytes, got.Outcome)
			}
		}
	}
}

// inOwnMounts runs a script that may mount, with jsa as $0, in the user namespace of a JVM from startInNamespace.
func inOwnMounts(t *testing.T, vm *jvmtest.Process, script string, args ...string) string {
	t.Helper()
	enter := []string{"-t", vm.Target(), "-U", "--preserve-credentials", "unshare", "-m", "sh", "-ec", script, jvmtest.Binary(t), vm.Target()}
	out, err := exec.CommandContext(t.Context(), "nsenter", append(enter, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

var smallStill = jvmtest.Fixture{Class: "Still", Flags: []string{"-Xmx64m", "-Xint"}}

func TestSnapshotWithoutAPageMap(t *testing.T) {
	t.Parallel()
	// JDK 27 runs on a glibc that puts guard pages inside the mappings of stacks.
	jvmtest.Each(t, jvmtest.Set{"25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm, disk := startInNamespace(t, jdk, smallStill)
		awaitReadingStdin(t, vm.PID)
		// Not even root can open a socket.
		socket, name := filepath.Join(disk, "socket"), filepath.Join(disk, "app.snap")
		listener, err := net.Listen("unix", socket)
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		before, rss := statusKB(t, vm.PID, "RssAnon"), statusKB(t, vm.PID, "VmRSS")
		inOwnMounts(t, vm, `mount --bind "$2" /proc/$1/pagemap; "$0" snapshot $1 -o "$3"`, socket, name)
		if after := statusKB(t, vm.PID, "RssAnon"); after > before+128 {
			t.Errorf("the JVM's RSS rose from %d to %d KB", before, after)
		}
		checkSnapshotSize(t, int64(len(readBytes(t, name))), rss)
		readAnswers(t, vm.Target()).check(t, name)
	})
}

func TestSnapshotOnALimitedMachine(t *testing.T) {
	t.Parallel()
	vm, _ := startInNamespace(t, jvmtest.Any(t), smallStill)
	const script = `mount -t tmpfs -o size=$3 none "$2"; [ -z "$5" ] || mount --bind "$5" /proc/meminfo
"$0" snapshot $1 -o "$2/$4" || echo "exit $?"; echo "left: [$(ls -A "$2")]"`
	for name, c := range map[string]struct {
		size, file, meminfo, says string
		stops                     bool
	}{
		"full disk":              {size: "8m", file: "app.snap", says: "no space left"},
		"full while compressing": {size: "8m", file: "app.gz", says: "no space left", stops: true},
		"tmpfs beyond memory":    {size: "1g", file: "app.snap", meminfo: writeProgram(t, "meminfo", []byte("MemAvailable: 100000 kB\n")), says: "counts as memory"},
	} {
		t.Run(name, func(t *testing.T) {
			out := inOwnMounts(t, vm, script, t.TempDir(), c.size, c.file, c.meminfo)
			checkMentions(t, out, c.says, "exit 1", "left: []")
			if strings.Contains(out, "paused") != c.stops {
				t.Errorf("want a stop: %t\n%s", c.stops, out)
			}
		})
	}
}
