package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func mallocs(t *testing.T, flags []string, env ...string) jvmtest.Fixture {
	library := jvmtest.Toolkit(t).CompileC(t, "mallocs.c", "-shared", "-fPIC")
	return jvmtest.Fixture{Class: "Mallocs", Flags: append(flags, "-Xmx64m", "-Xint"), Env: env, Args: []string{library}}
}

func TestMallocOfACore(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"17", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, mallocs(t, jdk.Flags(jvmtest.Serial), "MALLOC_ARENA_MAX=2"))
		truth := vm.Send(t, "count")
		r := jvmtest.JSON[struct{ Owners []nativeOwner }](t, "memory", kernelCore(t, vm.PID, vm.Dir))
		var used int64
		for _, o := range r.Owners {
			used += o.Bytes
		}
		checkPercent(t, "malloc in use", used, truth.Int(t, "used"))
	})
}

func TestOtherAllocatorsAreOneRow(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Need(t, "17")
	for allocator, library := range map[string]string{"jemalloc": "libjemalloc.so.2", "tcmalloc": "libtcmalloc_minimal.so.4"} {
		vm := jdk.Start(t, mallocs(t, jdk.Flags(jvmtest.G1), "LD_PRELOAD="+jvmtest.Allocator(t, library)))
		before := jvmtest.JSON[rssTable](t, "memory", vm.Target())
		vm.Send(t, "leak 100 1048576")
		table := jvmtest.JSON[rssTable](t, "memory", vm.Target())
		table.checkNear(t, allocator+"'s growth", partNamed(table.Parts, "malloc_used").Resident-partNamed(before.Parts, "malloc_used").Resident, table.RSS-before.RSS)
		if text := jvmtest.Text(t, "memory", vm.Target()); partNamed(table.Parts, "malloc_free").Resident != 0 || !strings.Contains(text, allocator) {
			t.Errorf("under %s:\n%s", allocator, text)
		}
	}
}

func TestALibrarysMappingIsNoTableOfTheCollector(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Set{"11", "27"}, jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := jdk.Start(t, mallocs(t, jdk.Flags(gc)))
		// The small ones fill the gaps between the tables.
		var mapped int64
		for size := int64(16 << 20); size >= 4096; size /= 2 {
			vm.Send(t, "map "+strconv.FormatInt(size, 10))
			mapped += size
		}
		table := jvmtest.JSON[rssTable](t, "memory", vm.Target())
		table.checkNear(t, "other", partNamed(table.Parts, "other").Resident, mapped)
	})
}

// Native Memory Tracking knows what the JVM has asked for, and puts a header before each block.
func TestTheJVMsChunksAgreeWithNMT(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Need(t, "25")
	vm := jdk.Start(t, mallocs(t, jdk.Flags(jvmtest.G1, "-XX:NativeMemoryTracking=summary")))
	report := vm.Jcmd(t, "VM.native_memory", "scale=1")
	figure := func(pattern string) int64 {
		n, _ := strconv.ParseInt(regexp.MustCompile(pattern).FindStringSubmatch(report)[1], 10, 64)
		return n
	}
	// Nearly all that is Internal lasts only as long as the command. Chunks are a little larger than what was asked for.
	tracked := figure(`malloc: (\d+)`) - figure(`malloc=(\d+) tag=Internal`)
	if own := ownersOf(t, vm.Target())["jvm"].Bytes; own < tracked || own > tracked*11/10 {
		t.Errorf("the JVM has %d bytes in chunks, and has asked for %d", own, tracked)
	}
}

func TestWhatisDoesNotWalkMuchMallocInAStop(t *testing.T) {
	t.Parallel()
	vm := jvmtest.Any(t).Start(t, mallocs(t, nil))
	vm.Send(t, "leak 20000 4000")
	type place struct{ Kind, Part string }
	address := fmt.Sprintf("%#x", vm.Truth.Int(t, "large"))
	r := jvmtest.Run(t, "whatis", address, vm.Target(), "--json")
	if got := jvmtest.Decode[place](t, r); r.Exit != 0 || got != (place{Kind: "mapping"}) {
		t.Errorf("want the mapping alone from %v", r)
	}
	checkMentions(t, r.Stderr, "a snapshot")
	if got := jvmtest.JSON[place](t, "whatis", address, takeSnapshot(t, vm.Target()).File); got.Part != "malloc_used" {
		t.Errorf("a snapshot gives %+v", got)
	}
}

func TestTheTimeForACopyCountsMalloc(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Need(t, "25")
	// It has a heap of at most 64 MB, and over 100 MB of malloc.
	vm := jdk.Start(t, mallocs(t, jdk.Flags(jvmtest.Serial, "-Xms64m")))
	line := jvmtest.Fails(t, exitPartial, "memory", "--max-pause", "100us", vm.Target())
	if !regexp.MustCompile(`reading \d{3} MB .* was not stopped`).MatchString(line) {
		t.Errorf("want a refusal for all the memory before any stop, got %q", line)
	}
}
