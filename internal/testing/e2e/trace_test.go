package e2e

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

var (
	withNotes    = jvmtest.Set{"8", "debian-17", "27"}
	withoutNotes = jvmtest.Set{"17", "21", "25"}
)

// probeLine is any line of the traces that are tested here.
type probeLine struct {
	jvmtest.Outcome
	Event, Source, Operation, Class, Name, Thread, Function, Probe string

	Result     string  `json:"outcome"`
	EndedBy    string  `json:"ended_by"`
	Timeout    string  `json:"timeout_ms"`
	Duration   float64 `json:"duration_ms"`
	Total      float64 `json:"total_ms"`
	Max        float64 `json:"max_ms"`
	UsedBefore float64 `json:"used_before"`
	UsedAfter  float64 `json:"used_after"`
	Count      int
	Lost       int
	All        bool
	Functions  []struct {
		Name  string
		Count int
	}
}

func startTraced(t *testing.T, jdk jvmtest.JDK, flags ...string) *jvmtest.JVM {
	t.Helper()
	jvmtest.NeedTracing(t)
	return jdk.Start(t, jvmtest.Fixture{Class: "Traced", Flags: jdk.Flags(jvmtest.G1, append(flags, "-Xms128m", "-Xmx128m", "-Xmn32m")...)})
}

// traceCommand traces the fixture while it carries out one command.
func traceCommand(t *testing.T, vm *jvmtest.JVM, command string, args ...string) (events []probeLine, summary probeLine) {
	t.Helper()
	trace := jvmtest.StartTrace[probeLine](t, append(args, vm.Target())...)
	vm.Send(t, command)
	return trace.Interrupt(t)
}

func TestTraceKinds(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, withNotes.With(withoutNotes).With(jvmtest.Set{"26"}), func(t *testing.T, jdk jvmtest.JDK) {
		log := filepath.Join(t.TempDir(), "gc.log")
		flags := []string{"-Xlog:gc:file=" + log}
		if jdk.Release == 8 {
			flags = []string{"-Xloggc:" + log}
		}
		// Another vendor's build may stand in for a missing one, so the file decides.
		libjvm, err := os.ReadFile(libjvmFile(t, jdk))
		if err != nil {
			t.Fatal(err)
		}
		source := "symtab"
		if strings.Contains(string(libjvm), ".note.stapsdt") {
			source, flags = "notes", append(flags, "-XX:+DTraceMonitorProbes")
		}
		vm := startTraced(t, jdk, flags...)
		t.Run("gc", func(t *testing.T) { checkTracedPauses(t, vm, log, source) })
		t.Run("classes", func(t *testing.T) { checkTracedClasses(t, vm) })
		t.Run("monitors", func(t *testing.T) { checkTracedMonitors(t, vm) })
		t.Run("threads", func(t *testing.T) { checkTracedThreads(t, vm) })
		t.Run("jni", func(t *testing.T) { checkTracedJNI(t, vm) })
	})
}

