package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type spaceSizes struct {
	Name                 string
	Used, Committed, Max int64
}

type infoResult struct {
	jvmtest.Outcome
	JavaVersion     string `json:"java_version"`
	Vendor, Command string
	Arguments       []string
	Started         time.Time
	UptimeMS        int64 `json:"uptime_ms"`
	Heap, Metaspace spaceSizes
	CodeCache       spaceSizes `json:"code_cache"`
	Spaces          []spaceSizes
	GC              collectionSums
}

// memoryPools sums the management API's pools under jsa's names.
func memoryPools(t *testing.T, vm *jvmtest.JVM) map[string]spaceSizes {
	pools := map[string]spaceSizes{}
	for name, sizes := range vm.Send(t, "pools") {
		var s spaceSizes
		if _, err := fmt.Sscan(sizes, &s.Used, &s.Committed, &s.Max); err != nil {
			t.Fatal(err)
		}
		for part, sum := range map[string]string{" Eden": "eden", " Survivor": "survivor", " Old": "old", " Tenured": "old", " Code": "code", " Metaspace": "metaspace", " HEAP ": "heap", " total": "total"} {
			if p := pools[sum]; strings.Contains(" "+name, part) {
				pools[sum] = spaceSizes{sum, p.Used + s.Used, p.Committed + s.Committed, p.Max + max(0, s.Max)}
			}
		}
	}
	return pools
}

func checkInfo(t *testing.T, vm *jvmtest.JVM, properties map[string]string) {
	before, asked := memoryPools(t, vm), time.Now()
	got := jvmtest.JSON[infoResult](t, "info", vm.Target())
	answered, after := time.Now(), memoryPools(t, vm)
	got.Warnings = slices.DeleteFunc(got.Warnings, func(w string) bool { return strings.HasPrefix(w, jvmtest.NextWarning) })
	if got.JavaVersion != properties["java.version"] || got.Vendor != properties["java.vm.vendor"] || got.Command != "Readouts one two" ||
		strings.Join(got.Arguments, " ") != vm.Truth.Get(t, "arguments") || got.Heap.Max != 512<<20 || got.PauseMS != 0 || len(got.Warnings) > 0 {
		t.Errorf("got %+v, and the JVM says %v and %v", got, vm.Truth, properties)
	}
	// The management API's start time is when the JVM had finished starting.
	ready, now := time.UnixMilli(vm.Truth.Int(t, "started")), got.Started.Add(time.Duration(got.UptimeMS)*time.Millisecond)
	if got.Started.After(ready) || ready.Sub(got.Started) > time.Minute || now.Before(asked.Add(-time.Millisecond)) || now.After(answered) {
		t.Errorf("started %v and up for %d ms at %v, but the JVM was ready at %v", got.Started, got.UptimeMS, asked, ready)
	}
	between := func(what string, n, low, high int64) {
		if n < low || n > high {
			t.Errorf("%s is %d, want %d to %d: got %+v, and the JVM says %v", what, n, low, high, got, after)
		}
	}
	// G1's pools leave out the region that is being filled, and the ends of those that are not full.
	const region = 1 << 20
	between("heap used", got.Heap.Used, before["heap"].Used-2*region, after["heap"].Used+2*region)
	committed := got.Heap.Committed
	for _, s := range got.Spaces {
		switch s.Name {
		case "to":
			committed -= s.Committed
		case "from":
			s.Name = "survivor"
			fallthrough
		case "eden", "survivor", "old":
			between(s.Name+" used", s.Used, before[s.Name].Used-2*region, after[s.Name].Used+2*region)
			between(s.Name+" committed", s.Committed, after[s.Name].Committed-2*region, after[s.Name].Committed+2*region)
			between(s.Name+" max", s.Max, after[s.Name].Max, after[s.Name].Max)
		}
	}
	between("heap committed", committed, before["total"].Committed, after["total"].Committed)
	// The sweeper can free a few methods meanwhile.
	const swept = 64 << 10
	between("code used", got.CodeCache.Used, before["code"].Used-swept, after["code"].Used+swept)
	between("code committed", got.CodeCache.Committed, before["code"].Committed, after["code"].Committed)
	between("code max", got.CodeCache.Max, after["code"].Max, after["code"].Max)
	// Unloading and a compiler can each free a little.
	between("metaspace used", got.Metaspace.Used, before["metaspace"].Used-swept, after["metaspace"].Used+swept)
	between("metaspace committed", got.Metaspace.Committed, before["metaspace"].Committed, after["metaspace"].Committed)
	between("metaspace max", got.Metaspace.Max, after["metaspace"].Max, after["metaspace"].Max)
}

// startCollecting returns a JVM that runs one full collection after another.
func startCollecting(t *testing.T, flags ...string) *jvmtest.JVM {
	t.Helper()
	const source = `public class Collecting {
    public static void main(String[] args) throws Exception {
        Object[] kept = new Object[500000];
        java.util.Arrays.setAll(kept, i -> new int[1]);
        Fixture.serve(words -> new Thread(() -> { while (kept[0] != null) System.gc(); }).start());
    }
}`
	jdk := jvmtest.Any(t)
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Collecting", Source: source, Flags: jdk.Flags(jvmtest.Serial, flags...)})
	vm.Send(t, "collect")
	return vm
}

func TestInfoInsideACollection(t *testing.T) {
	t.Parallel()
	vm := startCollecting(t, "-XX:-UsePerfData")
	for range 5 {
		if got := jvmtest.JSON[infoResult](t, "info", vm.Target()); got.Command != "Collecting" || got.Heap.Used < 8<<20 || got.UptimeMS == 0 || got.PauseMS != 0 {
			t.Errorf("got %+v", got)
		}
	}
}
