package e2e

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type rssPart struct {
	Name     string
	Count    int
	Resident int64 `json:"resident_bytes"`
	Size     int64 `json:"size_bytes"`
	Details  []rssPart
}

type rssTable struct {
	jvmtest.Outcome
	RSS       int64 `json:"rss_bytes"`
	KernelRSS int64 `json:"kernel_rss_bytes"`
	Repeated  int64 `json:"repeated_bytes"`
	Unmapped  int64 `json:"unmapped_bytes"`
	Limit     int64 `json:"limit_bytes"`
	Parts     []rssPart
}

func partNamed(parts []rssPart, name string) rssPart {
	if i := slices.IndexFunc(parts, func(p rssPart) bool { return p.Name == name }); i >= 0 {
		return parts[i]
	}
	return rssPart{}
}

// checkNear allows 0.5% of the RSS.
func (table rssTable) checkNear(t *testing.T, what string, got, want int64) {
	t.Helper()
	if max(got-want, want-got) > table.RSS/200 {
		t.Errorf("%s: got %d KB, want %d KB, in an RSS of %d KB", what, got>>10, want>>10, table.RSS>>10)
	}
}

// startResident leaves a JVM in which no page comes or goes by itself.
func startResident(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, flags ...string) *jvmtest.JVM {
	flags = append([]string{"-Xint", "-Xms256m", "-Xmx256m", "-XX:+UnlockExperimentalVMOptions"}, jdk.Flags(gc, flags...)...)
	if gc == jvmtest.ZGC || gc == jvmtest.GenZGC {
		// A tenth of the largest heap would set off a cycle.
		flags = append(flags, "-XX:-ZProactive", "-Xmx1g")
	}
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Resident", Flags: flags})
	awaitReadingStdin(t, vm.PID)
	return vm
}

// smapsByPart sums the kernel's figures for the parts that have whole mappings, and under "" for all.
// Only the JVM maps ZGC's heap, so there Pss counts each page once.
func smapsByPart(t *testing.T, pid int) map[string]int64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps", pid))
	if err != nil {
		t.Fatal(err)
	}
	sums := map[string]int64{}
	for _, m := range regexp.MustCompile(`(?m)^[0-9a-f]+-\S+ \S+ \S+ \S+ \S+ *(.*)\n(?:.*\n)*?Rss: +(\d+) kB\nPss: +(\d+)`).FindAllStringSubmatch(string(text), -1) {
		rss, _ := strconv.ParseInt(m[2], 10, 64)
		pss, _ := strconv.ParseInt(m[3], 10, 64)
		sums["kernel"] += rss << 10
		switch name := m[1]; {
		case strings.Contains(name, "java_heap"):
			rss = pss
			sums["heap"] += rss << 10
		case strings.Contains(name, ".so") || strings.HasSuffix(name, "/java"):
			sums["libraries"] += rss << 10
		case strings.HasPrefix(name, "/") && !strings.HasSuffix(name, ".jsa"):
			sums["mapped_files"] += rss << 10
		}
		sums[""] += rss << 10
	}
	return sums
}

// heapFileBytes returns what the kernel has allocated for ZGC's heap.
func heapFileBytes(t *testing.T, pid int) int64 {
	open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, fd := range open {
		var stat syscall.Stat_t
		if name, _ := os.Readlink(fd); strings.Contains(name, "java_heap") && syscall.Stat(fd, &stat) == nil {
			return stat.Blocks * 512
		}
	}
	t.Fatal("the JVM has no heap file")
	return 0
}

