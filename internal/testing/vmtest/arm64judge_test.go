package vmtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// A judge holds an answer against what the fixtures have said, or were built to hold.
type judge func(*testing.T, jvmtest.Truth, jvmtest.Result)

var judges = map[string]judge{
	"compressed-refs":                    judgeRefs,
	"layout Pointers$OneByte":            says(`"name":"first","type":"byte","declared_in":"Pointers\$OneByte","offset":{header size},`),
	"inspect Pointers.HOLDER[0].first":   says(`"value":77\b`),
	"histo":                              says(`"name":"Still\$Item","instances":{count Still$Item},`, `"name":"Roots\$ByStatic","instances":{count Roots$ByStatic},`),
	"histo --live":                       judgeLive,
	"instances Still$Item":               says(`"count":{count Still$Item},`),
	"stack":                              judgeStacks,
	"stack --mixed":                      judgeMixed,
	"stack --locals --thread t-compiled": says(`"method":"rest"[^\]]*"type":"boolean","kind":"primitive","value":true`, `"complete":true`),
	"info":                               says(`"command":"Medley"`, `"max":134217728`, `"rss_bytes":\d{8}`),
	"flags MaxHeapSize":                  says(`"name":"MaxHeapSize","value":134217728`),
	"props os.arch":                      says(`"os.arch":"aarch64"`),
	"counters sun.rt.javaCommand":        says(`"sun.rt.javaCommand":"Medley"`),
	"classes Still":                      says(`"name":"Still\$Item"`),
	"loaders":                            says(`"name":"app"`, `"class":"Roots\$1"`),
	"retained":                           says(`"path":"Roots.chain"`, `"path":"Still.ZEROS"[^}]*"retained_bytes":3145744`),
	"estimate":                           says(`"current":true`, `"name":"Still\$Item","instances":{count Still$Item},`),
}

// says wants each pattern in the answer's compact JSON. A {key} stands for that truth.
func says(patterns ...string) judge {
	return func(t *testing.T, truth jvmtest.Truth, r jvmtest.Result) {
		var text bytes.Buffer
		check(t, json.Compact(&text, []byte(r.Stdout)))
		for _, pattern := range patterns {
			for key, value := range truth {
				pattern = strings.ReplaceAll(pattern, "{"+key+"}", value)
			}
			if !regexp.MustCompile(pattern).Match(text.Bytes()) {
				t.Errorf("no match for %s in %.2000s", pattern, &text)
			}
		}
	}
}

func judgeRefs(t *testing.T, truth jvmtest.Truth, r jvmtest.Result) {
	patterns := []string{`"address_size":{address size},`, `"header_size":{header size},`}
	for _, name := range []string{"ref", "byte", "char", "int", "long"} {
		size, base, _ := strings.Cut(truth.Get(t, name), " ")
		patterns = append(patterns, fmt.Sprintf(`"name":%q,"size":%s,"array_base":%s\b`, name, size, base))
	}
	says(patterns...)(t, truth, r)
}

func judgeLive(t *testing.T, truth jvmtest.Truth, r jvmtest.Result) {
	counts := map[string]int64{}
	for _, c := range jvmtest.Decode[struct {
		Classes []struct {
			Name      string
			Instances int64
		}
	}](t, r).Classes {
		counts[c.Name] += c.Instances
	}
	for key := range truth {
		if class, isCount := strings.CutPrefix(key, "count "); isCount && counts[class] != truth.Int(t, key) {
			t.Errorf("%d of %s, want %s", counts[class], class, truth[key])
		}
	}
}

type thread struct {
	Name, State string
	Frames      []struct {
		Class, Method, Kind string
		Line                int
	}
	Awaits struct{ Owner string }
}

type threadDump struct {
	Threads   []thread
	VMThreads []thread `json:"vm_threads"`
	Deadlocks [][]string
}

// With ShowHiddenFrames, a frame that has no line gets its bytecode index plus a million.
var madeUpLine = regexp.MustCompile(`:1000\d{3} `)

