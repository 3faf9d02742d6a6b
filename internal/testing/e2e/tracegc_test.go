package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

var collecting = slices.DeleteFunc(slices.Clone(jvmtest.Collectors), func(gc jvmtest.Collector) bool { return gc == jvmtest.Epsilon })

// startPausing returns the JVM, and the path of its log.
func startPausing(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, more ...string) (*jvmtest.JVM, string) {
	t.Helper()
	log := filepath.Join(t.TempDir(), "gc.log")
	flags := jdk.Flags(gc, append(more, "-Xms64m", "-Xmx64m", "-XX:-UseGCOverheadLimit")...)
	if jdk.Release == 8 {
		flags = append(flags, "-Xloggc:"+log, "-XX:+PrintGCDetails", "-XX:+PrintGCApplicationStoppedTime")
	} else {
		flags = append(flags, "-Xlog:gc,gc+phases,safepoint:file="+log)
	}
	switch gc {
	case jvmtest.ZGC, jvmtest.GenZGC:
		flags = append(flags, "-XX:-ZProactive", "-Xmx192m", "-Dspare=true")
	case jvmtest.CMS:
		flags = append(flags, "-XX:+UseCMSInitiatingOccupancyOnly", "-XX:CMSInitiatingOccupancyFraction=70")
	}
	return jdk.Start(t, jvmtest.Fixture{Class: "Pausing", Flags: flags}), log
}

var (
	endOfSafepoint = regexp.MustCompile(`Safepoint "|Total time for which application threads were stopped`)
	// The first phrase that fits a line of the log names its pause. Other pauses have their own words for a name.
	loggedKinds = [][2]string{
		{"Pause Full", "full"}, {"Full GC", "full"}, {"[Tenured", "full"}, {"[CMS: ", "full"}, {"(concurrent mode ", "full"}, {"pgrading to Full GC", "full"}, {"pgrade to Full GC", "full"},
		{"Pause Mixed", "mixed"}, {"(Mixed)", "mixed"}, {"(mixed)", "mixed"},
		{"CMS Initial Mark", "initial_mark"}, {"CMS Final Remark", "remark"}, {"[GC remark", "remark"}, {"[GC cleanup", "cleanup"},
		{"Pause Initial Mark (", "young"}, {"[GC pause", "young"}, {"[GC (", "young"},
	}
	pauseName = regexp.MustCompile(`Pause ([A-Z][a-z]+(?: [A-Z][a-z]+)*)`)
)

func loggedKind(line string) string {
	for _, k := range loggedKinds {
		if strings.Contains(line, k[0]) {
			return k[1]
		}
	}
	if m := pauseName.FindStringSubmatch(line); m != nil {
		return strings.ReplaceAll(strings.ToLower(m[1]), " ", "_")
	}
	return ""
}

// loggedPauses gives one kind for each safepoint that collected. With apart, each collection in it is a pause.
func loggedPauses(log string, apart bool) (kinds []string) {
	for _, safepoint := range endOfSafepoint.Split(log, -1) {
		var within []string
		for line := range strings.Lines(safepoint) {
			if kind := loggedKind(line); kind != "" {
				within = append(within, kind)
			}
		}
		if !apart && slices.Contains(within, "full") {
			within = []string{"full"}
		}
		kinds = append(kinds, within...)
	}
	return kinds
}

func TestTraceGCNamesEachPause(t *testing.T) {
	t.Parallel()
	jvmtest.NeedTracing(t)
	jvmtest.EachCollector(t, withNotes.With(withoutNotes).With(jvmtest.Set{"11"}), collecting, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm, log := startPausing(t, jdk, gc, "-XX:-UsePerfData")
		type line struct {
			Kind  string
			Kinds []struct {
				Name  string
				Count int
			}
		}
		trace := jvmtest.StartTrace[line](t, "gc", vm.Target())
		vm.Send(t, "collect")
		// The log and the trace both end with the JVM.
		vm.Tell(t, "exit")
		events, summary := trace.Wait(t, 0)
		text, err := os.ReadFile(log)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		counts := map[string]int{}
		for _, e := range events {
			if counts[e.Kind]++; e.Kind != "none" {
				got = append(got, e.Kind)
			}
		}
		t.Log(counts)
		apart := gc == jvmtest.G1 || gc == jvmtest.Serial && jdk.Release >= 23 || gc == jvmtest.Parallel && jdk.Release >= 24
		if diff := cmp.Diff(loggedPauses(string(text), apart), got); diff != "" {
			t.Errorf("pauses (-log +jsa):\n%s", diff)
		}
		for _, kind := range map[jvmtest.Collector][]string{
			jvmtest.Serial: {"young", "full"}, jvmtest.Parallel: {"young", "full"}, jvmtest.CMS: {"young", "full"},
			jvmtest.G1: {"young", "mixed", "full", "remark"}, jvmtest.ZGC: {"mark_end"}, jvmtest.GenZGC: {"mark_end"},
			jvmtest.Shenandoah: {"final_mark", "full"}, jvmtest.GenShenandoah: {"final_mark", "full"},
		}[gc] {
			if counts[kind] == 0 {
				t.Errorf("no pause was %s: %v", kind, counts)
			}
		}
		for _, row := range summary.Kinds {
			counts[row.Name] -= row.Count
		}
		for kind, left := range counts {
			if left != 0 {
				t.Errorf("the summary is off by %d for %s: %+v", left, kind, summary)
			}
		}
	})
}
