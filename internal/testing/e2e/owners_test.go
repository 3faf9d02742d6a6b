package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// offHeap has room enough that no collection comes unasked, and no compiler that would call malloc meanwhile.
func offHeap(t *testing.T, jdk jvmtest.JDK, flags ...string) jvmtest.Fixture {
	t.Helper()
	flags = append(flags, "-Xint", "-Xms256m", "-Xmx256m", "-Xmn128m", "-XX:MaxDirectMemorySize=512m", "-XX:MetaspaceSize=128m", "-Dio.netty.allocator.numDirectArenas=2")
	return jvmtest.Fixture{Class: "OffHeap", Flags: flags, Args: []string{jdk.CompileC(t, "offheap.c", "-shared", "-fPIC")}}
}

type nativeShare struct {
	Name  string `json:"name"`
	Size  int64  `json:"size_bytes"`
	Count int64  `json:"count"`
	Bytes int64  `json:"bytes"`
}

type nativeHolder struct {
	nativeShare
	Path  string `json:"path"`
	Expr  string `json:"expr"`
	Field string `json:"field"`
}

type nativeOwner struct {
	nativeShare
	Kind         string         `json:"kind"`
	Resident     int64          `json:"resident_bytes"`
	Waiting      int64          `json:"waiting_bytes"`
	WaitingCount int64          `json:"waiting_count"`
	Holders      []nativeHolder `json:"holders"`
	Libraries    []nativeShare  `json:"libraries"`
	Sizes        []nativeShare  `json:"chunk_sizes"`
}

// ownersOf checks that the owners divide the malloc in use.
func ownersOf(t *testing.T, target string) map[string]nativeOwner {
	t.Helper()
	r := jvmtest.JSON[struct {
		Owners []nativeOwner `json:"owners"`
		Arenas int64         `json:"arenas"`
		Parts  []struct {
			Name     string `json:"name"`
			Resident int64  `json:"resident_bytes"`
		} `json:"parts"`
	}](t, "memory", target)
	owners, resident := map[string]nativeOwner{}, int64(0)
	for _, o := range r.Owners {
		owners[o.Kind], resident = o, resident+o.Resident
	}
	for _, part := range r.Parts {
		// An arena's own header has no owner.
		if part.Name == "malloc_used" && (resident > part.Resident || resident < part.Resident-r.Arenas*4096) {
			t.Errorf("the owners have %d resident bytes of %d, in %d arenas", resident, part.Resident, r.Arenas)
		}
	}
	return owners
}

func checkPercent(t *testing.T, what string, got, want int64) {
	t.Helper()
	if got < want-want/100 || got > want+want/100 {
		t.Errorf("%s: %d, want %d within 1%%", what, got, want)
	}
}

// holds checks what a field holds, and that its path can be typed back.
func (o nativeOwner) holds(t *testing.T, field string, count, bytes int64) {
	t.Helper()
	i := slices.IndexFunc(o.Holders, func(h nativeHolder) bool { return h.Field == field })
	if i < 0 || o.Holders[i].Count != count || o.Holders[i].Expr != o.Holders[i].Path {
		t.Errorf("%s has %+v, want %d in %s", o.Kind, o.Holders, count, field)
		return
	}
	checkPercent(t, field, o.Holders[i].Bytes, bytes)
}

const megabyte = 1 << 20

func TestOwnersOfMalloc(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Matrix.With(jvmtest.Set{"9", "10", "22", "23", "24"}), func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, offHeap(t, jdk))
		before := ownersOf(t, vm.Target())
		truth := vm.Send(t, "buffers zlib jni garbage")
		owners := ownersOf(t, vm.Target())
		buffers, zlib, unknown := owners["direct_buffers"], owners["zlib"], owners["unknown"]
		deflaters, inflaters := truth.Int(t, "deflaters"), truth.Int(t, "inflaters")
		checkPercent(t, "direct buffers", buffers.Bytes, truth.Int(t, "direct"))
		buffers.holds(t, "OffHeap.BUFFERS", 70, 70*megabyte)
		checkPercent(t, "waiting buffers", buffers.Waiting, 10*megabyte)
		checkPercent(t, "zlib", zlib.Bytes-zlib.Waiting-before["zlib"].Bytes, deflaters+inflaters)
		zlib.holds(t, "OffHeap.DEFLATERS", 300, deflaters)
		zlib.holds(t, "OffHeap$Link.inflater", 300, inflaters)
		checkPercent(t, "waiting streams", zlib.Waiting-before["zlib"].Waiting, deflaters/30)
		if zlib.Resident > zlib.Bytes*3/4 {
			t.Errorf("%d of %d bytes are resident, though no Deflater has been used", zlib.Resident, zlib.Bytes)
		}
		owners["jni"].holds(t, "OffHeap.HANDLES", 12, 12*megabyte)
		checkPercent(t, "the leak", unknown.Sizes[0].Bytes, 500*40_000)
		checkPercent(t, "the library's cache", unknown.Libraries[0].Bytes, 100*50_000)
		if name := unknown.Libraries[0].Name; !strings.Contains(name, "offheap.c") || before["unknown"].Resident > before["jvm"].Resident/4 {
			t.Errorf("the library is %s; at the start, the owners were %+v", name, before)
		}
		if text := jvmtest.Text(t, "memory", vm.Target()); !strings.Contains(text, "300 × Deflater in OffHeap.DEFLATERS\n") {
			t.Errorf("the holder is missing:\n%s", text)
		}
	})
}

