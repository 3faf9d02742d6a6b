package e2e

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type instancesResult struct {
	Count     int64 `json:"count"`
	Instances []struct {
		Address string `json:"address"`
		Size    int64  `json:"size"`
	} `json:"instances"`
}

// checkInstances compares `instances` on the Census fixture with jcmd's counts.
func checkInstances(t *testing.T, vm *jvmtest.JVM, want map[string]jvmtest.Count) {
	t.Helper()
	classes := []string{"Census$Young", "[LCensus$Huge;", "Census$Twin", "java.lang.Class"}
	if vm.JDK.Release >= 21 {
		classes = append(classes, "jdk.internal.vm.StackChunk")
	}
	for _, class := range classes {
		if got := sumInstances(t, vm, class); got != want[class] || got.Instances == 0 {
			t.Errorf("instances %s: %+v, jcmd has %+v", class, got, want[class])
		}
	}

	// The JVM reads a field at each address, which shows that the objects really are there.
	var ids []int64
	for _, instance := range jvmtest.JSON[instancesResult](t, "instances", "Census$Marked", vm.Target()).Instances {
		ids = append(ids, vm.Truth.Int(t, "id "+vm.Send(t, "id "+instance.Address).Get(t, "id")))
	}
	slices.Sort(ids)
	if want := []int64{1, 2, 3, 4, 5}; !slices.Equal(ids, want) {
		t.Errorf("the addresses of Census$Marked hold objects %v, want %v", ids, want)
	}
}

// sumInstances runs `instances`, checks that the list is whole and that no objects overlap, and adds them up.
func sumInstances(t *testing.T, vm *jvmtest.JVM, class string) jvmtest.Count {
	t.Helper()
	r := jvmtest.JSON[instancesResult](t, "instances", class, vm.Target())
	if r.Count != int64(len(r.Instances)) {
		t.Errorf("instances %s: count is %d, but %d are listed", class, r.Count, len(r.Instances))
	}
	type extent struct{ start, end int64 }
	var extents []extent
	sum := jvmtest.Count{Instances: r.Count}
	for _, instance := range r.Instances {
		start, err := strconv.ParseInt(instance.Address, 0, 64)
		if err != nil || !strings.HasPrefix(instance.Address, "0x") {
			t.Fatalf("instances %s: %q is no address", class, instance.Address)
		}
		extents = append(extents, extent{start, start + instance.Size})
		sum.Bytes += instance.Size
	}
	slices.SortFunc(extents, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	for i := 1; i < len(extents); i++ {
		if extents[i].start < extents[i-1].end {
			t.Fatalf("instances %s: %#x overlaps %#x", class, extents[i], extents[i-1])
		}
	}
	return sum
}

func TestInstancesTakesNamesAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	vm := startCensus(t, jvmtest.Any(t), jvmtest.Serial)
	for typed, class := range map[string]string{
		"Census.Survivor":   "Census$Survivor",
		"LCensus$Survivor;": "Census$Survivor",
		"Census$Größe大":     "Census$Größe大",
		"Census$Huge[]":     "[LCensus$Huge;",
		"Census.Old[][][]":  "[[[LCensus$Old;",
	} {
		if got, want := sumInstances(t, vm, typed).Instances, vm.Truth.Int(t, "count "+class); got != want {
			t.Errorf("instances %s: %d, want %d", typed, got, want)
		}
	}
	if got := sumInstances(t, vm, "Census$Huge"); got != (jvmtest.Count{}) {
		t.Errorf("instances of a loaded class that has none: %+v", got)
	}
}

func TestInstancesTextListsTheAddresses(t *testing.T) {
	t.Parallel()
	vm := startCensus(t, jvmtest.Any(t), jvmtest.Serial)
	var ids []int64
	for word := range strings.FieldsSeq(jvmtest.Text(t, "instances", "Census$Marked", vm.Target())) {
		if strings.HasPrefix(word, "0x") {
			ids = append(ids, vm.Truth.Int(t, "id "+vm.Send(t, "id "+word).Get(t, "id")))
		}
	}
	slices.Sort(ids)
	if want := []int64{1, 2, 3, 4, 5}; !slices.Equal(ids, want) {
		t.Errorf("the listed addresses hold objects %v, want %v", ids, want)
	}
}
