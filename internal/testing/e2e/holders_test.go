package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type heldRow struct {
	Path, Expr, Class, Address string
	Count, Entries             int64
	Retained                   int64 `json:"retained_bytes"`
	Conservative               bool
	Holders                    []heldRow
}

type heldTree struct {
	Soft    int64 `json:"soft_bytes"`
	Holders []heldRow
}

type heldPath struct {
	Root, Reachability, Expr string
	Conservative             bool
	Instances                int64
	Steps                    []struct {
		Via, Class, Address string
		Skipped             int64
		Repeats             []string
	}
	Paths []heldPath
}

func (p heldPath) vias() (vias []string) {
	for _, step := range p.Steps {
		vias = append(vias, step.Via)
	}
	return vias
}

type heldFootprint struct {
	Objects   int64
	Reachable int64 `json:"reachable_bytes"`
	Retained  int64 `json:"retained_bytes"`
}

func rowAt(t *testing.T, rows []heldRow, path string) heldRow {
	t.Helper()
	i := slices.IndexFunc(rows, func(r heldRow) bool { return r.Path == path })
	if i < 0 {
		t.Fatalf("no holder %s among %+v", path, rows)
	}
	return rows[i]
}

func checkInspects(t *testing.T, vm *jvmtest.JVM, expr, address string) {
	t.Helper()
	if got := jvmtest.JSON[struct{ Result struct{ Address string } }](t, "inspect", expr, "--depth", "0", vm.Target()).Result.Address; got != address {
		t.Errorf("inspect %s gives %s, want %s", expr, got, address)
	}
}

const heldSessions = 20_000

// uncollected returns flags under which nothing collects, so that addresses hold and weak referents stay.
func uncollected(gc jvmtest.Collector) []string {
	if gc == jvmtest.ZGC || gc == jvmtest.GenZGC {
		return []string{"-Xint", "-Xms32m", "-Xmx1g", "-XX:+UnlockDiagnosticVMOptions", "-XX:-ZProactive"}
	}
	return []string{"-Xint", "-Xms512m", "-Xmx512m", "-Xmn128m"}
}

func startHolders(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) *jvmtest.JVM {
	return jdk.Start(t, jvmtest.Fixture{Class: "Holders", Flags: jdk.Flags(gc, uncollected(gc)...)})
}

func TestHoldersOfKnownSize(t *testing.T) {
	t.Parallel()
	check := func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := startHolders(t, jdk, gc)
		checkRetained(t, vm)
		checkRootPaths(t, vm)
	}
	jvmtest.EachCollector(t, jvmtest.Set{"8", "25", "27"}, jvmtest.Collectors, check)
	jvmtest.EachCollector(t, jvmtest.Set{"11", "17", "21"}.With(jvmtest.Smoke), []jvmtest.Collector{jvmtest.G1}, check)
}