func judgeStacks(t *testing.T, truth jvmtest.Truth, r jvmtest.Result) {
	dump, facts := jvmtest.Decode[threadDump](t, r), jvmtest.Truth{}
	for _, thread := range dump.Threads {
		facts["state "+thread.Name], facts["awaited by "+thread.Name] = thread.State, thread.Awaits.Owner
		for _, f := range thread.Frames {
			facts["trace "+thread.Name] += fmt.Sprintf("%s.%s:%d ", f.Class, f.Method, f.Line)
			facts["kind "+thread.Name+" "+f.Method] = f.Kind
		}
	}
	want := jvmtest.Truth{
		"kind t-compiled rest": "interpreted", "kind t-compiled inlined": "inlined", "kind t-compiled compiled": "compiled",
		"kind t-blocked-0 entering": "compiled", "kind t-deoptimized doomed": "compiled", "trace t-compiled": truth.Get(t, "trace t-compiled"),
		"awaited by t-blocked-1": "t-compiled", "awaited by t-woken": "t-sleeping", "awaited by t-left": "t-right", "awaited by t-right": "t-left",
	}
	for key, value := range truth {
		if strings.HasPrefix(key, "trace ") || strings.HasPrefix(key, "state ") {
			want[key] = madeUpLine.ReplaceAllString(value, ":-1 ")
		}
	}
	for key, value := range want {
		if facts[key] != value {
			t.Errorf("%s:\n got %s\nwant %s", key, facts[key], value)
		}
	}
	if len(dump.Deadlocks) != 1 || !slices.Equal(slices.Sorted(slices.Values(dump.Deadlocks[0])), []string{"t-left", "t-right"}) {
		t.Errorf("the deadlocks are %v", dump.Deadlocks)
	}
}

func judgeMixed(t *testing.T, _ jvmtest.Truth, r jvmtest.Result) {
	dump, calls := jvmtest.Decode[threadDump](t, r), map[string]string{}
	for _, thread := range slices.Concat(dump.Threads, dump.VMThreads) {
		// A snapshot lacks the kernel's names for threads.
		if thread.Name == "VMThread::run" {
			thread.Name = "VM Thread"
		}
		for _, f := range thread.Frames {
			calls[thread.Name] += f.Method + " "
		}
	}
	for name, want := range map[string]string{
		"t-compiled":  `pthread_cond_wait Parker::park Unsafe_Park park park rest inlined compiled .* run call_stub JavaCalls::call_helper .*thread_native_entry`,
		"t-blocked-0": `ObjectMonitor::enter.* entering .* run call_stub JavaCalls::call_helper .*thread_native_entry`,
		"VM Thread":   `VMThread::run .*thread_native_entry`,
	} {
		if !regexp.MustCompile(want).MatchString(calls[name]) {
			t.Errorf("%s:\n got %s\nwant %s", name, calls[name], want)
		}
	}
}

// judgeDump has VisualVM's library count the objects. scripts/jdks.sh unpacks it.
func judgeDump(t *testing.T, truth jvmtest.Truth, file string) {
	jar := "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar"
	if _, err := os.Stat(jar); err != nil {
		cache, _ := os.UserCacheDir()
		jar = cache + "/jsa/visualvm" + jar
	}
	reader := jvmtest.Fixture{Class: "Count", Flags: []string{"-Xbootclasspath/a:" + jar}, Args: []string{file}, Source: "// javac: -cp " + jar + `
		public class Count {
			public static void main(String[] args) throws Exception {
				org.graalvm.visualvm.lib.jfluid.heap.Heap heap = org.graalvm.visualvm.lib.jfluid.heap.HeapFactory.createHeap(new java.io.File(args[0]));
				for (String name : new String[] {"Still$Item", "Roots$ByStatic"}) {
					Fixture.say("count " + name, heap.getJavaClassByName(name).getInstancesCount());
				}
				Fixture.serve();
			}
		}`}
	got := jvmtest.Any(t).Start(t, reader).Truth
	for _, key := range []string{"count Still$Item", "count Roots$ByStatic"} {
		if got.Get(t, key) != truth.Get(t, key) {
			t.Errorf("%s is %s, want %s", key, got[key], truth[key])
		}
	}
}

// possible matches the stacks that a busy thread can have. A call between compiled and interpreted code goes through an adapter.
var possible = regexp.MustCompile(`Calls.spin(;Medley\$Calls.outer(;Medley\$Calls.interpreted)?(;Medley\$Calls.middle(;Medley\$Calls.leaf)?)?)?$|` +
	`Calls.spin(;Medley\$Calls.outer(;Medley\$Calls.interpreted)?)?;I2C/C2I adapters$`)

// busy matches every stack with one of their methods in it.
var busy = regexp.MustCompile(`Calls.(spin|outer|interpreted|middle|leaf)`)

func judgeProfile(t *testing.T, r jvmtest.Result, file string) {
	text, err := os.ReadFile(file)
	check(t, err)
	samples := 0
	for line := range strings.Lines(string(text)) {
		space := strings.LastIndex(line, " ")
		n, _ := strconv.Atoi(strings.TrimSpace(line[space:]))
		if stack := line[:space]; possible.MatchString(stack) {
			samples += n
		} else if busy.MatchString(stack) {
			t.Errorf("no thread can have the stack %s", line)
		}
	}
	if lost := jvmtest.Decode[struct {
		Lost int `json:"lost_samples"`
	}](t, r).Lost; samples == 0 || lost > samples/10 {
		t.Errorf("%d samples of the busy threads, and %d lost", samples, lost)
	}
}
