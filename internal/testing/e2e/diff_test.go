package e2e

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type diffRow struct {
	Name         string
	A, B, Change jvmtest.Count
}

type diffResult struct {
	jvmtest.Outcome
	Live    bool
	A, B    jvmtest.Outcome
	Classes []diffRow
}

func (d diffResult) row(name string) diffRow {
	if i := slices.IndexFunc(d.Classes, func(r diffRow) bool { return r.Name == name }); i >= 0 {
		return d.Classes[i]
	}
	return diffRow{}
}

func TestDiffShowsGrowthSinceASnapshot(t *testing.T) {
	t.Parallel()
	vm := startWasteful(t, jvmtest.Any(t), jvmtest.Serial, "-Xms256m", "-Xmn128m")
	snapshot := filepath.Join(t.TempDir(), "before.snap")
	jvmtest.Text(t, "snapshot", vm.Target(), "-o", snapshot)
	vm.Send(t, "grow 20000")

	got, all := jvmtest.JSON[diffResult](t, "diff", snapshot, vm.Target()), jvmtest.JSON[diffResult](t, "diff", "--live=false", snapshot, vm.Target())
	if want := vm.Histogram(t).ByName()["Wasteful$Leak"]; got.Classes[0] != (diffRow{Name: "Wasteful$Leak", B: want, Change: want}) {
		t.Errorf("the first row is %+v, want the leak of %+v", got.Classes[0], want)
	}
	if freed := got.row("Wasteful$Freed"); freed.Change.Instances != -4000 || got.row("Wasteful$Session") != (diffRow{}) {
		t.Errorf("got %+v and %+v, want 4000 fewer and no row", freed, got.row("Wasteful$Session"))
	}
	if !got.Live || all.Live || got.row("Wasteful$Garbage").B.Instances != 0 || all.row("Wasteful$Garbage").B.Instances != 20000 {
		t.Errorf("garbage: %+v by default, %+v with --live=false", got.row("Wasteful$Garbage"), all.row("Wasteful$Garbage"))
	}
	if got.A.PauseMS != 0 || got.B.PauseMS == 0 || !got.A.Complete || !got.B.Complete {
		t.Errorf("the snapshot has %+v and the JVM %+v", got.A, got.B)
	}
	if text := jvmtest.Text(t, "diff", "--live", snapshot, snapshot); !strings.Contains(text, "Reachable objects only") || !strings.Contains(text, "No class has changed") {
		t.Errorf("a snapshot against itself:\n%s", text)
	}
	if line := jvmtest.Fails(t, 4, "diff", vm.Target(), snapshot+".missing"); strings.Contains(line, "paused") {
		t.Errorf("a wrong second target cost the first a pause: %s", line)
	}
}

func TestDiffComparesLikeWithLikeAcrossJVMs(t *testing.T) {
	t.Parallel()
	a, b := startWasteful(t, jvmtest.Need(t, "11"), jvmtest.G1), startWasteful(t, jvmtest.Need(t, "21"), jvmtest.GenZGC)
	a.Send(t, "lambdas 1000")
	b.Send(t, "lambdas 1500")
	got := jvmtest.JSON[diffResult](t, "diff", "--live=false", a.Target(), b.Target())
	if lambdas := got.row("Wasteful$$Lambda"); lambdas.A.Instances < 1000 || lambdas.Change.Instances != 500 {
		t.Errorf("the lambdas are %+v, want one row that grew by 500", lambdas)
	}
	if !got.Live || !strings.Contains(strings.Join(got.Warnings, "\n"), "differ in size") {
		t.Errorf("live is %v with the warnings %q; ZGC shows no garbage, and has wider references", got.Live, got.Warnings)
	}
	if got.A.PauseMS == 0 || got.B.PauseMS == 0 || math.Abs(got.A.PauseMS+got.B.PauseMS-got.PauseMS) > 0.2 {
		t.Errorf("pauses of %v and %v ms, and %v in all", got.A.PauseMS, got.B.PauseMS, got.PauseMS)
	}
}
