// Command bench measures jsa and its peers side by side on one JVM, and prints the ratios beside their targets.
// Each group of measurements has a file of its own and a row in groups.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type group struct {
	name string
	run  func(*bench)
}

var groups = []group{
	{"histo", benchHisto},
	{"live", benchLive},
	{"growth", benchGrowth},
	{"retained", benchRetained},
	{"shared", benchShared},
	{"cores", benchCores},
	{"files", benchFiles},
	{"visualvm", benchVisualVM},
	{"shell", benchShell},
	{"query", benchQuery},
	{"snapshot", benchSnapshot},
	{"heapdump", benchHeapDump},
	{"stack", benchStack},
	{"virtual", benchVirtual},
	{"deep", benchDeep},
	{"startup", benchStartup},
	{"classes", benchClasses},
	{"top", benchTop},
	{"profile", benchProfile},
	{"async", benchAsyncProfiler},
	{"trace", benchTrace},
}

// A bench holds the settings of a run, and ends the JVMs that a group starts.
type bench struct {
	jdk                    jvmtest.JDK
	objects, classes, runs int
	cleanups               []func()
}

func main() {
	log.SetFlags(0)
	var b bench
	only := flag.String("only", "", "the groups to run, separated by commas (default all)")
	jdk := flag.String("jdk", "25", "the JDK, by release or as vendor-release")
	flag.IntVar(&b.objects, "objects", 50_000_000, "objects in the heap")
	flag.IntVar(&b.classes, "classes", 50_000, "loaded classes")
	flag.IntVar(&b.runs, "runs", 5, "runs of each program, after one that warms up")
	flag.Parse()

	var ok bool
	if b.jdk, ok = jvmtest.Find(*jdk); !ok {
		log.Fatalf("JDK %s is not installed; pick another with -jdk", *jdk)
	}
	if b.runs < 1 {
		log.Fatal("-runs must be at least 1")
	}
	fmt.Printf("%s, %d cores, medians of %d runs\n", b.jdk.Home, runtime.NumCPU(), b.runs)
	for _, g := range pick(*only) {
		g.run(&b)
		b.clean()
	}
}

func pick(only string) []group {
	if only == "" {
		return groups
	}
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
	}
	var picked []group
	for name := range strings.SplitSeq(only, ",") {
		i := slices.Index(names, name)
		if i < 0 {
			log.Fatalf("no group %q; there are %s", name, strings.Join(names, ", "))
		}
		picked = append(picked, groups[i])
	}
	return picked
}

// vendorJDK finds a build that has what the peers need and conda-forge's lacks: probe notes for
// bpftrace, and the symbols by which jhsdb tells the types of metadata.
func vendorJDK() (jvmtest.JDK, bool) {
	if jdk, found := jvmtest.Find("eclipse-25"); found {
		return jdk, true
	}
	return jvmtest.Find("debian-17")
}

// Helper is part of jvmtest.T.
func (b *bench) Helper() {}

// Cleanup has f run when the group ends.
func (b *bench) Cleanup(f func()) { b.cleanups = append(b.cleanups, f) }

// Fatalf ends the run.
func (b *bench) Fatalf(format string, args ...any) {
	log.Printf(format, args...)
	b.clean()
	os.Exit(1)
}

func (b *bench) clean() {
	for _, f := range slices.Backward(b.cleanups) {
		f()
	}
	b.cleanups = nil
}
