package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type suspectRow struct {
	Kind    string `json:"kind"`
	Summary string `json:"summary"`
	Class   string `json:"class"`
	Count   int    `json:"count"`
	Field   string `json:"field"`
	Method  string `json:"method"`
	Excuse  string `json:"excuse"`
}

type suspectsResult struct {
	Suspects []suspectRow `json:"suspects"`
	Excused  []suspectRow `json:"excused"`
}

// checkSuspects compares the suspects of some targets, in any order, with lines of their kind, holder, count and class.
func checkSuspects(t *testing.T, targets []string, want ...string) suspectsResult {
	t.Helper()
	r := jvmtest.JSON[suspectsResult](t, append([]string{"suspects"}, targets...)...)
	var got []string
	for _, s := range r.Suspects {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(s.Kind, s.Field+s.Method, s.Count, s.Class)), " "))
		if s.Summary == "" {
			t.Errorf("%+v has no summary", s)
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("suspects %s (-want +got):\n%s", targets, diff)
	}
	return r
}

func snapshotOf(t *testing.T, vm *jvmtest.JVM) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "app.snap")
	jvmtest.Text(t, "snapshot", vm.Target(), "-o", path)
	return path
}

// checkNextSteps runs the commands that the verdict on a snapshot offers, in a shell.
func checkNextSteps(t *testing.T, snapshot string, want int) {
	t.Helper()
	var steps []string
	for line := range strings.Lines(runShell(t, "suspects\n", snapshot).Stdout) {
		if step, found := strings.CutPrefix(line, "   More: "); found {
			steps = append(steps, step)
		}
	}
	if r := runShell(t, strings.Join(steps, ""), snapshot); len(steps) != want || r.Exit != 0 {
		t.Errorf("the steps are %q, want %d that work; exit %d: %s", steps, want, r.Exit, r.Stderr)
	}
}

func TestSuspectsOfEachKind(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Leaks", Flags: jdk.Flags(jvmtest.Serial, "-Xmx384m")})
		live := []string{vm.Target()}
		checkSuspects(t, live)
		vm.Send(t, "healthy")
		if r := checkSuspects(t, live); len(r.Excused) != 2 || r.Excused[0].Excuse != "bounded" || r.Excused[1].Excuse != "arrays" {
			t.Errorf("excused: %+v", r.Excused)
		}

		before := snapshotOf(t, vm)
		vm.Send(t, "slow")
		checkSuspects(t, live)
		checkSuspects(t, []string{before, vm.Target()}, "collection Leaks.SLOW 500 Leaks$Item")

		for _, kind := range []string{"collection", "instances", "thread_local", "loader", "frame", "threads", "finalizers"} {
			vm.Send(t, kind)
		}
		want := []string{
			"collection Leaks$Registry.items 20000 Leaks$Item", "instances Leaks.chain 20000 Leaks$Item", "thread_local Leaks.CONTEXT 20000 Leaks$Item",
			"loader Leaks.LISTENERS 50 Leaks$Plug", "frame Leaks.export 20000 Leaks$Item", "threads 140 java.lang.Thread", "finalizers 20000 Leaks$Connection",
		}
		after, dump := snapshotOf(t, vm), filepath.Join(t.TempDir(), "app.hprof")
		checkSuspects(t, []string{after}, want...)
		if r := runShell(t, "suspects "+before+"\n", after); !strings.Contains(r.Stdout, "Leaks.SLOW holds 500") {
			t.Errorf("the shell does not take the older as the earlier: %v", r)
		}
		checkNextSteps(t, after, len(want))
		vm.Jcmd(t, "GC.heap_dump", dump)
		checkSuspects(t, []string{dump}, want...)
	})
}

func TestSuspectsInTomcat(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"17", "25"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, jvmtest.Tomcat(t, "browse", "20"))
		live, cold := []string{vm.Target()}, snapshotOf(t, vm)
		vm.Send(t, "browse 200 crowd 200")
		checkSuspects(t, live)
		checkSuspects(t, []string{cold, vm.Target()})

		vm.Send(t, "redeploy 3 sessions 2500 cache 20000 locals 40")
		checkSuspects(t, live,
			"collection org.apache.catalina.session.StandardManager.sessions 2500 org.apache.catalina.session.StandardSession",
			"collection Catalog.QUOTES 20000 Quote", "thread_local Audit.TRAIL 20000 Quote",
			"loader java.util.logging.Logger$ConfigurationData.handlers 3 org.apache.catalina.loader.ParallelWebappClassLoader")
	})
}
