package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type inspected struct {
	Name, Type, Kind, Address, Cut, Doubt string
	Value                                 any
	Size, Length                          int
	Fields, Elements                      []inspected
	Entries                               []struct{ Key, Value inspected }
	Mark                                  struct {
		Word, Lock string
		Age, Hash  int64
	}
}

func inspectValue(t *testing.T, vm *jvmtest.JVM, expr string, flags ...string) inspected {
	t.Helper()
	return jvmtest.JSON[struct{ Result inspected }](t, append([]string{"inspect", expr, vm.Target()}, flags...)...).Result
}

var unorderedCollection = regexp.MustCompile(`ImmutableCollections.(Set|Map)`)

// String writes a value as Values.show does.
func (v inspected) String() string {
	if number, ok := v.Value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	switch {
	case v.Value == nil:
		return "null"
	case v.Kind == "object":
		return v.Type
	case v.Elements == nil && v.Entries == nil:
		return fmt.Sprint(v.Value)
	}
	var parts []string
	for _, e := range v.Elements {
		parts = append(parts, e.String())
	}
	for _, e := range v.Entries {
		parts = append(parts, e.Key.String()+"="+e.Value.String())
	}
	if unorderedCollection.MatchString(v.Type) {
		slices.Sort(parts)
	}
	return fmt.Sprintf("%d[%s]", v.Length, strings.Join(parts, ","))
}

func (v inspected) fieldList() string {
	var parts []string
	for _, f := range v.Fields {
		parts = append(parts, f.Name+"="+f.String())
	}
	return strings.Join(parts, " ")
}

// roomToAge keeps an object from being promoted early. JDK 27 would start with 8 MB.
const roomToAge = "-Xms128m"

func TestInspectAgreesWithJava(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Matrix.With(jvmtest.Smoke), func(t *testing.T, jdk jvmtest.JDK) {
		checkValues(t, jdk.Start(t, jvmtest.Fixture{Class: "Values", Flags: jdk.Flags(jvmtest.G1, roomToAge)}))
	})
}

func TestInspectWithOtherObjectLayouts(t *testing.T) {
	t.Parallel()
	type row struct{ jdk, flags string }
	jvmtest.EachRow(t, []row{
		{"8", "-XX:-UseCompressedOops"},
		{"11", "-XX:HeapBaseMinAddress=33g"},
		{"17", "-XX:+UseBiasedLocking -XX:ObjectAlignmentInBytes=16"},
		{"21", "-XX:-UseCompressedOops -XX:-UseCompressedClassPointers"},
		{"25", "-XX:+UseCompactObjectHeaders -XX:HeapBaseMinAddress=33g"},
		// A monitor is then found through a table, though the header has room for it.
		{"27", "-XX:-UseCompactObjectHeaders"},
	}, func(t *testing.T, cell row) {
		jdk := jvmtest.Need(t, cell.jdk)
		checkValues(t, jdk.Start(t, jvmtest.Fixture{Class: "Values", Flags: jdk.Flags(jvmtest.Serial, append(strings.Fields(cell.flags), roomToAge)...)}))
	})
}

func checkValues(t *testing.T, vm *jvmtest.JVM) {
	checkValuesOfAnyAge(t, vm)
	if got, want := inspectValue(t, vm, "Values.aged").Mark.Age, vm.Truth.Int(t, "age"); got != want {
		t.Errorf("age %d after %d young collections", got, want)
	}
}