func checkRetained(t *testing.T, vm *jvmtest.JVM) {
	size := func(class string) int64 { return vm.Truth.Int(t, "size "+class) }
	longs := func(n int64) int64 { return vm.Truth.Int(t, "long base") + 8*n }
	session := size("Holders$Session") + size("Holders$Payload")
	// The view that values() makes has one reference, as OnStack has.
	whole := size("java.util.HashMap") + (vm.Truth.Int(t, "table")+7)&^7 + size("Holders$OnStack") +
		heldSessions*(size("java.util.HashMap$Node")+size("Holders$Key")+session)

	tree := jvmtest.JSON[heldTree](t, "retained", "--depth", "2", "--top", "12", vm.Target())
	sessions := tree.Holders[0]
	if sessions.Path != "Holders.SESSIONS" || sessions.Class != "java.util.HashMap" || sessions.Entries != heldSessions || sessions.Retained != whole {
		t.Fatalf("the biggest holder is %+v, want Holders.SESSIONS with %d bytes", sessions, whole)
	}
	if sum := sessions.Holders[0]; sum.Class != "Holders$Session" || sum.Count != heldSessions || sum.Retained != heldSessions*session {
		t.Errorf("under the map is %+v, want all sessions with %d bytes", sum, heldSessions*session)
	}
	if shared := rowAt(t, tree.Holders, "Holders.first"); shared.Retained != longs(60_000) {
		t.Errorf("what two statics hold is %+v, want %d bytes", shared, longs(60_000))
	}
	if frame := rowAt(t, tree.Holders, `thread "worker" in Holders.work()`); !frame.Conservative || frame.Retained != size("Holders$OnStack")+longs(50_000) {
		t.Errorf("the frame holds %+v", frame)
	}
	if local := rowAt(t, tree.Holders, `thread "worker"`).Holders[0]; local.Class != "Holders$Local" || local.Retained != size("Holders$OnStack")+longs(40_000) {
		t.Errorf("the thread holds %+v", local)
	}
	if tree.Soft < longs(200_000) || tree.Soft >= 2*longs(200_000) || tree.Holders[1].Retained >= longs(200_000) {
		t.Errorf("%d bytes are softly held, and the second holder is %+v: want one soft referent, and no weak one", tree.Soft, tree.Holders[1])
	}
	plugin := rowAt(t, rowAt(t, tree.Holders, "Holders.leak").Holders, "Holders$Plugin.DATA")
	if plugin.Retained != longs(70_000) {
		t.Errorf("the leaked class holds %+v", plugin)
	}
	hidden := rowAt(t, rowAt(t, tree.Holders, "Holders.DERIVED").Holders, "Holders.DERIVED.super.hidden")
	for _, row := range []heldRow{sessions.Holders[0], plugin, hidden} {
		checkInspects(t, vm, row.Path, row.Address)
	}

	want := heldFootprint{Objects: 4 + 4*heldSessions, Reachable: whole + size("Holders$Shared"), Retained: whole}
	if got := jvmtest.JSON[heldFootprint](t, "footprint", sessions.Address, vm.Target()); got != want {
		t.Errorf("the footprint is %+v, want %+v", got, want)
	}
}

func checkRootPaths(t *testing.T, vm *jvmtest.JVM) {
	merged := jvmtest.JSON[heldPath](t, "path", "Holders$Payload", vm.Target()).Paths
	if len(merged) != 1 || merged[0].Instances != heldSessions {
		t.Fatalf("the payloads have the paths %+v, want one for all", merged)
	}
	if diff := cmp.Diff([]string{"Holders.SESSIONS", "table", "[*]", "value", "payload"}, merged[0].vias()); diff != "" || !slices.Equal(merged[0].Steps[2].Repeats, []string{"next"}) {
		t.Errorf("the merged path is %+v:\n%s", merged[0], diff)
	}
	// The weak reference and the worker's iterator are both nearer to this session than the static field is.
	one := jvmtest.JSON[heldPath](t, "path", "Holders.watcher.referent", vm.Target())
	if one.Expr != "Holders.SESSIONS.table[0].value" || one.Reachability != "strong" || one.Conservative || !slices.Equal(one.vias(), []string{"Holders.SESSIONS", "table", "[0]", "value"}) {
		t.Fatalf("the path is %+v", one)
	}
	checkInspects(t, vm, one.Expr, one.Steps[3].Address)
}