func TestMemoryAgreesWithTheKernel(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Matrix, jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := startResident(t, jdk, gc)
		before := smapsByPart(t, vm.PID)
		table := jvmtest.JSON[rssTable](t, "memory", vm.Target())
		kernel := smapsByPart(t, vm.PID)
		if kernel["kernel"] > before["kernel"]+before["kernel"]/100 {
			t.Errorf("looking raised the RSS from %d to %d KB", before["kernel"]>>10, kernel["kernel"]>>10)
		}
		var sum int64
		for _, p := range table.Parts {
			sum += p.Resident
		}
		if sum != table.RSS {
			t.Errorf("the parts sum to %d, and the RSS is %d", sum, table.RSS)
		}
		table.checkNear(t, "the RSS", table.RSS, kernel[""])
		table.checkNear(t, "the RSS with repeats", table.RSS+table.Repeated, kernel["kernel"])
		table.checkNear(t, "mapped files", partNamed(table.Parts, "mapped_files").Resident, kernel["mapped_files"])
		if want, isZGC := kernel["heap"]; isZGC {
			table.checkNear(t, "the heap", partNamed(table.Parts, "heap").Resident, want)
		}
		if heap := partNamed(table.Parts, "heap"); kernel["heap"] != 0 {
			table.checkNear(t, "the heap's file", heap.Resident+table.Unmapped, heapFileBytes(t, vm.PID))
		}
		// In smaps the libraries lack their zeroed variables.
		if more := partNamed(table.Parts, "libraries").Resident - kernel["libraries"]; more < -table.RSS/200 || more > 2<<20 {
			t.Errorf("the libraries have %d KB more than their files", more>>10)
		}
		if other := partNamed(table.Parts, "other").Resident; other > table.RSS/50 {
			t.Errorf("%d of %d KB are unexplained", other>>10, table.RSS>>10)
		}
		stacks := partNamed(table.Parts, "stacks").Details
		java, native, cached := partNamed(stacks, "java"), partNamed(stacks, "native"), partNamed(stacks, "cached")
		if tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", vm.PID)); java.Count+native.Count != len(tasks) || cached.Size < 8<<20-64<<10 {
			t.Errorf("got the stacks %+v, for %d threads and one of 8 MB that has ended", stacks, len(tasks))
		}
		if used := partNamed(table.Parts, "malloc_used").Resident; used < 16<<20 {
			t.Errorf("malloc uses %d KB, with a direct buffer of 16 MB", used>>10)
		}
	})
}

// residentByNMT reads pagemap for the ranges that Native Memory Tracking has on its map.
func residentByNMT(t *testing.T, vm *jvmtest.JVM, report string) map[string]int64 {
	parts := map[string]string{
		"Java Heap": "heap", "GC": "gc", "GCCardSet": "gc", "Code": "code", "Class": "metaspace", "Metaspace": "metaspace", "Shared class space": "cds",
		// That is what it calls the tables of CMS.
		"Unknown": "gc",
	}
	pagemap, err := os.Open(fmt.Sprintf("/proc/%d/pagemap", vm.PID))
	if err != nil {
		t.Fatal(err)
	}
	defer pagemap.Close()
	sums, page := map[string]int64{}, int64(os.Getpagesize())
	for _, m := range regexp.MustCompile(`(?m)^\[(0x\w+) - (0x\w+)\] reserved .*for (.*?)( from)? *$`).FindAllStringSubmatch(report, -1) {
		start, _ := strconv.ParseInt(m[1], 0, 64)
		end, _ := strconv.ParseInt(m[2], 0, 64)
		// ZGC reserves terabytes, and has its own check.
		if parts[m[3]] == "" || end-start > 2<<30 {
			continue
		}
		entries := make([]byte, (end-start)/page*8)
		if _, err := pagemap.ReadAt(entries, start/page*8); err != nil {
			t.Fatal(err)
		}
		for entry := range slices.Chunk(entries, 8) {
			const present, ownOrOfFile = 1 << 63, 1<<56 | 1<<61
			if bits := binary.LittleEndian.Uint64(entry); bits&present != 0 && bits&ownOrOfFile != 0 {
				sums[parts[m[3]]] += page
			}
		}
	}
	return sums
}

func TestMemoryAgreesWithNMT(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Set{"8", "17", "25"}, jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := startResident(t, jdk, gc, "-XX:NativeMemoryTracking=detail")
		report := vm.Jcmd(t, "VM.native_memory", "detail")
		table := jvmtest.JSON[rssTable](t, "memory", vm.Target())
		want := residentByNMT(t, vm, report)
		if want["code"] == 0 || want["metaspace"] == 0 {
			t.Fatalf("found only %v in %s", want, report)
		}
		for name, resident := range want {
			table.checkNear(t, name, partNamed(table.Parts, name).Resident, resident)
		}
	})
}

func TestMemoryOfFiles(t *testing.T) {
	t.Parallel()
	vm := startResident(t, jvmtest.Any(t), jvmtest.G1)
	dir := t.TempDir()
	snapshot, dump := filepath.Join(dir, "a.jsa"), filepath.Join(dir, "a.hprof")
	jvmtest.Text(t, "snapshot", vm.Target(), "-o", snapshot)
	live, saved := jvmtest.JSON[rssTable](t, "memory", vm.Target()), jvmtest.JSON[rssTable](t, "memory", snapshot)
	for _, p := range live.Parts {
		live.checkNear(t, "the snapshot's "+p.Name, partNamed(saved.Parts, p.Name).Resident, p.Resident)
	}
	for _, target := range []string{vm.Target(), snapshot} {
		live.checkNear(t, "info's RSS", jvmtest.JSON[rssTable](t, "info", target).RSS, statusKB(t, vm.PID, "VmRSS")<<10)

		type place struct {
			Part   string
			Offset int64
			Size   int64
		}
		got := jvmtest.JSON[place](t, "whatis", fmt.Sprintf("%#x", vm.Truth.Int(t, "direct")+100), target)
		if got.Part != "malloc_used" || got.Offset != 100 || got.Size>>20 != 16 {
			t.Errorf("100 bytes into a direct buffer of 16 MB is %+v", got)
		}
	}
	jvmtest.Text(t, "dump", vm.Target(), "-o", dump)
	if line := jvmtest.Fails(t, 1, "memory", dump); !strings.Contains(line, "a heap dump") {
		t.Errorf("a heap dump is refused with %q", line)
	}
}