func checkValuesOfAnyAge(t *testing.T, vm *jvmtest.JVM) {
	cases := inspectValue(t, vm, "Values.CASES").Elements
	if want := vm.Truth.Int(t, "cases"); int64(len(cases)) != want {
		t.Fatalf("%d cases, want %d", len(cases), want)
	}
	for i, c := range cases {
		if got, want := c.Type+" "+c.String(), vm.Truth.Get(t, "case "+strconv.Itoa(i)); got != want {
			t.Errorf("case %d:\n got %s\nwant %s", i, got, want)
		}
	}

	sample := inspectValue(t, vm, "Values.SAMPLE")
	const want = "hidden=1 hidden=2 z=true b=-128 c=世 s=-2 j=-9223372036854775807 f=0.1 d=NaN e=-Infinity latin=café wide=世😀 " +
		"control=\033[2J none=null box=7 color=GREEN type=[I ints=2[1,-2] names=2[a,b] self=Values$Sample"
	if got := sample.fieldList(); got != want {
		t.Errorf("fields:\n got %q\nwant %q", got, want)
	}
	if got := inspectValue(t, vm, sample.Address+".self.names[1]"); got.Value != "b" {
		t.Errorf("by address: %v, want b", got)
	}

	for name, lock := range map[string]string{"HASHED": "unlocked", "LOCKED": "thin-locked", "INFLATED": "inflated"} {
		if got, hash := inspectValue(t, vm, "Values."+name).Mark, vm.Truth.Int(t, name); got.Lock != lock || got.Hash != hash {
			t.Errorf("%s: mark %+v, want %s with hash %d", name, got, lock, hash)
		}
	}
	if got := inspectValue(t, vm, "Values.FRESH").Mark; got.Hash != 0 || got.Lock != "unlocked" && got.Lock != "biasable" {
		t.Errorf("an untouched object has the mark %+v", got)
	}
}

func TestInspectAsPeopleUseIt(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Any(t)
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Values", Flags: jdk.Flags(jvmtest.Serial)})
	for name, check := range map[string]func(*testing.T, *jvmtest.JVM){
		"steps": checkInspectSteps, "cuts": checkInspectCuts, "text": checkInspectText,
		"refusals": checkInspectRefusals, "file": checkInspectGivesAllOfAFile, "damage": checkInspectDamage,
	} {
		t.Run(name, func(t *testing.T) { check(t, vm) })
	}
}

func checkInspectSteps(t *testing.T, vm *jvmtest.JVM) {
	for expr, want := range map[string]string{
		"Values.inherited":            "42",
		"Values.Sample.NESTED":        "nested",
		"Values$Sample.NESTED":        "nested",
		"Values.Color.BLUE":           "BLUE",
		"java/lang/Integer.MAX_VALUE": "2147483647",
		"java.lang.Long.MAX_VALUE":    "9223372036854775807",
		"Values.class":                "Values",
		"Values.SAMPLE.hidden":        "2",
		"Values.SAMPLE.super.hidden":  "1",
		"Values.SAMPLE.ints[1]":       "-2",
		"Values.SAMPLE.none":          "null",
		"Values.LINKED[2]":            "r",
	} {
		if got := inspectValue(t, vm, expr).String(); got != want {
			t.Errorf("%s = %s, want %s", expr, got, want)
		}
	}
	if got := inspectValue(t, vm, "Values.Sample").fieldList(); got != "NESTED=nested" {
		t.Errorf("a bare class shows %s", got)
	}
	if got := inspectValue(t, vm, "Values.TAGGED"); got.String() != "1[t]" || got.fieldList() != "size=99 elementData=mine" {
		t.Errorf("a subclass of ArrayList shows %v and %s", got, got.fieldList())
	}
	if got := inspectValue(t, vm, "Values.LINKED", "--raw"); got.Elements != nil || !strings.Contains(got.fieldList(), "size=3 first=") {
		t.Errorf("--raw shows %v and %s", got, got.fieldList())
	}
}

func checkInspectCuts(t *testing.T, vm *jvmtest.JVM) {
	fields := inspectValue(t, vm, "Values.SAMPLE", "--depth", "1").Fields
	if names, self := fields[len(fields)-2], fields[len(fields)-1]; names.Cut != "depth" || names.Length != 2 || self.Cut != "cycle" {
		t.Errorf("at depth 1: %#v and %#v", names, self)
	}
	if got := inspectValue(t, vm, "Values.HUGE"); got.Cut != "length" || got.Length != 1_000_000 || len(got.Elements) != 10_000 {
		t.Errorf("a huge array: cut %q, %d of %d elements", got.Cut, len(got.Elements), got.Length)
	}
	if got := inspectValue(t, vm, "Values.LINKED", "--top", "2"); got.Cut != "length" || got.String() != "3[p,q]" {
		t.Errorf("--top 2: cut %q, %v", got.Cut, got)
	}
	if got := inspectValue(t, vm, "Values.LONG"); got.Cut != "length" || got.Length != 100_000 {
		t.Errorf("a long string: cut %q, length %d", got.Cut, got.Length)
	}
	if got := inspectValue(t, vm, "Values.LONG", "--top", "0"); got.Cut != "" || got.Value != strings.Repeat("x", 100_000) {
		t.Errorf("--top 0 cut a string to %d", len(got.String()))
	}
	run := jvmtest.Run(t, "inspect", "Values.HUGE", vm.Target(), "--top", "0", "--json")
	if got := jvmtest.Decode[struct{ Result inspected }](t, run).Result; run.Exit != 6 || got.Cut != "budget" {
		t.Errorf("past the budget: exit %d, cut %q", run.Exit, got.Cut)
	}
}

