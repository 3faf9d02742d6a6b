package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type localsResult struct {
	jvmtest.Outcome
	Threads []localsThread
}

type localsThread struct {
	Name, Address string
	Frames        []localsFrame
	Mounted       *localsThread
}

type localsFrame struct {
	Method, Kind string
	Locals       []localValue
}

type localValue struct {
	Name, Type, Kind, Unavailable, Text string
	Holds                               *localValue
	Slot                                *int
	Value                               json.RawMessage
	Replaced                            bool `json:"scalar_replaced"`
	Fields, Elements                    []localValue
}

// String is the same for an object in the heap and one that was scalar-replaced.
func (v localValue) String() string {
	var parts []string
	for _, part := range slices.Concat(v.Fields, v.Elements) {
		parts = append(parts, strings.TrimPrefix(part.Name+"="+part.String(), "="))
	}
	if v.Holds != nil {
		return "holds " + v.Holds.String()
	} else if v.Text != "" {
		return v.Text
	}
	switch v.Kind {
	case "unavailable":
		return "unavailable: " + v.Unavailable
	case "object", "array":
		return fmt.Sprint(v.Type, parts)
	}
	return strings.Trim(string(v.Value), `"`)
}

func (r localsResult) frame(t *testing.T, thread, method string) localsFrame {
	t.Helper()
	for _, th := range r.Threads {
		if i := slices.IndexFunc(th.Frames, func(f localsFrame) bool { return f.Method == method }); i >= 0 && th.Name == thread {
			return th.Frames[i]
		}
	}
	t.Fatalf("%s is not in %s", thread, method)
	return localsFrame{}
}

func (f localsFrame) local(name string) localValue {
	if i := slices.IndexFunc(f.Locals, func(v localValue) bool { return v.Name == name }); i >= 0 {
		return f.Locals[i]
	}
	return localValue{Kind: "missing", Value: json.RawMessage("missing")}
}

// knownLocals has the variables of testdata/Variables.java that are used after the call, by thread and method.
var knownLocals = map[[2]string]map[string]string{
	{"k-arguments", "arguments"}: {
		"this": "Variables[name=receiver]", "stop": "true", "b": "-8", "c": "é", "s": "-300", "i": "42", "l": "7000000000000", "f": "3.5", "d": "0.875",
		"text": "text", "array": "[I[0 0 0 0 0 0 0]", "sum": "7000000000042", "none": "null", "result": "missing",
	},
	{"k-arguments", "inlined"}:   {"next": "43", "passed": "text", "half": "21.5"},
	{"k-constants", "constants"}: {"i": "-123456", "l": "-20015998343868", "f": "0.1", "d": "-1234.5678", "text": "constant", "none": "null"},
	{"k-replaced", "replaced"}: {
		"point": "Variables$Point[first=7 wide=70000000000 tiny=-3 label=label ratio=1.75 last=8 next=null]", "pair": "[J[7 -7]", "box": "7000",
	},
	{"k-values", "values"}:           {"id": "00000000-0000-0007-ffff-fffffffffff9", "time": "PT7S", "some": "holds label"},
	{"k-merged", "merged"}:           {"either": "Variables$Cell[content=7]"},
	{"k-caught", "caught"}:           {"before": "before", "gone": "missing"},
	{"k-deoptimized", "deoptimized"}: {"zero": "0"},
	{"k-pinned", "hold"}:             {"text": "pinned"},
	{"k-blocked", "blocked"}:         {"count": "7", "share": "3.5", "owner": "owner", "twice": "14"},
}

// executionModes has the options under which the fixture's frames are of one kind.
var executionModes = map[string][]string{
	"Xint": {"-Xint"},
	"C1":   {"-Xbatch", "-XX:TieredStopAtLevel=1", "-XX:Tier3InvocationThreshold=100", "-XX:-UseOnStackReplacement"},
	"C2":   {"-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=1000", "-XX:-UseOnStackReplacement"},
}

func startVariables(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, mode string, args ...string) *jvmtest.JVM {
	flags := slices.Concat(executionModes[mode], []string{
		"-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,Variables::rest", "-XX:CompileCommand=exclude,Variables::lambda*",
		"-XX:CompileCommand=exclude,Variables::loadSecond", "-XX:CompileCommand=inline,Variables::inlined", "-Djdk.virtualThreadScheduler.parallelism=3", "-XX:CompressedClassSpaceSize=16m", "-XX:ReservedCodeCacheSize=16m",
	})
	return jdk.Start(t, jvmtest.Fixture{Class: "Variables", Flags: jdk.Flags(gc, flags...), Args: args})
}