func TestMemoryOfACoreGivesSizes(t *testing.T) {
	t.Parallel()
	vm := startStill(t, jvmtest.Any(t), jvmtest.Serial)
	live := jvmtest.JSON[rssTable](t, "memory", vm.Target())
	core := jvmtest.JSON[rssTable](t, "memory", kernelCore(t, vm.PID, vm.Dir))
	if core.RSS != 0 || !strings.Contains(strings.Join(core.Warnings, ""), "these are sizes") {
		t.Errorf("a core has an RSS of %d, and the warnings %q", core.RSS, core.Warnings)
	}
	for _, p := range live.Parts {
		live.checkNear(t, "the size of "+p.Name, partNamed(core.Parts, p.Name).Size, p.Size)
	}
}

func TestMemoryWithTransparentHugePages(t *testing.T) {
	t.Parallel()
	vm := startResident(t, jvmtest.Any(t), jvmtest.G1, "-XX:+UseTransparentHugePages")
	// The kernel may merge pages at any time, which only adds to the RSS.
	before := smapsByPart(t, vm.PID)[""]
	table := jvmtest.JSON[rssTable](t, "memory", vm.Target())
	table.checkNear(t, "the RSS", table.RSS, min(max(table.RSS, before), smapsByPart(t, vm.PID)[""]))
}

func TestMemoryUnderALimitAndWithoutAPageMap(t *testing.T) {
	t.Parallel()
	vm, disk := startInNamespace(t, jvmtest.Any(t), smallStill)
	awaitReadingStdin(t, vm.PID)
	// Not even root can open a socket.
	socket, name := filepath.Join(disk, "socket"), filepath.Join(disk, "app.snap")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	exact := jvmtest.JSON[rssTable](t, "memory", vm.Target())
	libraries := smapsByPart(t, vm.PID)["libraries"]
	inOwnMounts(t, vm, `mount --bind "$2" /proc/$1/pagemap; mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup
		echo 0::/ >groups; mount --bind groups /proc/$1/cgroup; echo $1 >cgroup.threads; echo 4294967296 >memory.max
		"$0" snapshot $1 -o "$3"`, socket, name)
	r := jvmtest.Run(t, "memory", name, "--json")
	blurred := jvmtest.Decode[rssTable](t, r)
	if r.Exit != 6 || !strings.Contains(r.Stderr, "pagemap could not be read") || blurred.Limit != 4<<30 {
		t.Errorf("want estimates under a limit of 4 GB from %v", r)
	}
	exact.checkNear(t, "the RSS", blurred.RSS, exact.RSS)
	exact.checkNear(t, "the libraries, after looking", smapsByPart(t, vm.PID)["libraries"], libraries)
	exact.checkNear(t, "the heap", partNamed(blurred.Parts, "heap").Resident, partNamed(exact.Parts, "heap").Resident)
	if text := jvmtest.Text(t, "info", name); !strings.Contains(text, "% of the limit of 4 GB") {
		t.Errorf("info has no limit:\n%s", text)
	}
}

func TestMemoryUnderJemalloc(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Need(t, "17")
	vm := jvmtest.Spawn(t, "env", "LD_PRELOAD="+jvmtest.Allocator(t, "libjemalloc.so.2"), jdk.Tool("java"), "-Xint", "-Xmx256m", "-XX:+UseG1GC",
		"-cp", jvmtest.Fixture{Class: "Resident"}.Compile(t), "Resident")
	vm.Await(t, "READY")
	table := jvmtest.JSON[rssTable](t, "memory", vm.Target())
	if used, tables := partNamed(table.Parts, "malloc_used").Resident, partNamed(table.Parts, "gc").Resident; used < 16<<20 || tables == 0 || tables > 16<<20 {
		t.Errorf("the allocator has %d KB and the collector %d KB, with a direct buffer of 16 MB", used>>10, tables>>10)
	}
	if text := jvmtest.Text(t, "memory", vm.Target()); !strings.Contains(text, "malloc (jemalloc)") || strings.Contains(text, "malloc, free") {
		t.Errorf("want one row for the allocator in\n%s", text)
	}
}
