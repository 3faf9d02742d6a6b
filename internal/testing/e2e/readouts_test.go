package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestReadouts(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Matrix, jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		// Half of the cells keep no performance counters.
		perfData := "-XX:-UsePerfData"
		if gc == jvmtest.G1 || gc == jvmtest.Parallel {
			perfData = "-XX:+UsePerfData"
		}
		vm := startReadouts(t, jdk, gc, perfData)
		checkInfo(t, vm, checkProperties(t, vm))
		checkLoaders(t, vm)
		checkWhatisObjects(t, vm)
		switch gc {
		case jvmtest.G1:
			checkFlags(t, vm)
			checkCounters(t, vm)
			checkClasses(t, vm)
			checkWhatisNative(t, vm)
		case jvmtest.Serial:
			if line := jvmtest.Fails(t, 1, "counters", vm.Target()); !strings.Contains(line, "-XX:-UsePerfData") {
				t.Errorf("want the cause in %q", line)
			}
		}
	})
}

func TestReadoutsOnOtherReleases(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Smoke, func(t *testing.T, jdk jvmtest.JDK) {
		vm := startReadouts(t, jdk, jvmtest.G1, "-XX:-UsePerfData")
		checkInfo(t, vm, checkProperties(t, vm))
		checkLoaders(t, vm)
		checkFlags(t, vm)
	})
}

func startReadouts(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, perfData string) *jvmtest.JVM {
	// The heap is large enough that no collection starts by itself.
	flags := jdk.Flags(gc, perfData, "-Xms256m", "-Xmx512m", "-XX:ErrorFile=1234", "-XX:MaxMetaspaceSize=200m")
	if gc == jvmtest.ZGC || gc == jvmtest.GenZGC {
		flags = append(flags, "-XX:-ZProactive")
	}
	return jdk.Start(t, jvmtest.Fixture{Class: "Readouts", Flags: flags, Args: []string{"one", "two"}})
}

func checkProperties(t *testing.T, vm *jvmtest.JVM) map[string]string {
	want := map[string]string{}
	for name, value := range vm.Send(t, "properties") {
		name, _ = url.QueryUnescape(name)
		want[name], _ = url.QueryUnescape(value)
	}
	got := jvmtest.JSON[struct{ Properties map[string]string }](t, "props", vm.Target()).Properties
	if diff := cmp.Diff(want, got); diff != "" || got["hidden"] != "own" {
		t.Errorf("properties (-JVM +jsa):\n%s", diff)
	}
	return want
}

var printedFlag = regexp.MustCompile(`(?m)^ *(?:bool|u?intx?|uint64_t|size_t|double|ccstr|ccstrlist) (\w+) +(:?)= (\S*) +\{.*?\}(?: +\{(.*)\})?$`)

type flagsResult struct {
	Flags []struct {
		Name, Origin, Type string
		Value              json.RawMessage
	}
}

// checkFlags compares with jcmd. -XX:+PrintFlagsFinal is too early: on some processors the JVM sets a flag after it.
func checkFlags(t *testing.T, vm *jvmtest.JVM) {
	want, got, raw := map[string]string{}, map[string]string{}, map[string]string{}
	var wantChanged, gotChanged []string
	for _, m := range printedFlag.FindAllStringSubmatch(vm.Jcmd(t, "VM.flags", "-all"), -1) {
		origin := strings.TrimPrefix(m[4], "command line, ")
		want[m[1]] = m[3] + " " + origin
		if m[2] == ":" || m[4] != "" && m[4] != "default" {
			wantChanged = append(wantChanged, m[1])
		}
	}
	for _, f := range jvmtest.JSON[flagsResult](t, "flags", "--all", vm.Target()).Flags {
		raw[f.Name] = string(f.Value)
		value := strings.Trim(raw[f.Name], `"`)
		if n, err := strconv.ParseFloat(value, 64); err == nil && f.Type == "double" {
			value = fmt.Sprintf("%f", n)
		}
		if vm.JDK.Release == 8 {
			f.Origin = ""
		}
		got[f.Name] = value + " " + f.Origin
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("flags (-JVM +jsa):\n%s", diff)
	}
	for _, f := range jvmtest.JSON[flagsResult](t, "flags", vm.Target()).Flags {
		gotChanged = append(gotChanged, f.Name)
	}
	if slices.Sort(wantChanged); !slices.Equal(gotChanged, wantChanged) {
		t.Errorf("changed flags: got %v, want %v", gotChanged, wantChanged)
	}
	for name, value := range map[string]string{"UseG1GC": "true", "MaxHeapSize": "536870912", "ErrorFile": `"1234"`} {
		if raw[name] != value {
			t.Errorf("%s is %s in JSON, want %s", name, raw[name], value)
		}
	}
	if text := jvmtest.Text(t, "flags", "maxheapsize", vm.Target()); !regexp.MustCompile(`(?m)^MaxHeapSize .* 536870912$`).MatchString(text) {
		t.Errorf("want MaxHeapSize in\n%s", text)
	}
}

