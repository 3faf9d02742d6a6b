package e2e

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type wasteGroup struct {
	Class, Value, Problem string
	Copies, Count         int64
	Wasted                int64 `json:"wasted_bytes"`
}

type wasteKind struct {
	Wasted  int64 `json:"wasted_bytes"`
	Surplus int64 `json:"surplus_objects"`
	Groups  []wasteGroup
	LeftOut int64 `json:"groups_left_out"`
}

type wasteResult struct {
	Strings, Arrays, Boxes, Collections wasteKind
	Wasted                              int64 `json:"wasted_bytes"`
	Owners                              []struct {
		Field  string
		Wasted int64 `json:"wasted_bytes"`
	}
}

func startWasteful(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, flags ...string) *jvmtest.JVM {
	t.Helper()
	return jdk.Start(t, jvmtest.Fixture{Class: "Wasteful", Flags: jdk.Flags(gc, append(flags, "-Xmx256m", "-Dpassword=SECRET")...), Args: []string{"SECRET"}})
}

func TestDuplicatesFindsKnownWaste(t *testing.T) {
	t.Parallel()
	type row struct {
		jdk   string
		gc    jvmtest.Collector
		flags []string
	}
	jvmtest.EachRow(t, []row{
		{"8", jvmtest.CMS, nil}, {"11", jvmtest.Parallel, nil}, {"17", jvmtest.Shenandoah, nil}, {"21", jvmtest.GenZGC, nil},
		{"25", jvmtest.G1, []string{"-XX:+UseCompactObjectHeaders"}},
	}, func(t *testing.T, c row) {
		checkWaste(t, startWasteful(t, jvmtest.Need(t, c.jdk), c.gc, c.flags...))
	})
}

func checkWaste(t *testing.T, vm *jvmtest.JVM) {
	got := jvmtest.JSON[wasteResult](t, "duplicates", vm.Target())
	counts := vm.Histogram(t).ByName()
	size := func(class string) int64 { return counts[class].Bytes / counts[class].Instances }
	array := func(bytes int64) int64 { return (vm.Truth.Int(t, "array base") + bytes + 7) &^ 7 }
	slots := func(n int64) int64 { return array(n * vm.Truth.Int(t, "reference")) }
	markup, bytesPerLetter := vm.Truth.Get(t, "markup"), int64(1)
	if vm.JDK.Release == 8 {
		bytesPerLetter = 2
	}
	const text = "java.lang.String"
	all := slices.Concat(got.Strings.Groups, got.Arrays.Groups, got.Boxes.Groups, got.Collections.Groups)
	for _, want := range []wasteGroup{
		{Class: text, Value: markup, Copies: 3000, Wasted: 2999 * (size(text) + array(bytesPerLetter*int64(len(markup))))},
		{Class: text, Value: "世界!", Copies: 1000, Wasted: 999 * (size(text) + array(6))},
		{Class: "[J", Value: "424242424242, -2, 3", Copies: 700, Wasted: 699 * array(24)},
		{Class: "java.lang.Integer", Value: "123456789", Copies: 900, Wasted: 899 * size("java.lang.Integer")},
		{Class: "java.lang.Float", Value: "1.6535997e-34", Copies: 800, Wasted: 799 * size("java.lang.Float")},
		{Class: "Wasteful$Roomy", Problem: "empty", Count: 50, Wasted: 50 * slots(1000)},
		{Class: "Wasteful$Sparse", Problem: "oversized", Count: 50, Wasted: 50 * (slots(4096) - slots(16))},
		{Class: "Wasteful$Ring", Problem: "oversized", Count: 50, Wasted: 50 * (slots(1024) - slots(8))},
		{Class: "java.util.TreeSet", Problem: "empty", Count: 600, Wasted: 600 * (size("java.util.TreeSet") + size("java.util.TreeMap"))},
	} {
		if !slices.Contains(all, want) {
			t.Errorf("want %+v, got %+v", want, slices.DeleteFunc(slices.Clone(all), func(g wasteGroup) bool { return g.Class != want.Class || g.Value != want.Value }))
		}
	}
	var shared, drained wasteGroup
	for _, g := range all {
		switch {
		case g.Value == "shared!":
			shared = g
		case g.Class == "Wasteful$Drained":
			drained = g
		case g.Class == "Wasteful$Full", strings.HasPrefix(g.Value, "1, 2, 3, 4, 5, 6, 7, 8") && g.Class == "[J":
			t.Errorf("%+v is no waste", g)
		case (g.Class == "[B" || g.Class == "[C") && g.Copies >= 1000, g.Class == "java.util.TreeMap" && g.Count >= 600:
			t.Errorf("%+v is counted with its owners already", g)
		}
	}
	// The frame of main may still hold the original.
	if shared.Copies < 2000 || shared.Copies > 2001 || shared.Wasted != (shared.Copies-1)*size(text) {
		t.Errorf("strings that share an array: got %+v, want only the surplus String objects", shared)
	}
	if drained.Problem != "empty" || drained.Count != 50 || drained.Wasted < 50*slots(1024) {
		t.Errorf("cleared concurrent maps: got %+v", drained)
	}
}