func libjvmFile(t *testing.T, jdk jvmtest.JDK) string {
	t.Helper()
	java, _ := filepath.EvalSymlinks(jdk.Tool("java"))
	for _, place := range []string{"lib", "jre/lib/amd64", "lib/amd64"} {
		path := filepath.Join(java, "../..", place, "server/libjvm.so")
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	jvmtest.Skip(t, "no libjvm.so for x86-64 in "+jdk.Home)
	return ""
}

var loggedPause = regexp.MustCompile(`(?m)(?:Pause|GC pause|Full GC|GC cleanup).* (\d+)([KM])->(\d+)([KM])\(\w+\),? ([\d.]+)(ms| secs)|GC remark, ([\d.]+) secs`)

func checkTracedPauses(t *testing.T, vm *jvmtest.JVM, log, source string) {
	earlier, _ := os.ReadFile(log)
	safepoints := jvmtest.StartTrace[probeLine](t, "safepoints", vm.Target())
	pauses, summary := traceCommand(t, vm, "collect 10", "gc")
	stops, _ := safepoints.Interrupt(t)
	if safepoints.Ready.Source != source {
		t.Errorf("the source is %q, want %q", safepoints.Ready.Source, source)
	}
	text, _ := os.ReadFile(log)
	logged := loggedPause.FindAllStringSubmatch(string(text[len(earlier):]), -1)
	if len(logged) < 10 || len(pauses) != len(logged) || summary.Count != len(logged) {
		t.Fatalf("%d events and a count of %d for this log:\n%s", len(pauses), summary.Count, text)
	}
	number := func(text, unit string) float64 {
		n, _ := strconv.ParseFloat(text, 64)
		return n * map[string]float64{"K": 1 << 10, "M": 1 << 20, "ms": 1, " secs": 1000}[unit]
	}
	var total, longest float64
	for i, m := range logged {
		p := pauses[i]
		total, longest = total+number(m[5], m[6])+number(m[7], " secs"), max(longest, p.Duration)
		// The log rounds down to a megabyte, and the pools count a region in use in another way.
		const slack = 2 << 20
		if !strings.Contains(m[0], "Remark") && !strings.Contains(strings.ToLower(m[0]), "cleanup") && m[1] != "" &&
			(math.Abs(p.UsedBefore-number(m[1], m[2])) > slack || math.Abs(p.UsedAfter-number(m[3], m[4])) > slack) {
			t.Errorf("%+v for %q", p, m[0])
		}
		at := slices.IndexFunc(stops, func(s probeLine) bool { return s.Operation == p.Operation })
		if at < 0 || stops[at].Duration < p.Duration {
			t.Fatalf("no safepoint holds %+v: %+v", p, stops)
		}
		stops = stops[at+1:]
	}
	t.Logf("%d pauses, %.1f ms; the log has %.1f ms", summary.Count, summary.Total, total)
	if math.Abs(summary.Total-total) > 0.05*total || summary.Max != longest {
		t.Errorf("the pauses took %v ms, at most %v; want %v and %v", summary.Total, summary.Max, total, longest)
	}
	if last := pauses[len(pauses)-1].Operation; last != "G1CollectFull" {
		t.Errorf("System.gc() was %q", last)
	}
}

func checkTracedClasses(t *testing.T, vm *jvmtest.JVM) {
	events, _ := traceCommand(t, vm, "classes", "classes")
	got := map[string][]string{}
	for _, e := range events {
		if name, ours := strings.CutPrefix(e.Class, "Traced$"); ours {
			got[name] = append(got[name], strings.TrimPrefix(e.Event, "class_init")+e.Result)
		}
	}
	for name, want := range map[string]string{
		"Plain":         "initialized",
		"Failing":       "erroneous error",
		"FailingParent": "error",
		"Orphan":        "super_failed",
		"Recursive":     "initialized recursive",
		"Slow":          "concurrent initialized",
		"Transient":     "class_unloaded",
	} {
		// HotSpot asks again at each access to a class that it is initializing.
		seen := slices.DeleteFunc(got[name], func(s string) bool { return s == "recursive" && name != "Recursive" })
		wanted := append(strings.Fields(want), "class_loaded")
		slices.Sort(seen)
		slices.Sort(wanted)
		if !slices.Equal(slices.Compact(seen), wanted) {
			t.Errorf("%s: %q, want %q", name, seen, wanted)
		}
	}
}

func checkTracedMonitors(t *testing.T, vm *jvmtest.JVM) {
	trace := jvmtest.StartTrace[probeLine](t, "monitors", vm.Target())
	blocked := float64(vm.Send(t, "contend").Int(t, "blocked_ns")) / 1e6
	events, _ := trace.Interrupt(t)
	events = slices.DeleteFunc(events, func(e probeLine) bool { return e.Class != "Traced$Lock" })
	for what, fits := range map[string]func(probeLine) bool{
		"contention": func(e probeLine) bool {
			return e.Event == "monitor_contended" && e.Duration >= 50 && e.Duration <= blocked
		},
		"wait":      func(e probeLine) bool { return e.Event == "monitor_wait" && e.Timeout == "60000" },
		"notifyAll": func(e probeLine) bool { return e.Event == "monitor_notify" && e.All },
	} {
		if !slices.ContainsFunc(events, fits) {
			t.Errorf("no %s, after %v ms blocked, in %+v", what, blocked, events)
		}
	}
}

func checkTracedThreads(t *testing.T, vm *jvmtest.JVM) {
	events, _ := traceCommand(t, vm, "threads 20", "threads")
	for i := range 20 {
		for _, event := range []string{"thread_start", "thread_stop"} {
			name := fmt.Sprint("a long name \x1b[31m", i)
			if !slices.ContainsFunc(events, func(e probeLine) bool { return e.Event == event && e.Name == name }) {
				t.Fatalf("no %s of %q in %+v", event, name, events)
			}
		}
	}
}

func checkTracedJNI(t *testing.T, vm *jvmtest.JVM) {
	library := vm.JDK.CompileC(t, "traced.c", "-shared", "-fPIC")
	events, summary := traceCommand(t, vm, "jni "+library+" 1000", "jni", "get*")
	counts := map[string]int{}
	for _, f := range summary.Functions {
		counts[f.Name] = f.Count
	}
	if counts["GetVersion"] != 1000 || counts["GetObjectRefType"] != 2000 || len(events) != summary.Count {
		t.Errorf("%d events, and the summary %+v", len(events), summary)
	}
}

func TestProbes(t *testing.T) {
	t.Parallel()
	type probe struct {
		Provider, Name, Flag, Source string
		Available                    bool
	}
	list := func(vm *jvmtest.JVM, pattern string) []probe {
		return jvmtest.JSON[struct{ Probes []probe }](t, "probes", pattern, vm.Target()).Probes
	}
	noted, bare := startTraced(t, jvmtest.Need(t, "debian-17")), startTraced(t, jvmtest.Need(t, "21"))
	for _, c := range []struct {
		vm      *jvmtest.JVM
		pattern string
		want    probe
	}{
		{noted, "gc__begin", probe{"hotspot", "gc-begin", "", "notes", true}},
		{noted, "hotspot$target:::Method-Entry", probe{"hotspot", "method-entry", "DTraceMethodProbes", "notes", false}},
		{noted, "hs_private:*end", probe{"hs_private", "safepoint-end", "", "notes", true}},
		{bare, "gc-begin", probe{"hotspot", "gc-begin", "", "symtab", true}},
		{bare, "hotspot_jni:GetVersion", probe{"hotspot_jni", "GetVersion-entry", "", "symtab", true}},
		{bare, "object-alloc", probe{"hotspot", "object-alloc", "", "", false}},
	} {
		if got := list(c.vm, c.pattern); !slices.Equal(got, []probe{c.want}) {
			t.Errorf("%s on %s: %+v, want %+v", c.pattern, c.vm.JDK.Name, got, c.want)
		}
	}
	for _, c := range [][]string{
		{"-XX:+DTraceMethodProbes", "probe", "method-entry", noted.Target()},
		{"no note", "probe", "method-entry", bare.Target()},
		{"no probe fits", "probe", "nothing", bare.Target()},
		{"no JNI function", "jni", "nothing", noted.Target()},
	} {
		if message := jvmtest.Fails(t, 5, append([]string{"trace"}, c[1:]...)...); !strings.Contains(message, c[0]) {
			t.Errorf("%q: %s", c[1:], message)
		}
	}
	// Every site of every probe is attached at once, and has to be decoded by its own operands.
	events, _ := traceCommand(t, noted, "classes", "probe", "*")
	if !slices.ContainsFunc(events, func(e probeLine) bool { return e.Probe == "class-initialization-error" && e.Class == "Traced$Failing" }) {
		t.Errorf("no failed initialization among %d events", len(events))
	}
}
