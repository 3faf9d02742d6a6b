package e2e

import (
	"archive/zip"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// An AOT cache brings classes that are linked already, and many objects. They are mapped into the heap,
// or, from JDK 26, streamed: allocated one by one, which is the only way under ZGC.
func TestJVMStartedFromAnAOTCache(t *testing.T) {
	t.Parallel()
	library := jvmtest.Toolkit(t).CompileC(t, "roots.c", "-shared", "-fPIC")
	jvmtest.EachCollector(t, jvmtest.Set{"27"}, []jvmtest.Collector{jvmtest.G1, jvmtest.GenZGC}, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		f := jvmtest.Fixture{Class: "Roots", Flags: jdk.Flags(gc, "-Xms256m", "-Xmx256m", "-Xmn64m", "-Xbatch"), Args: []string{library}}
		f.Jar = packJar(t, f.Compile(t))
		cache := filepath.Join(t.TempDir(), "app.aot")
		// The fixture ends at once, since it has no input.
		mustRun(t, slices.Concat([]string{jdk.Tool("java"), "-XX:AOTCacheOutput=" + cache, "-XX:TieredStopAtLevel=1"}, f.Flags, []string{"-cp", f.Jar, f.Class, library})...)
		f.Flags = append(f.Flags, "-XX:AOTMode=on", "-XX:AOTCache="+cache, "-Xlog:class+load")
		vm := jdk.Start(t, f)
		if !strings.Contains(vm.Output(), " Roots source: shared objects file") {
			t.Fatal("the fixture was not loaded from the cache")
		}
		snap := takeSnapshot(t, vm.Target())
		checkLive(t, gc, vm)
		if gc == jvmtest.G1 {
			want := vm.Histogram(t, "-all")
			checkSameHistogram(t, jdk, wholeHisto(t, vm), want)
		}
		vm.Kill()
		mustRun(t, "rm", cache)
		checkKnownCounts(t, jvmtest.JSON[histoResult](t, "histo", "--live", snap.File).rows(), vm.Truth)
	})
}

// packJar packs a directory of classes, since a cache takes classes only from jars.
func packJar(t *testing.T, dir string) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "app.jar"))
	if err != nil {
		t.Fatal(err)
	}
	jar := zip.NewWriter(file)
	if err := errors.Join(jar.AddFS(os.DirFS(dir)), jar.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}