func TestDuplicatesNamesTheOwners(t *testing.T) {
	t.Parallel()
	type row struct {
		jdk string
		gc  jvmtest.Collector
	}
	jvmtest.EachRow(t, []row{{"8", jvmtest.Parallel}, {"21", jvmtest.GenZGC}, {"25", jvmtest.G1}}, func(t *testing.T, c row) {
		jdk := jvmtest.Need(t, c.jdk)
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Owned", Flags: jdk.Flags(c.gc, "-Xmx128m")})
		got, owned, sum := jvmtest.JSON[wasteResult](t, "duplicates", "--top", "0", vm.Target()), map[string]int64{}, int64(0)
		for _, owner := range got.Owners {
			owned[owner.Field], sum = owner.Wasted, sum+owner.Wasted
		}
		if sum != got.Wasted {
			t.Errorf("the owners have %d of %d bytes", sum, got.Wasted)
		}
		counts := vm.Histogram(t).ByName()
		size := func(class string) int64 { return counts[class].Bytes / counts[class].Instances }
		array := func(bytes int64) int64 { return (vm.Truth.Int(t, "array base") + bytes + 7) &^ 7 }
		const carts = 1000
		text, box := size("java.lang.String")+array(16), size("java.lang.Long")
		want := map[string]int64{
			"Owned$Cart.thumb": (carts - 1) * array(3000), "Owned$Cart.country": (carts - 10) * text, "Owned$Cart.coupons": carts * size("java.util.LinkedList"),
			"Owned$Cart.note": (carts - 1) * text, "(local variables of Owned.hold)": 99 * array(24),
		}
		for field := range strings.FieldsSeq(vm.Truth.Get(t, "collections")) {
			want["Owned."+field] = 299 * box
		}
		for field, bytes := range want {
			if owned[field] != bytes {
				t.Errorf("%s owns %d bytes, want %d", field, owned[field], bytes)
			}
		}
		if lines := strings.Split(jvmtest.Text(t, "duplicates", vm.Target()), "\n"); !regexp.MustCompile(`^ *2.9 MB +Owned\$Cart.thumb +999 duplicate arrays +0x`).MatchString(lines[3]) {
			t.Errorf("the text begins with %q", lines[:4])
		}
	})
}

// So many boxes need several rounds of the table, and make more groups than a result lists.
func TestDuplicatesCountsEveryValueOfAHeapOfBoxes(t *testing.T) {
	t.Parallel()
	const pairs = 300_000
	vm := startWasteful(t, jvmtest.Any(t), jvmtest.Serial)
	before := jvmtest.JSON[wasteResult](t, "duplicates", vm.Target()).Boxes
	vm.Send(t, "pairs "+strconv.Itoa(2*pairs))
	after := jvmtest.JSON[wasteResult](t, "duplicates", vm.Target()).Boxes
	if got := after.Surplus - before.Surplus; got != pairs {
		t.Errorf("%d more surplus boxes, want %d", got, pairs)
	}
	if got := int64(len(after.Groups)-len(before.Groups)) + after.LeftOut; got != pairs || after.Groups[0] != before.Groups[0] {
		t.Errorf("%d more groups, led by %+v; want %d, led by %+v", got, after.Groups[0], pairs, before.Groups[0])
	}
	if text := jvmtest.Text(t, "duplicates", "--top", "1", vm.Target()); !strings.Contains(text, "Integer 123456789") || strings.Contains(text, "Float") {
		t.Errorf("--top 1 should show only the box that wastes most:\n%s", text)
	}
}
