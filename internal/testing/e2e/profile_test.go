package e2e

import (
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
)

type profileResult struct {
	jvmtest.Outcome
	File        string
	Samples     int64
	Lost        int64 `json:"lost_samples"`
	Rounds      int64
	Taken       int64   `json:"stacks_taken"`
	PausedShare float64 `json:"paused_share"`
	Methods     []struct {
		Name        string
		Self, Total int64
	}
}

func (r profileResult) total(method string) int64 {
	for _, m := range r.Methods {
		if m.Name == method {
			return m.Total
		}
	}
	return 0
}

func startSplit(t *testing.T, jdk jvmtest.JDK, busy, parked int, flags ...string) *jvmtest.JVM {
	t.Helper()
	return jdk.Start(t, jvmtest.Fixture{Class: "Split", Flags: flags, Args: []string{strconv.Itoa(busy), strconv.Itoa(parked)}})
}

// stacksInPprof returns the count of each stack, as the thread's name and then the functions from the outermost.
func stacksInPprof(t *testing.T, r profileResult) map[string]int64 {
	t.Helper()
	parsed, err := profile.ParseData(readBytes(t, r.File))
	if err != nil {
		t.Fatal(err)
	}
	stacks, sum := map[string]int64{}, int64(0)
	for _, s := range parsed.Sample {
		names := slices.Clone(s.Label["thread"])
		for _, l := range slices.Backward(s.Location) {
			names = append(names, l.Line[0].Function.Name)
		}
		stacks[strings.Join(names, ";")] += s.Value[0]
		sum += s.Value[0]
	}
	if sum != r.Samples {
		t.Errorf("the file holds %d samples, and the result says %d", sum, r.Samples)
	}
	return stacks
}

func TestProfileFindsTheSplit(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "17", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := startSplit(t, jdk, 1, 3)
		vm.Send(t, "advance")
		t.Run("ptrace", func(t *testing.T) { checkSplit(t, vm, "ptrace") })
		t.Run("perf", func(t *testing.T) {
			needPerf(t)
			checkSplit(t, vm, "perf")
		})
	})
}

func checkSplit(t *testing.T, vm *jvmtest.JVM, sampler string) {
	// With so many samples, five points are over four standard deviations.
	const enough = 1600
	var seventy, thirty, spin, all, taken int64
	for taken < enough {
		r := jvmtest.JSON[profileResult](t, "profile", vm.Target(), "--sampler", sampler, "--duration", "2s", "--rate", "1000", "-o", filepath.Join(t.TempDir(), "cpu.pb.gz"))
		if r.Samples == 0 || (r.PausedShare > 0) != (sampler == "ptrace") || r.PausedShare >= 1 {
			t.Fatalf("got %+v", r)
		}
		for stack, n := range stacksInPprof(t, r) {
			switch {
			case strings.HasPrefix(stack, "listener;"), strings.HasPrefix(stack, "parked-"):
				t.Errorf("a thread that sleeps was counted: %s", stack)
			case strings.HasPrefix(stack, "busy-0;java.lang.Thread.run;"):
				all += n
			case !strings.HasPrefix(stack, "main;"):
				t.Errorf("no thread can have the stack %s", stack)
			}
		}
		taken += r.Taken
		seventy, thirty, spin = seventy+r.total("Split.seventy"), thirty+r.total("Split.thirty"), spin+r.total("Split.spin")
	}
	percent := func(n int64) float64 { return 100 * float64(n) / float64(all) }
	t.Logf("%.1f%% and %.1f%% of %d samples, %.1f%% in spin", percent(seventy), percent(thirty), all, percent(spin))
	if math.Abs(percent(seventy)-70) > 5 || math.Abs(percent(thirty)-30) > 5 || percent(spin) < 90 {
		t.Error("want 70% and 30%, nearly all in spin")
	}
}

func TestProfileSaysWhenInliningIsRough(t *testing.T) {
	t.Parallel()
	for flag, rough := range map[string]bool{"-XX:-DebugNonSafepoints": true, "-XX:+DebugNonSafepoints": false} {
		vm := startSplit(t, jvmtest.Need(t, "25"), 1, 0, flag)
		vm.Send(t, "advance")
		if text := jvmtest.Text(t, "profile", vm.Target(), "--duration", "1s", "--rate", "1000"); strings.Contains(text, "DebugNonSafepoints") != rough {
			t.Errorf("with %s:\n%s", flag, text)
		}
		vm.Kill()
	}
}

func TestProfileOfWallTime(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm, name := startSplit(t, jdk, 0, 4), filepath.Join(t.TempDir(), "wall.folded")
		r := jvmtest.JSON[profileResult](t, "profile", vm.Target(), "--wall", "--duration", "500ms", "-o", name)
		if listening := r.total("Split.listen"); listening == 0 || listening < r.Rounds-1 || r.total("Split.rest") != 4*listening {
			t.Errorf("want each waiting thread once in each round, got %+v", r)
		}
		var sum int64
		for line := range strings.Lines(string(readBytes(t, name))) {
			n, _ := strconv.ParseInt(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 10, 64)
			sum += n
		}
		if sum != r.Samples {
			t.Errorf("the file holds %d samples, and the result says %d", sum, r.Samples)
		}
		checkMentions(t, string(readBytes(t, name)), ";Split.rest;java.util.concurrent.locks.LockSupport.park;")

		checkMentions(t, jvmtest.Text(t, "profile", vm.Target(), "--wall", "--mixed", "--duration", "1s", "--rate", "50", "--format", "folded", "-o", "-"), "Unsafe.park;Unsafe_Park;Parker::park;")
	})
}

