package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// visualVMJar finds VisualVM's heap library: installed, or where scripts/jdks.sh unpacks it.
func visualVMJar(t *testing.T) string {
	const jar = "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar"
	cache, _ := os.UserCacheDir()
	for _, path := range []string{jar, filepath.Join(cache, "jsa", "visualvm", jar)} {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatal("VisualVM's heap library is missing")
	}
	jvmtest.Skip(t, "VisualVM's heap library is missing")
	return ""
}

// dumpReader is a JVM that parses heap dumps with VisualVM's library, for all the subtests of a test.
type dumpReader struct {
	sync.Mutex
	vm *jvmtest.JVM
}

func startDumpReader(t *testing.T) *dumpReader {
	jar := visualVMJar(t)
	source, err := os.ReadFile("../../../testdata/DumpReader.java")
	if err != nil {
		t.Fatal(err)
	}
	fixture := jvmtest.Fixture{Class: "DumpReader", Source: "// javac: -cp " + jar + "\n" + string(source)}
	fixture.Flags = []string{"-Xmx512m", "-XX:+UseSerialGC", "-Xbootclasspath/a:" + jar}
	return &dumpReader{vm: jvmtest.Toolkit(t).Start(t, fixture)}
}

func (r *dumpReader) read(t *testing.T, path string) jvmtest.Truth {
	t.Helper()
	r.Lock()
	defer r.Unlock()
	return r.vm.Send(t, path)
}

// sameFacts compares the facts whose keys start with one of the prefixes.
func sameFacts(t *testing.T, got, want jvmtest.Truth, prefixes ...string) {
	t.Helper()
	for _, prefix := range prefixes {
		compared := 0
		for key, value := range want {
			if strings.HasPrefix(key, prefix) {
				if compared++; got[key] != value {
					t.Errorf("%s:\n got %s\nwant %s", key, got[key], value)
				}
			}
		}
		if compared == 0 {
			t.Errorf("nothing to compare under %q", prefix)
		}
	}
}
