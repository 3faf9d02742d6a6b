package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type topReading struct {
	jvmtest.Outcome
	Time     time.Time
	Seconds  float64
	EndedCPU float64 `json:"cpu_percent_of_ended"`
	GC       struct {
		Collections   int
		PausedPercent float64 `json:"paused_percent"`
	}
	Heap    struct{ Used, Max int64 }
	Alerts  []string
	Threads []struct {
		Name, Kind, State string
		NativeID          int     `json:"native_id"`
		CPUPercent        float64 `json:"cpu_percent"`
		AllocRate         float64 `json:"alloc_bytes_per_s"`
	}
}

// followTop returns the function that gives the next interval.
func followTop(t *testing.T, vm *jvmtest.JVM) (next func() topReading) {
	t.Helper()
	binary := jvmtest.Binary(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	cmd := exec.CommandContext(ctx, binary, "top", vm.Target(), "--json", "--interval", "100ms")
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatalf("cannot start %v: %v", cmd, err)
	}
	t.Cleanup(func() { cancel(); _ = cmd.Wait() })
	lines, last := bufio.NewScanner(out), ""
	return func() (r topReading) {
		t.Helper()
		if !lines.Scan() {
			t.Fatalf("top ended after %s", last)
		}
		if last = lines.Text(); json.Unmarshal(lines.Bytes(), &r) != nil || !r.Complete || r.PauseMS != 0 {
			t.Fatalf("want a complete interval with no pause, and got %s", last)
		}
		return r
	}
}

// The threads rest at both ends, so the sums do not depend on how the machine has scheduled their work.
func TestTopAgreesWithThreadMXBean(t *testing.T) {
	t.Parallel()
	collectors := []jvmtest.Collector{jvmtest.Serial, jvmtest.G1, jvmtest.GenZGC}
	jvmtest.EachCollector(t, jvmtest.Set{"8", "17", "25", "27"}, collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Hogs", Flags: jdk.Flags(gc, "-Xmx96m")})
		vm.Send(t, "work 1")
		next := followTop(t, vm)
		r := next()
		truth, done := vm.Send(t, "work 2"), time.Now()
		cpu, bytes, collections := map[int]float64{}, map[int]float64{}, 0
		// The first reading after the work may have begun within it.
		for after := 0; after < 2; {
			if r = next(); r.Time.After(done) {
				after++
			}
			collections += r.GC.Collections
			for _, thread := range r.Threads {
				cpu[thread.NativeID] += thread.CPUPercent / 100 * r.Seconds * 1e9
				bytes[thread.NativeID] += thread.AllocRate * r.Seconds
			}
		}
		used := map[string]float64{}
		var rows []string
		for _, thread := range r.Threads {
			used["cpu "+thread.Name], used["bytes "+thread.Name] = cpu[thread.NativeID], bytes[thread.NativeID]
			rows = append(rows, thread.Name+": "+thread.Kind+" "+thread.State)
		}
		for key := range truth {
			if want := float64(truth.Int(t, key)); want <= 0 || math.Abs(used[key]-want) > 0.05*want {
				t.Errorf("%s: %.0f, and the JVM says %.0f", key, used[key], want)
			}
		}
		if len(truth) != 8 || collections == 0 || r.Heap.Max != 96<<20 || r.Heap.Used <= 0 {
			t.Errorf("the JVM said %v, and top saw %d collections and the heap %+v", truth, collections, r.Heap)
		}
		checkMentions(t, strings.Join(rows, "\n"), "Signal Dispatcher: java RUNNABLE", "Finalizer: java WAITING", "CompilerThread", ": compiler")
	})
}

func TestTopNamesACollectorThatThrashes(t *testing.T) {
	t.Parallel()
	jvmtest.EachRow(t, [][]string{
		{"-XX:+UseParallelGC", "-XX:-UseGCOverheadLimit"}, {"-XX:+UseSerialGC"}, {"-XX:+UseSerialGC", "-XX:-UsePerfData"},
	}, func(t *testing.T, flags []string) {
		vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Thrash", Flags: append(flags, "-Xmx64m")})
		if r := followTop(t, vm)(); slices.Contains(r.Alerts, "heap_full") || r.GC.PausedPercent != 0 {
			t.Errorf("an idle JVM gives %+v", r)
		}
		vm.Send(t, "fill")
		vm.Send(t, "go")
		for next := followTop(t, vm); ; {
			if r := next(); slices.Contains(r.Alerts, "collector_busy") && slices.Contains(r.Alerts, "heap_full") && r.GC.PausedPercent > 50 && r.Threads[0].Kind == "gc" {
				break
			}
		}
	})
}

func TestTopExplainsWhatNoRowShows(t *testing.T) {
	t.Parallel()
	vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Hogs"})
	vm.Send(t, "churn")
	next := followTop(t, vm)
	for seconds := 0.0; seconds < 0.1; {
		r := next()
		seconds += r.EndedCPU / 100 * r.Seconds
	}
	if err := unix.Kill(vm.PID, unix.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	for r := next(); !slices.Contains(r.Alerts, "suspended"); {
		r = next()
	}
	checkMentions(t, jvmtest.Text(t, "top", vm.Target(), "--count", "1", "--interval", "100ms"), "! A signal has suspended the JVM: kill -CONT "+vm.Target())
}

// The files that it mounts only look like a cgroup that is throttled in every other period.
const throttledGroup = `mount -t tmpfs tmpfs /sys/fs/cgroup; cd /sys/fs/cgroup; ln -s . cpu; echo $1 >cgroup.procs
echo 50000 100000 >cpu.max; echo 50000 >cpu.cfs_quota_us; echo 100000 >cpu.cfs_period_us
n=0; until [ -e seen ]; do n=$((n+1)); printf 'nr_periods %d\nnr_throttled %d\n' $((2*n)) $n >next; mv next cpu.stat; sleep 0.05; done &
timeout 100 "$0" top $1 --interval 100ms | grep -m1 throttling || true; touch seen; wait`

func TestTopSaysThatTheCgroupThrottles(t *testing.T) {
	t.Parallel()
	vm, _ := startInNamespace(t, jvmtest.Any(t), smallStill)
	checkMentions(t, inOwnMounts(t, vm, throttledGroup), "its CPU quota of 50% ran out in 50% of periods")
}

func TestTopForScripts(t *testing.T) {
	t.Parallel()
	vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Hogs"})
	text := jvmtest.Text(t, "top", vm.Target(), "--count", "2", "--interval", "0.1 s", "--top", "0", "--group", "--sort", "Name")
	checkMentions(t, text, ">NAME", "worker-* (2)", `注文 \u001b]2;owned\u0007\u001b[2J\nand`)
	if strings.Count(text, "\nHeap ") != 2 || strings.ContainsAny(text, "\x1b\a") {
		t.Errorf("want two intervals in plain text:\n%s", text)
	}
	for want, args := range map[string][]string{
		"top needs a running JVM: use jsa stack": {takeSnapshot(t, vm.Target()).File},
		"--count must be at least 1":             {vm.Target(), "--count", "0"},
		"--interval must be at least 100ms":      {vm.Target(), "--interval", "1ms"},
		"--sort takes cpu":                       {vm.Target(), "--sort", "size"},
	} {
		checkMentions(t, jvmtest.Fails(t, 2, append([]string{"top"}, args...)...), want)
	}
}
