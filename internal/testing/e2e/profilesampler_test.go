package e2e

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
)

// sampled is a profile with its stacks, as stacksInPprof gives them.
type sampled struct {
	profileResult
	Sampler    string
	Reason     string  `json:"sampler_reason"`
	Truncated  int64   `json:"truncated_samples"`
	Unsampled  float64 `json:"unsampled_share"`
	CPUSeconds float64 `json:"cpu_seconds"`

	run    jvmtest.Result
	stacks map[string]int64
}

// count adds up the stacks that match from their start to their end.
func (s sampled) count(pattern string) (n int64) {
	matches := regexp.MustCompile("^(" + pattern + ")$").MatchString
	for stack, samples := range s.stacks {
		if matches(stack) {
			n += samples
		}
	}
	return n
}

// sampleFor returns a profile in which the JVM has had a second of CPU time, however loaded the machine is.
func sampleFor(t *testing.T, prefix, pid string, flags ...string) (s sampled) {
	t.Helper()
	for length := 1200 * time.Millisecond; s.CPUSeconds < 1; length = time.Duration(float64(length) * 1.3 / max(s.CPUSeconds, 0.1)) {
		run := runBehind(t, prefix, slices.Concat([]string{jvmtest.Binary(t), "profile", pid, "--duration", length.String(), "--json", "-o", filepath.Join(t.TempDir(), "cpu.pb.gz")}, flags)...)
		if run.Exit != 0 && run.Exit != 6 {
			t.Fatal(run)
		}
		s = jvmtest.Decode[sampled](t, run)
		s.run, s.stacks = run, stacksInPprof(t, s.profileResult)
	}
	return s
}

func startBurners(t *testing.T, jdk jvmtest.JDK, kinds ...string) *jvmtest.JVM {
	t.Helper()
	return jdk.Start(t, jvmtest.Fixture{Class: "Burners", Args: kinds})
}

func paranoia() int {
	text, _ := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	level, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return level
}

func needPerf(t *testing.T) {
	t.Helper()
	attr := unix.PerfEventAttr{Type: unix.PERF_TYPE_SOFTWARE, Size: unix.PERF_ATTR_SIZE_VER0}
	fd, err := unix.PerfEventOpen(&attr, 0, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		jvmtest.Skip(t, "perf events that see the kernel are refused here")
	}
	_ = unix.Close(fd)
}

func withoutPerf(t *testing.T) string {
	return jvmtest.Build(t, "./internal/testing/e2e/filtered") + " perf_event_open"
}

// shareOneCPU leaves the threads of those names always ready to run, and gives the last a quarter of the time.
func shareOneCPU(t *testing.T, pid procfs.PID, names ...string) {
	t.Helper()
	var allowed, one unix.CPUSet
	threads, err := procfs.Threads(pid)
	if err != nil || unix.SchedGetaffinity(0, &allowed) != nil {
		t.Fatal(err)
	}
	for cpu := 0; one.Count() == 0; cpu++ {
		if allowed.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	named := map[string]int{}
	for _, thread := range threads {
		name, _ := procfs.Task{Process: pid, Thread: thread}.Name()
		named[name] = int(thread)
	}
	for i, name := range names {
		if thread := named[name]; thread == 0 || unix.SchedSetaffinity(thread, &one) != nil || unix.Setpriority(unix.PRIO_PROCESS, thread, 5*i) != nil {
			t.Fatalf("cannot move thread %s of %v", name, named)
		}
	}
}

const burnerRuns = `;java.lang.Thread.run;.*`

func TestProfileWeighsByCPUTime(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, prefix, sampler, reason string }{
		{"perf", "", "perf", ""},
		// Only the threads that run can then be watched.
		{"few descriptors", "", "perf", ""},
		{"seccomp", withoutPerf(t), "ptrace", "seccomp filter forbids perf_event_open"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.sampler == "perf" {
				needPerf(t)
			}
			if c.name == "few descriptors" {
				c.prefix = "prlimit --nofile=" + strconv.Itoa(64+8*runtime.NumCPU())
			}
			vm := startBurners(t, jvmtest.Need(t, "25"), "steady", "deep")
			shareOneCPU(t, procfs.PID(vm.PID), "steady", "deep")
			cpu := func(kind string) float64 { return float64(vm.Send(t, "cpu "+kind).Int(t, "cpu_ns")) }
			steady, deep := cpu("steady"), cpu("deep")
			s := sampleFor(t, c.prefix, vm.Target(), "--rate", "400")
			steady, deep = cpu("steady")-steady, cpu("deep")-deep
			if s.Sampler != c.sampler || !strings.Contains(s.Reason, c.reason) || (s.PauseMS == 0) != (c.sampler == "perf") {
				t.Errorf("want the sampler %s from %v", c.sampler, s.run)
			}
			// Counting the times that each was ready to run would give a half.
			got, want := float64(s.count("deep"+burnerRuns))/float64(s.count("(deep|steady)"+burnerRuns)), deep/(deep+steady)
			if !(want < 0.35 && math.Abs(got-want) < 0.08) {
				t.Errorf("a thread has %.2f of the samples, and %.2f of the time by the JVM's word", got, want)
			}
		})
	}
}

