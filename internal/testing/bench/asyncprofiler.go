package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// benchAsyncProfiler compares the top methods, and the slowdown. To be fair to both:
//
//   - They take turns on one JVM, in short windows, so that they meet the same compiled code and the same noise.
//   - async-profiler is loaded at the start, which has the compiler describe all of its code. A second JVM shows what jsa sees without that.
//   - Both sample 100 times a second of CPU time, as they do by default. Time in native code and the kernel goes to the Java method that called it.
//   - Where async-profiler cannot walk a stack it names the compiled method, and the time may be that of one inlined there. Any part of it is accepted.
//   - Threads that run no Java code are left out of both, and neither's start and end count towards its slowdown.
func benchAsyncProfiler(b *bench) {
	jdk, library, err := asyncProfiler()
	if _, found := jvmtest.FindTomcat(); err != nil || !found {
		heading("async: skipped, since Tomcat or async-profiler is missing (%v)", err)
		return
	}
	for _, name := range workloads {
		heading("async: %s, on Debian's JDK %d", name, jdk.Release)
		theirs, ours := b.takeTurns(b.startWorkload(jdk, name, "-agentpath:"+library), library)
		b.clean()
		plain, w := newSelfSamples(), b.startWorkload(jdk, name)
		stop := b.startProfile(w, plain)
		for range 2 * b.runs {
			w.throughput()
		}
		stop()
		b.clean()

		fmt.Printf("  %-48s %8s %8s %8s %8s\n", "% of samples in the method itself", "async", "unwalked", "jsa", "no agent")
		var widest, widestPlain float64
		for _, method := range theirs.top(5) {
			most := theirs.percent(method)
			least := most - 100*theirs.unwalked[method]/theirs.total
			gap := func(s *selfSamples) float64 { return max(least-s.percent(method), s.percent(method)-most) }
			fmt.Printf("  %-48s %8.1f %8.1f %8.1f %8.1f\n", method, most, most-least, ours.percent(method), plain.percent(method))
			widest, widestPlain = max(widest, gap(ours)), max(widestPlain, gap(plain))
		}
		fmt.Printf("  %-48s %8.0f %8s %8.0f %8.0f\n", "samples", theirs.total, "", ours.total, plain.total)
		atMost("widest gap, points", widest, 5)
		figure("widest gap on a JVM with no agent, points", widestPlain)
	}
}

// asyncProfiler unpacks Debian's build, with a JDK that it knows and that runs on the same C library.
func asyncProfiler() (jdk jvmtest.JDK, library string, err error) {
	unpack := exec.Command("scripts/unstable.sh", "async-profiler", "libasync-profiler-jni", "openjdk-21-jre-headless")
	unpack.Stderr = os.Stderr
	out, err := unpack.Output()
	root := strings.TrimSpace(string(out))
	homes, _ := filepath.Glob(root + "/usr/lib/jvm/java-21-openjdk-*")
	libraries, _ := filepath.Glob(root + "/usr/lib/*/jni/libasyncProfiler.so")
	if err != nil || homes == nil || libraries == nil {
		return jdk, "", cmp.Or(err, os.ErrNotExist)
	}
	return jvmtest.JDK{Name: "unstable-21", Release: 21, Home: homes[0]}, libraries[0], nil
}

// takeTurns reports the slowdowns, and returns what each profiler has seen.
func (b *bench) takeTurns(w workload, library string) (theirs, ours *selfSamples) {
	const alone, async, jsa = 0, 1, 2
	theirs, ours = newSelfSamples(), newSelfSamples()
	start := []func() (stop func()){
		alone: func() func() { return func() {} },
		async: func() func() { return b.startAsyncProfiler(w, library, theirs) },
		jsa:   func() func() { return b.startProfile(w, ours) },
	}
	var byAsync, byJsa, excess []float64
	for round := range len(start) * (b.runs + 1) {
		var rate [3]float64
		for turn := range rate {
			who := (round + turn) % len(rate)
			stop := start[who]()
			rate[who] = w.throughput()
			stop()
		}
		if rate[alone] == 0 {
			b.Fatalf("the workload stands still:\n%s", w.Output())
		}
		loss := func(from, to int) float64 { return 100 * (rate[from] - rate[to]) / rate[alone] }
		byAsync, byJsa, excess = append(byAsync, loss(alone, async)), append(byJsa, loss(alone, jsa)), append(excess, loss(async, jsa))
	}
	figure("slowdown by async-profiler, %", median(byAsync))
	figure("slowdown by jsa, %", median(byJsa))
	atMost("slowdown by jsa above async-profiler's, points", median(excess), 2)
	figure("standard error of that", errorOfMedian(excess))
	return theirs, ours
}

