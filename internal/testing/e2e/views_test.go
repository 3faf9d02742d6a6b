package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestViewsAndSubclassesAgreeWithJava(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Matrix.With(jvmtest.Smoke), func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Views", Flags: jdk.Flags(jvmtest.Serial)})
		readable, opaque := inspectValue(t, vm, "Views.READABLE").Elements, inspectValue(t, vm, "Views.OPAQUE").Elements
		if int64(len(readable)) != vm.Truth.Int(t, "readable") || int64(len(opaque)) != vm.Truth.Int(t, "opaque") {
			t.Fatalf("%d and %d cases were read", len(readable), len(opaque))
		}
		for i, c := range readable {
			if got, want := c.Type+" "+c.String(), vm.Truth.Get(t, "case "+strconv.Itoa(i)); got != want {
				t.Errorf("case %d:\n got %s\nwant %s", i, got, want)
			}
		}
		for _, c := range opaque {
			if c.Kind != "object" {
				t.Errorf("a %s is shown as the %s %v", c.Type, c.Kind, c)
			}
		}
		// An index reads from the middle of a view.
		for i, c := range readable {
			if jdk.Release >= 25 && len(c.Elements) > 1 && (strings.Contains(c.Type, "Reverse") || strings.Contains(c.Type, "SubList")) {
				if got := inspectValue(t, vm, fmt.Sprintf("Views.READABLE[%d][1]", i)); got.String() != c.Elements[1].String() {
					t.Errorf("[1] of the %s %v is %v", c.Type, c, got)
				}
			}
		}
		checkElementsElsewhere(t, vm)
	})
}

func checkElementsElsewhere(t *testing.T, vm *jvmtest.JVM) {
	checkMentions(t, jvmtest.Fails(t, 5, "inspect", "Views.ELSEWHERE[0]", vm.Target()), "not an array or a known list")
	type tree struct{ Under struct{ Entries *int } }
	if got := jvmtest.JSON[tree](t, "retained", "--under", "Views.ELSEWHERE", vm.Target()).Under.Entries; got != nil {
		t.Errorf("retained gives %d entries for a list that keeps its 4 elsewhere", *got)
	}
	if got := jvmtest.JSON[tree](t, "retained", "--under", "Views.MIDDLE", vm.Target()).Under.Entries; got == nil || *got != 2 {
		t.Errorf("retained gives no 2 entries for a sub-list")
	}
	groups := jvmtest.JSON[wasteResult](t, "duplicates", vm.Target()).Collections.Groups
	if i := slices.IndexFunc(groups, func(g wasteGroup) bool { return strings.HasSuffix(g.Class, "Delegating") }); i >= 0 {
		t.Errorf("duplicates has %+v", groups[i])
	}
}