func TestPerfWalksWithoutAnchors(t *testing.T) {
	t.Parallel()
	needPerf(t)
	jvmtest.Each(t, jvmtest.Set{"8", "17", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		stacks := map[string]string{
			"deep":     `deep` + burnerRuns + `(;Burners.deep){201};Burners.steady(;.*)?`,
			"deeper":   `deeper;\[truncated\](;Burners.deep)+;Burners.steady(;.*)?`,
			"reading":  `reading` + burnerRuns + `;Burners.reading;sun.nio.ch.FileChannelImpl.read;.*\.read0`,
			"spawning": `(child|\[ended threads\]|java)` + burnerRuns + `;Burners.burn(;.*)?`,
			"virtual":  `ForkJoinPool-.*;jdk.internal.vm.Continuation.run;.*;Burners.lap(;.*)?`,
		}
		if jdk.Release < 21 {
			delete(stacks, "virtual")
		}
		kinds := slices.Collect(maps.Keys(stacks))
		s := sampleFor(t, "", startBurners(t, jdk, kinds...).Target(), "--rate", "500")
		for kind, pattern := range stacks {
			if n := s.count(pattern); n < s.Samples/int64(5*len(kinds)) {
				t.Errorf("%d of %d samples are of the thread that is %s: %v", n, s.Samples, kind, s.stacks)
			}
		}
		if s.Truncated != s.count(`deeper;\[truncated\].*`) || !strings.Contains(s.run.Stderr, "--sampler ptrace shows their whole stacks") {
			t.Errorf("want the cut stacks counted and explained in %v", s.run)
		}
	})
}

func TestProfileWithoutPrivileges(t *testing.T) {
	t.Parallel()
	if needPerf(t); os.Geteuid() != 0 || paranoia() < 2 {
		jvmtest.Skip(t, "this takes root, on a machine that keeps the kernel's time from other users")
	}
	vm := startBurners(t, jvmtest.Any(t), "reading", "steady")
	// What a user may lock for nothing is shared with the other tests' profiles, so the limit alone must do for the smallest rings.
	var limit unix.Rlimit
	smallest := (512<<10 + os.Getpagesize()) * runtime.NumCPU()
	if unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) != nil || limit.Max < uint64(smallest) {
		jvmtest.Skip(t, "too little memory may be locked here")
	}
	s := sampleFor(t, "prlimit --memlock="+strconv.Itoa(smallest)+" setpriv --bounding-set=-perfmon,-sys_admin,-ipc_lock", vm.Target())
	reading := s.count(`reading;\[in the kernel\]`)
	if s.Sampler == "ptrace" {
		// Only some distributions give the higher levels a meaning.
		checkMentions(t, s.Reason, "kernel.perf_event_paranoid is")
		reading = s.count(`reading;.*read0`)
	} else {
		checkMentions(t, s.run.Stderr, "[in the kernel]", "--sampler ptrace")
	}
	if reading < s.Samples/5 || s.count("steady"+burnerRuns) < s.Samples/5 {
		t.Errorf("want about half of the samples from each thread: %v", s.stacks)
	}
}

func TestProfileSaysWhatItCannotSee(t *testing.T) {
	t.Parallel()
	vm := startBurners(t, jvmtest.Any(t), "swarming")
	for _, prefix := range []string{"", withoutPerf(t)} {
		if s := sampleFor(t, prefix, vm.Target()); s.Complete || s.Unsampled < 0.2 || !strings.Contains(s.run.Stderr, "of the CPU time is in no sample") {
			t.Errorf("want a partial answer from %v", s.run)
		}
	}
	if r := runBehind(t, withoutPerf(t), jvmtest.Binary(t), "profile", vm.Target(), "--sampler", "perf"); r.Exit != 3 || !strings.Contains(r.Stderr, "seccomp") {
		t.Errorf("want a refusal from %v", r)
	}
	checkMentions(t, runBehind(t, withoutPerf(t), jvmtest.Binary(t), "profile", vm.Target(), "--duration", "50ms").Stdout, "ptrace, since a seccomp filter forbids")
	checkMentions(t, jvmtest.Fails(t, 2, "profile", vm.Target(), "--sampler", "perf", "--wall"), "threads that wait")
}

func TestProfileOfAQuietPool(t *testing.T) {
	t.Parallel()
	vm := startBurners(t, jvmtest.Any(t), slices.Repeat([]string{"dozing"}, 100)...)
	s := sampleFor(t, "", vm.Target(), "--sampler", "ptrace")
	if s.run.Exit != 0 || !strings.Contains(s.run.Stderr, "work in short bursts") {
		t.Errorf("want a whole answer that says that it is rough from %v", s.run)
	}
	var used float64
	for _, thread := range jvmtest.Decode[profileAccount](t, s.run).Threads {
		if thread.Name == "dozing" {
			used += thread.CPUSeconds
		}
	}
	// Each thread's count is rounded at random.
	if got := float64(s.count("dozing;.*")+s.Lost) / 100; math.Abs(got-used) > 0.3 {
		t.Errorf("the samples stand for %.2f s of the pool's %.2f s", got, used)
	}
}

func TestProfileInPIDNamespace(t *testing.T) {
	t.Parallel()
	unshare := []string{"unshare", "--map-root-user", "--pid", "--kill-child"}
	needToRun(t, append(unshare, "true")...)
	outer := jvmtest.Spawn(t, unshare[0], append(unshare[1:], jvmtest.Any(t).Tool("java"), "-Xmx64m", "-XX:-UsePerfData",
		"-cp", jvmtest.Fixture{Class: "Burners"}.Compile(t), "Burners", "steady")...)
	outer.Await(t, "READY")
	pid := strings.TrimSpace(string(readBytes(t, procfs.PID(outer.PID).Path("task/"+outer.Target()+"/children"))))
	for _, prefix := range []string{"", withoutPerf(t)} {
		if s := sampleFor(t, prefix, pid); s.count("steady"+burnerRuns) < 50 {
			t.Errorf("want the thread by its name in %v", s.stacks)
		}
	}
}