// Those of threads can go up and down again, and jcmd makes sun.perfdata.* from the header.
var incomparableCounter = regexp.MustCompile(`threads\.|compilerThread|^sun\.perfdata\.`)

// checkCounters wants each counter as jcmd prints it, unless it changes by itself.
func checkCounters(t *testing.T, vm *jvmtest.JVM) {
	printed := func() []string { return strings.Split(vm.PerfCounters(t), "\n") }
	before := printed()
	got := strings.Split(jvmtest.Text(t, "counters", vm.Target()), "\n")
	steady := 0
	for _, line := range printed() {
		name, _, isCounter := strings.Cut(line, "=")
		if !isCounter || !slices.Contains(before, line) || incomparableCounter.MatchString(name) {
			continue
		}
		if steady++; !slices.Contains(got, line) {
			t.Errorf("counters lacks %s", line)
		}
	}
	if steady < 100 {
		t.Errorf("only %d counters were compared", steady)
	}
}

type classesResult struct {
	Classes []struct{ Name, Address, Loader string }
}

func checkClasses(t *testing.T, vm *jvmtest.JVM) {
	for _, pattern := range []string{"Readouts$Twin", "readouts.twin", "Read*Twi?", ".*Twin"} {
		if got := jvmtest.JSON[classesResult](t, "classes", pattern, vm.Target()).Classes; len(got) != 3 || got[0].Loader == got[1].Loader {
			t.Errorf("%s: want a class in each of three loaders, got %v", pattern, got)
		}
	}
	jvmtest.Fails(t, 5, "classes", "NoSuchThingAtAll", vm.Target())
	if vm.JDK.Release == 8 {
		return
	}
	hierarchy, got := vm.Jcmd(t, "VM.class_hierarchy"), map[string]bool{}
	for _, c := range jvmtest.JSON[classesResult](t, "classes", vm.Target()).Classes {
		got[c.Name] = true
	}
	names := regexp.MustCompile(`(?m)--([\w.$]+)/null$`).FindAllStringSubmatch(hierarchy, -1)
	for _, m := range names {
		if !got[m[1]] {
			t.Errorf("classes lacks %s", m[1])
		}
	}
	if len(names) < 300 {
		t.Errorf("only %d classes were compared", len(names))
	}
}

func checkLoaders(t *testing.T, vm *jvmtest.JVM) {
	type loader struct {
		Class, Address, Parent string
		Classes                int
	}
	all := jvmtest.JSON[struct{ Loaders []loader }](t, "loaders", vm.Target()).Loaders
	made := slices.DeleteFunc(slices.Clone(all), func(l loader) bool { return l.Class != "Readouts$Definer" })
	slices.SortFunc(made, func(a, b loader) int { return len(a.Parent) - len(b.Parent) })
	if len(made) != 2 || made[0].Classes != 1 || made[1].Classes != 1 || made[0].Parent != "" || made[1].Parent != made[0].Address || all[0].Class != "" {
		t.Errorf("want the boot loader first, and two Definers with a class each, one the parent of the other: got %+v", all)
	}
}