func checkInspectGivesAllOfAFile(t *testing.T, vm *jvmtest.JVM) {
	file := filepath.Join(t.TempDir(), "values.snap")
	jvmtest.Text(t, "snapshot", "-o", file, vm.Target())
	if text := jvmtest.Text(t, "inspect", "Values.HUGE", "--top", "0", file); !strings.Contains(text, "["+strings.Repeat("0, ", 1_000_000-1)+"0]") {
		t.Errorf("a million zeros are shown as %d bytes: %.200s", len(text), text)
	}
	got := jvmtest.JSON[struct{ Result inspected }](t, "inspect", "Values.MANY", "--top", "0", file).Result
	if got.Cut != "" || got.Length != 120_000 || len(got.Elements) != 120_000 {
		t.Errorf("a long list: cut %q, %d of %d elements", got.Cut, len(got.Elements), got.Length)
	}
}

func checkInspectText(t *testing.T, vm *jvmtest.JVM) {
	checkMentions(t, jvmtest.Text(t, "inspect", "Values.SAMPLE", vm.Target()),
		"Values$Sample", "unlocked", `latin = "café"`, `control = "\u001b[2J"`, "[1, -2]", `[1] = "b"`, "cycle", "hidden (Values$Parent) = 1")
	checkMentions(t, jvmtest.Text(t, "inspect", "Values.HUGE", vm.Target(), "--top", "3"), "int[1000000]", "999997 more")
	checkMentions(t, jvmtest.Text(t, "inspect", "Values.LONG", vm.Target()), "100000 chars")
}

func checkInspectRefusals(t *testing.T, vm *jvmtest.JVM) {
	address, err := strconv.ParseUint(inspectValue(t, vm, "Values.SAMPLE").Address, 0, 64)
	if err != nil {
		t.Fatal(err)
	}
	for expr, want := range map[string]string{
		fmt.Sprintf("%#x", address+8): "8 bytes into the Values$Sample",
		// A small heap ends at 4 GB, and Serial fills its last space from the bottom.
		"0xfffffff8":               "not in use",
		"0x10":                     "outside the Java heap",
		"0x0":                      "outside the Java heap",
		"Valuez.SAMPLE":            "Values",
		"Values.SAMPEL":            "SAMPLE",
		"Values.Sample.latin":      "not static",
		"Values.SAMPLE.latn.value": "Values.SAMPLE.latn: Values$Sample has no field latn; did you mean latin",
		"Values.SAMPLE.none.value": "is null",
		"Values.SAMPLE.b.value":    "primitive byte",
		"Values.SAMPLE.ints[2]":    "only 2 elements",
		"Values.LINKED[3]":         "only 3 elements",
		"Values.SAMPLE[0]":         "not an array",
	} {
		checkMentions(t, jvmtest.Fails(t, 5, "inspect", expr, vm.Target()), want)
	}
	checkMentions(t, jvmtest.Fails(t, 2, "inspect", "Values.LINKED[", vm.Target()), "not closed")
	checkMentions(t, jvmtest.Fails(t, 2, "inspect", "Values.LINKED", vm.Target(), "--depth", "-1"), "--depth")
}

func checkInspectDamage(t *testing.T, vm *jvmtest.JVM) {
	run := jvmtest.Run(t, "inspect", "Values.DAMAGED", vm.Target(), "--json")
	got := jvmtest.Decode[struct {
		jvmtest.Outcome
		Result inspected
	}](t, run)
	if run.Exit != 6 || got.Complete || got.Result.String() != "2[k=v]" || got.Result.Doubt != "it records 2 entries but holds 1" {
		t.Errorf("a map with a wrong size: %v", run)
	}
}
