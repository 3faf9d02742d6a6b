package e2e

import (
	"path/filepath"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// offHeap has room enough that no collection comes unasked.
func offHeap(t *testing.T, jdk jvmtest.JDK, flags ...string) jvmtest.Fixture {
	t.Helper()
	flags = append(flags, "-Xms256m", "-Xmx256m", "-Xmn128m", "-XX:MaxDirectMemorySize=512m", "-XX:MetaspaceSize=128m", "-Dio.netty.allocator.numDirectArenas=2")
	return jvmtest.Fixture{Class: "OffHeap", Flags: flags, Args: []string{jdk.CompileC(t, "offheap.c", "-shared", "-fPIC")}}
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