// errorOfMedian takes the spread from the quartiles, which a few disturbed rounds do not move.
func errorOfMedian(values []float64) float64 {
	const perQuartileRange = 0.93 // for a normal distribution
	slices.Sort(values)
	n := len(values)
	return perQuartileRange * (values[3*n/4] - values[n/4]) / math.Sqrt(float64(n))
}

func (b *bench) startAsyncProfiler(w workload, library string, into *selfSamples) (stop func()) {
	file := filepath.Join(w.Dir, "async.folded")
	tell := func(options string) {
		if reply := w.Jcmd(b, "JVMTI.agent_load", library, strconv.Quote(options)); !strings.Contains(reply, "return code: 0") {
			b.Fatalf("async-profiler, %s: %s%s", options, reply, w.Output())
		}
	}
	tell("start,event=cpu,interval=10ms,file=" + os.DevNull)
	return func() {
		tell("stop,collapsed,dot,lib,file=" + file)
		into.add(b, file)
	}
}

func (b *bench) startProfile(w workload, into *selfSamples) (stop func()) {
	file := filepath.Join(w.Dir, "jsa.folded")
	var output strings.Builder
	cmd := exec.Command(jvmtest.Binary(b), "profile", w.Target(), "--duration", "1h", "--force", "-o", file)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		b.Fatalf("%v", err)
	}
	b.Cleanup(func() { _ = cmd.Process.Kill() })
	return func() {
		if err := cmp.Or(cmd.Process.Signal(os.Interrupt), cmd.Wait()); err != nil {
			b.Fatalf("%v: %v\n%s", cmd, err, &output)
		}
		into.add(b, file)
	}
}

// selfSamples counts the samples that had each method on top.
type selfSamples struct {
	byMethod map[string]float64
	// unwalked has those among them of which async-profiler knew only the compiled method, and not what is inlined there.
	unwalked map[string]float64
	total    float64
}

func newSelfSamples() *selfSamples {
	return &selfSamples{byMethod: map[string]float64{}, unwalked: map[string]float64{}}
}

var (
	// foreign fits what is neither a method nor a stub: a remark in brackets, a library or its function, and the kernel's.
	foreign = regexp.MustCompile("^[[/]|`|_\\[k]$")
	// hiddenClass is the end of a name such as a lambda's, which the profilers spell differently and which differs between JVMs.
	hiddenClass = regexp.MustCompile(`[./+]0x[0-9a-f]+`)
)

func isJava(frame string) bool { return strings.Contains(frame, ".") && !foreign.MatchString(frame) }

func (s *selfSamples) add(b *bench, file string) {
	folded, err := os.ReadFile(file)
	if err != nil {
		b.Fatalf("%v", err)
	}
	for line := range strings.Lines(hiddenClass.ReplaceAllString(string(folded), "")) {
		space := strings.LastIndexByte(line, ' ')
		count, err := strconv.ParseFloat(strings.TrimSpace(line[space+1:]), 64)
		if err != nil || space < 0 {
			b.Fatalf("%s has the line %q", file, line)
		}
		frames := strings.Split(line[:space], ";")
		slices.Reverse(frames)
		top := 0
		if foreign.MatchString(frames[top]) {
			if top = slices.IndexFunc(frames, isJava); top < 0 {
				continue
			}
		}
		s.total += count
		if s.byMethod[frames[top]] += count; isJava(frames[top]) && frames[len(frames)-1] == "[unknown_Java]" {
			s.unwalked[frames[top]] += count
		}
	}
}

func (s *selfSamples) percent(method string) float64 { return 100 * s.byMethod[method] / s.total }

func (s *selfSamples) top(n int) []string {
	methods := slices.SortedFunc(maps.Keys(s.byMethod), func(a, b string) int { return cmp.Or(cmp.Compare(s.byMethod[b], s.byMethod[a]), cmp.Compare(a, b)) })
	return methods[:min(n, len(methods))]
}