func checkLocals(t *testing.T, jdk jvmtest.JDK, mode, target string) localsResult {
	t.Helper()
	got := jvmtest.JSON[localsResult](t, "stack", "--locals", "--virtual", "--depth", "1", "--thread", "k-*", target)
	for place, variables := range knownLocals {
		f := got.frame(t, place[0], place[1])
		for name, want := range variables {
			if value := f.local(name).String(); value != want {
				t.Errorf("%s in the %s frame of %s is %s, want %s", name, f.Kind, place[1], value, want)
			}
		}
	}
	outer, inner := got.frame(t, "k-arguments", "arguments"), got.frame(t, "k-arguments", "inlined")
	kinds, unused, dead := "compiled inlined", "unavailable: dropped by the compiler", "unavailable: dropped by the compiler"
	seldom := "7"
	switch mode {
	case "C1":
		seldom = "unavailable: zero, but perhaps dropped by the compiler"
	case "Xint":
		kinds, unused, dead = "interpreted interpreted", "text", "7"
	case "C2":
		dead = "unavailable: zero, but perhaps dropped by the compiler"
		if replaced := got.frame(t, "k-replaced", "replaced"); !replaced.local("point").Replaced || !replaced.local("pair").Replaced {
			t.Errorf("C2 has allocated the objects: %+v", replaced)
		}
		if values := got.frame(t, "k-values", "values"); !values.local("id").Replaced || !values.local("some").Replaced {
			t.Errorf("C2 has allocated the values: %+v", values)
		}
		if merged := got.frame(t, "k-merged", "merged"); jdk.Release >= 25 && !merged.local("either").Replaced {
			t.Errorf("C2 has allocated the merged objects: %+v", merged)
		}
	}
	for _, c := range []struct{ what, got, want string }{
		{"the kinds of frames", outer.Kind + " " + inner.Kind, kinds},
		{"an unused local", outer.local("unused").String(), unused},
		{"a dead argument", got.frame(t, "k-deoptimized", "deoptimized").local("dead").String(), dead},
		{"a dead argument of an inlined method", got.frame(t, "k-seldom", "seldom").local("dead").String(), seldom},
		{"the slot after a long", strconv.Itoa(*outer.local("f").Slot), "8"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %s, want %s", c.what, c.got, c.want)
		}
	}
	return got
}

func TestLocalsInEachKindOfFrame(t *testing.T) {
	t.Parallel()
	for mode := range executionModes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			jvmtest.Each(t, jvmtest.Matrix.With(jvmtest.Smoke), func(t *testing.T, jdk jvmtest.JDK) {
				vm := startVariables(t, jdk, jvmtest.G1, mode)
				vm.Send(t, "collect")
				checkLocals(t, jdk, mode, vm.Target())
			})
		})
	}
}

func TestLocalsOfVirtualThreads(t *testing.T) {
	t.Parallel()
	for mode := range executionModes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			jvmtest.Each(t, jvmtest.Set{"21", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
				vm := startVariables(t, jdk, jvmtest.G1, mode, "virtual")
				checkLocals(t, jdk, mode, vm.Target())
				// This compresses the references in the stack chunks.
				vm.Send(t, "collect")
				for _, thread := range checkLocals(t, jdk, mode, vm.Target()).Threads {
					if method := map[string]string{"k-pinned": "hold", "k-arguments": "arguments"}[thread.Name]; method != "" {
						checkMentions(t, jvmtest.Text(t, "inspect", thread.Address+" in "+method+"().text", vm.Target()), `"`+knownLocals[[2]string{thread.Name, method}]["text"]+`"`)
					}
				}
				checkMentions(t, jvmtest.Text(t, "stack", "--locals", "--thread", "k-pinned", vm.Target()), "Mounted virtual thread", `text = "pinned"`)
			})
		})
	}
}

// So many threads are decoded after the pause, from a copy.
func TestLocalsOfAThrongOfVirtualThreads(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"25"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := startVariables(t, jdk, jvmtest.Serial, "C2", "virtual")
		vm.Send(t, "throng")
		checkLocals(t, jdk, "C2", vm.Target())
	})
}

func TestLocalsUnderEachCollector(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Set{"17", "21", "25"}, jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		for _, args := range [][]string{nil, {"virtual"}} {
			if args == nil || jdk.Release >= 21 {
				vm := startVariables(t, jdk, gc, "C2", args...)
				vm.Send(t, "collect")
				checkLocals(t, jdk, "C2", vm.Target())
			}
		}
	})
}

func TestLocalsInFiles(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm, snapshot := startVariables(t, jdk, jvmtest.Serial, "C2"), filepath.Join(t.TempDir(), "snapshot")
		jvmtest.Text(t, "snapshot", vm.Target(), "-o", snapshot)
		checkLocals(t, jdk, "C2", snapshot)

		dump := jcmdDump(t, vm, "heap.hprof")
		held := jvmtest.JSON[localsResult](t, "stack", "--locals", dump).frame(t, "k-pinned", "hold")
		if got := held.local("held0"); got.String() != "pinned" || got.Slot != nil {
			t.Errorf("in the heap dump, the frame holds %+v", held.Locals)
		}
		checkMentions(t, jvmtest.Text(t, "inspect", `thread "k-pinned" in hold().held0`, dump), `"pinned"`)

		redacted := filepath.Join(t.TempDir(), "redacted.hprof")
		jvmtest.Text(t, "dump", "--redact", vm.Target(), "-o", redacted)
		if text := jvmtest.Text(t, "stack", "--locals", redacted); strings.Contains(text, `"pinned"`) || !strings.Contains(text, "held0 = ") {
			t.Errorf("want objects and no values from a redacted dump:\n%s", text)
		}

		needKernelCores(t)
		mustRun(t, "prlimit", "--core=unlimited", "--pid", vm.Target())
		vm.Tell(t, "crash")
		core := awaitCore(t, vm.PID, vm.Dir)
		checkLocals(t, jdk, "C2", core)
		checkMentions(t, jvmtest.Text(t, "stack", "--locals", "--depth", "1", "--thread", "main", core), "SIGSEGV", `[0] = "crash"`)
	})
}