func TestOwnersOfForeignSegments(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"21", "22", "23", "24", "25", "26", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, offHeap(t, jdk, "--enable-preview"))
		vm.Send(t, "ffm")
		segments := ownersOf(t, vm.Target())["ffm"]
		checkPercent(t, "segments", segments.Bytes, 32*megabyte)
		segments.holds(t, "OffHeap.ARENAS", 16, 16*megabyte)
		segments.holds(t, "OffHeap.AUTOMATIC", 8, 8*megabyte)
		segments.holds(t, "OffHeap.GLOBAL", 8, 8*megabyte)
	})
}

func TestOwnersOfNettysPool(t *testing.T) {
	t.Parallel()
	// On JDK 8 the chunks have no Cleaner, so the JVM's bean misses them.
	jvmtest.Each(t, jvmtest.Set{"8", "17", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		f := offHeap(t, jdk)
		f.Libraries = jvmtest.Netty(t)
		vm := jdk.Start(t, f)
		truth := vm.Send(t, "netty")
		buffers := ownersOf(t, vm.Target())["direct_buffers"]
		buffers.holds(t, "io.netty.buffer.PooledByteBufAllocator", 6, truth.Int(t, "netty"))
		if jdk.Release == 8 && (truth.Int(t, "direct") > megabyte || buffers.Resident > megabyte) {
			t.Errorf("the bean has %d bytes, and %d are resident, though none was written", truth.Int(t, "direct"), buffers.Resident)
		}
	})
}

func TestOwnersUnderAnotherAllocator(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Any(t)
	f := offHeap(t, jdk)
	f.Env = []string{"LD_PRELOAD=" + jvmtest.Allocator(t, "libjemalloc.so.2")}
	vm := jdk.Start(t, f)
	truth := vm.Send(t, "buffers zlib garbage")
	r := jvmtest.JSON[struct {
		Owners []nativeOwner `json:"owners"`
	}](t, "memory", vm.Target())
	if len(r.Owners) != 2 {
		t.Fatalf("the owners are %+v, want zlib and direct buffers", r.Owners)
	}
	r.Owners[0].holds(t, "OffHeap.DEFLATERS", 300, 300*262<<10)
	checkPercent(t, "direct buffers", r.Owners[1].Bytes, truth.Int(t, "direct"))
	checkPercent(t, "waiting buffers", r.Owners[1].Waiting, 10*megabyte)
}

func TestPartsNeedNoRoomForOwners(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Any(t)
	vm, _ := startInNamespace(t, jdk, jvmtest.Fixture{Class: "Crowd", Flags: jdk.Flags(jvmtest.G1, "-Xmx256m"), Args: []string{"4000000"}})
	// The copy of 120 MB fits, and the tables of the analysis do not.
	r, _ := machine{available: 280, limit: 8192}.run(t, vm, "memory", "--tmpdir", "/dev/shm")
	got := jvmtest.Decode[struct {
		RSS    int64         `json:"rss_bytes"`
		Owners []nativeOwner `json:"owners"`
	}](t, r)
	if r.Exit != 6 || got.RSS < 120*megabyte || len(got.Owners) != 0 {
		t.Errorf("want the parts alone, as a partial answer: %v", r)
	}
	checkMentions(t, r.Stderr, "owners of malloc are left out", "--tmpdir")
}

func TestSuspectsOutsideTheHeap(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25"}, func(t *testing.T, jdk jvmtest.JDK) {
		f := offHeap(t, jdk)
		f.Libraries = jvmtest.Netty(t)
		vm := jdk.Start(t, f)
		vm.Send(t, "buffers")
		before, dump := snapshotOf(t, vm), filepath.Join(t.TempDir(), "app.hprof")
		vm.Send(t, "zlib netty garbage")
		grown := []string{"native OffHeap.DEFLATERS 300 java.util.zip.Deflater", "native io.netty.buffer.PooledByteBufAllocator 6 java.nio.DirectByteBuffer"}
		checkSuspects(t, []string{before, vm.Target()}, grown...)
		want := append([]string{"native OffHeap.BUFFERS 70 java.nio.DirectByteBuffer"}, grown...)
		after := snapshotOf(t, vm)
		checkSuspects(t, []string{after}, want...)
		checkNextSteps(t, after, len(want))
		vm.Jcmd(t, "GC.heap_dump", dump)
		checkSuspects(t, []string{dump}, want...)
	})
}