// startProfile returns once a profile that would last an hour has taken some samples.
func startProfile(t *testing.T, vm *jvmtest.JVM, name string) *jsaRun {
	t.Helper()
	run := startJsa(t, "profile", vm.Target(), "--sampler", "ptrace", "--duration", "1h", "--rate", "1000", "--json", "-o", name)
	for range 20 {
		pollUntil(t, "jsa to hold a thread", func() bool { return tracedThreads(t, vm) > 0 || run.ended() })
		pollUntil(t, "jsa to let it go", func() bool { return tracedThreads(t, vm) == 0 })
	}
	return run
}

func tracedThreads(t *testing.T, vm *jvmtest.JVM) (n int) {
	t.Helper()
	tids, err := procfs.Threads(procfs.PID(vm.PID))
	if err != nil {
		t.Fatal(err)
	}
	for _, tid := range tids {
		if status, _ := procfs.Status(tid); status.Tracer != 0 || status.State == 't' || status.State == 'T' {
			n++
		}
	}
	return n
}

func TestProfileEndsWithoutHarm(t *testing.T) {
	t.Parallel()
	vm, dir := startSplit(t, jvmtest.Any(t), 3, 0), t.TempDir()
	for range 5 {
		run := startJsa(t, "profile", vm.Target(), "--sampler", "ptrace", "--duration", "1h", "--rate", "1000", "-o", filepath.Join(dir, "killed"))
		pollUntil(t, "jsa to hold a thread", func() bool { return tracedThreads(t, vm) > 0 || run.ended() })
		sendSignal(t, run.Process.Pid, unix.SIGKILL)
		if r := run.result(t); r.Exit != -1 || tracedThreads(t, vm) > 0 || fileExists(filepath.Join(dir, "killed")) {
			t.Fatalf("want every thread free and no file after %v", r)
		}
	}
	vm.Send(t, "advance")

	checkWritten := func(run *jsaRun) jvmtest.Result {
		t.Helper()
		r := run.result(t)
		if got := jvmtest.Decode[profileResult](t, r); r.Exit != 0 || len(stacksInPprof(t, got)) == 0 {
			t.Errorf("want a profile from %v", r)
		}
		return r
	}
	run := startProfile(t, vm, filepath.Join(dir, "interrupted"))
	// Another jsa gets its turn.
	jvmtest.Text(t, "stack", vm.Target())
	sendSignal(t, run.Process.Pid, unix.SIGINT)
	checkWritten(run)

	run = startProfile(t, vm, filepath.Join(dir, "outlived"))
	vm.Kill()
	checkMentions(t, checkWritten(run).Stderr, "the JVM exited")
}

// The fixture takes SIGSEGVs, starts threads and collects, while it checks its own results.
func TestProfileOfChurningJVM(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, arithmetic(jdk, 0))
		for _, sampler := range [][]string{nil, {"--sampler", "ptrace"}} {
			run := jvmtest.Run(t, append([]string{"profile", vm.Target(), "--duration", "2s", "--rate", "1000", "--mixed", "--json", "--top", "3", "-o", filepath.Join(t.TempDir(), "out")}, sampler...)...)
			r := jvmtest.Decode[profileResult](t, run)
			// Its threads may be too brief to be sampled, but what is sampled must be walked.
			brief := run.Exit == 6 && strings.Count(run.Stderr, "of the CPU time is in no sample") == 1 && !strings.Contains(run.Stderr, "the profile ended") && !strings.Contains(run.Stderr, "could not be read")
			if run.Exit != 0 && !brief || r.Lost > 2+r.Samples/20 || len(stacksInPprof(t, r)) == 0 {
				t.Errorf("want a profile with few losses from %v", run)
			}
			t.Logf("%d samples, %d lost", r.Samples, r.Lost)
		}
		checkUnharmed(t, vm)
	})
}

func TestProfileRefusals(t *testing.T) {
	t.Parallel()
	vm, name := startSplit(t, jvmtest.Any(t), 1, 0), filepath.Join(t.TempDir(), "out")
	checkMentions(t, jvmtest.Fails(t, 2, "profile", takeSnapshot(t, vm.Target()).File, "-o", name), "running JVM")
	checkMentions(t, jvmtest.Fails(t, 2, "profile", vm.Target(), "--rate", "0", "-o", name), "--rate")
	checkMentions(t, jvmtest.Fails(t, 2, "profile", vm.Target(), "--format", "svg", "-o", name), "pprof or folded")
	r := jvmtest.Run(t, "profile", vm.Target(), "--sampler", "ptrace", "--duration", "1s", "--rate", "200", "--max-pause", "1ns", "-o", name)
	if r.Exit != 6 || !strings.Contains(r.Stderr, "samples were lost") {
		t.Errorf("want a partial answer from %v", r)
	}
}