func TestHoldersThatAreNotStrong(t *testing.T) {
	t.Parallel()
	vm := startHolders(t, jvmtest.Any(t), jvmtest.G1)
	for expr, want := range map[string]string{"Holders.soft.referent.data": "soft", "Holders.weak.referent.data": "weak"} {
		if got := jvmtest.JSON[heldPath](t, "path", expr, vm.Target()); got.Reachability != want || got.Expr != expr {
			t.Errorf("%s has the path %+v, want a %s one", expr, got, want)
		}
	}
	if got := jvmtest.JSON[heldPath](t, "path", "Holders$Doomed", vm.Target()); got.Reachability != "finalizer" {
		t.Errorf("an object that awaits its finalizer has the path %+v", got)
	}
	if got := jvmtest.JSON[heldFootprint](t, "footprint", "Holders.soft", vm.Target()); got.Reachable > 1000 {
		t.Errorf("a soft reference has the footprint %+v", got)
	}
	if got := jvmtest.JSON[heldPath](t, "path", "Holders$Plugin.class.classLoader", vm.Target()); got.Root != "static field Holders.leak" {
		t.Errorf("the leaked loader has the path %+v", got)
	}
	// The whole list has holders of every kind, and each must have been given a path.
	all := jvmtest.JSON[heldTree](t, "retained", "--depth", "3", vm.Target()).Holders
	if doomed := rowAt(t, all, "garbage that is not queued yet"); doomed.Class != "Holders$Doomed" {
		t.Errorf("the finalizer holds %+v", doomed)
	}
	for _, args := range [][]string{
		{"retained", "--under", "Holders.soft.referent"}, {"retained", "--under", "Holders.list"}, {"footprint", "Holders.COUNT"},
		{"path", "Holders.absent"}, {"path", "Absent"}, {"path", "0x1000"},
	} {
		jvmtest.Fails(t, 5, append(args, vm.Target())...)
	}
}

func TestHoldersOfOneLargeArray(t *testing.T) {
	t.Parallel()
	const length = 100_000_000
	jdk := jvmtest.Any(t)
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Wide", Flags: jdk.Flags(jvmtest.G1, "-Xmx600m"), Args: []string{strconv.Itoa(length)}})
	counted := vm.Histogram(t).ByName()
	own, twice := counted["Wide$Own"], counted["Wide$Twice"]
	const header, reference = 16, 4
	array := jvmtest.JSON[heldTree](t, "retained", "--depth", "2", vm.Target()).Holders[0]
	if want := header + length*reference + own.Bytes + twice.Bytes; array.Path != "Wide.all" || array.Retained != want ||
		len(array.Holders) != 2 || array.Holders[0].Count != own.Instances || array.Holders[1].Path != "Wide.all[1]" {
		t.Errorf("the array is %+v, want %d bytes, with %d of one class and one of another", array, want, own.Instances)
	}
	if merged := jvmtest.JSON[heldPath](t, "path", "Wide$Own", vm.Target()).Paths; len(merged) != 1 || merged[0].Instances != own.Instances {
		t.Errorf("the elements have the paths %+v, want one for all", merged)
	}
}

func TestHoldersOfALongList(t *testing.T) {
	t.Parallel()
	const length = 10_000_000
	jdk := jvmtest.Any(t)
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Holders", Flags: jdk.Flags(jvmtest.Serial, "-Xms400m", "-Xmx400m", "-Xmn300m"), Args: []string{strconv.Itoa(length)}})
	size := vm.Truth.Int(t, "size")
	list := jvmtest.JSON[heldTree](t, "retained", "--depth", "3", "--top", "1", vm.Target()).Holders[0]
	if list.Path != "Holders.list" || list.Retained != length*size || list.Holders[0].Count != length-1 || list.Holders[0].Retained != (length-1)*size {
		t.Errorf("the list is %+v, want %d bytes, and its links summed", list, length*size)
	}
	if merged := jvmtest.JSON[heldPath](t, "path", "Holders$Link", vm.Target()).Paths; len(merged) != 1 || merged[0].Instances != length {
		t.Errorf("the links have the paths %+v, want one for all", merged)
	}
	path := jvmtest.JSON[heldPath](t, "path", "Holders.end.referent", vm.Target())
	steps := int64(len(path.Steps))
	for _, step := range path.Steps {
		steps += step.Skipped
	}
	if steps != length || len(path.Steps) > 100 || !strings.HasPrefix(path.Expr, "0x") {
		t.Errorf("the path to the end has %d steps, want %d, shortened: %+v", steps, length, path)
	}
	vm.Send(t, "drop")
	if got := jvmtest.JSON[heldPath](t, "path", list.Address, vm.Target()); got.Reachability != "none" || len(got.Steps) > 0 {
		t.Errorf("garbage has the path %+v", got)
	}
}