func TestExpressionsStartAtLocals(t *testing.T) {
	t.Parallel()
	vm := startVariables(t, jvmtest.Any(t), jvmtest.G1, "C2")
	for expression, want := range map[string]string{
		`thread "k-arguments" in Variables.arguments().this.name`: `"receiver"`,
		`thread k-arguments in arguments().l`:                     "7000000000000 (long)",
		`thread "k-pinned" frame[3].text`:                         `"pinned"`,
		`thread "k-replaced" in replaced().point.label`:           `"label"`,
		`thread "k-replaced" in replaced().pair[1]`:               "-7 (long)",
		`thread "k-replaced" in replaced().box`:                   "7000",
	} {
		checkMentions(t, jvmtest.Text(t, "inspect", expression, vm.Target()), want)
	}
	for expression, want := range map[string]string{
		`thread "k-arguments" in arguments().unused`: "dropped by the compiler",
		`thread "k-arguments" in inlined().nxet`:     ".next, .passed",
		`thread "k-arguments" in guments().i`:        "not in that method",
		`thread "k-arguments" frame[99].i`:           "frames",
		`thread "k-replaced" in replaced().point`:    "scalar-replaced Variables$Point",
	} {
		checkMentions(t, jvmtest.Fails(t, 5, "inspect", expression, vm.Target()), want)
	}
	const array = `thread "k-arguments" in arguments().array`
	checkMentions(t, jvmtest.Text(t, "footprint", array, vm.Target()), "48")
	checkMentions(t, jvmtest.Text(t, "referrers", array, vm.Target()), `thread "k-arguments"`)
	address := jvmtest.JSON[struct{ Result struct{ Address string } }](t, "inspect", `thread "k-blocked" in blocked().owner.value`, vm.Target()).Result.Address
	if got := jvmtest.JSON[struct{ Expr string }](t, "path", address, vm.Target()).Expr; got != `thread "k-blocked" in Variables.blocked().owner.value` {
		t.Errorf("the path from a frame is %s", got)
	}
	checkMentions(t, jvmtest.Text(t, "query", `select get('thread "k-arguments" in inlined().half')`, vm.Target()), "21.5")
	checkMentions(t, jvmtest.Text(t, "query", `select value from Thread t, locals(t._address) l where t.name = 'k-replaced' and l.name = 'box'`, vm.Target()), "7000")
	script := `inspect 'thread "k-arguments" in inlined().half'` + "\n" + `inspect thread "k-pinned" in hold().text` + "\nstack --locals --thread k-blocked\n"
	checkMentions(t, runShell(t, script, vm.Target()).Stdout, "21.5", `"pinned"`, `owner = "owner"`)
	checkMentions(t, jvmtest.Fails(t, 5, "stack", "--thread", "nobody", vm.Target()), "no thread fits")
}

const namelessSource = `// javac: %s
public class Nameless {
    static volatile boolean spinning;

    static void spin(long limit) {
        while (limit > 0) spinning = true;
    }

    void work(long count, String text) throws Exception {
        double half = count / 2.0;
        Object either = count > 0 ? text : null;
        Fixture.daemon(() -> spin(count)).setName("spinner");
        while (!spinning) Thread.sleep(1);
        Fixture.serve();
    }

    public static void main(String[] args) throws Exception {
        new Nameless().work(5, "text");
    }
}`

func TestLocalsWithoutNames(t *testing.T) {
	t.Parallel()
	for options, want := range map[string]string{
		"-g:none":             "this=Nameless[] arg0=5 arg1=text local4=2.5 local6=text",
		"-g:none -parameters": "this=Nameless[] count=5 text=text local4=2.5 local6=text",
	} {
		vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Nameless", Source: fmt.Sprintf(namelessSource, options), Flags: []string{"-Xint"}})
		result := jvmtest.JSON[localsResult](t, "stack", "--locals", vm.Target())
		var got []string
		for _, v := range result.frame(t, "main", "work").Locals {
			got = append(got, v.Name+"="+v.String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("with %s the locals are %s, want %s", options, got, want)
		}
		if running := result.frame(t, "spinner", "spin").Locals; len(running) != 1 || running[0].Unavailable != "the frame was running" {
			t.Errorf("a running frame has %v", running)
		}
	}
}
