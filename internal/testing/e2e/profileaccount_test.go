package e2e

import (
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type profileAccount struct {
	profileResult
	CPUSeconds float64            `json:"cpu_seconds"`
	Shares     map[string]float64 `json:"cpu_shares"`
	Unlisted   float64            `json:"unlisted_share"`
	Threads    []struct {
		Name, Kind string
		CPUSeconds float64 `json:"cpu_seconds"`
		Share      float64
	}
}

func (a profileAccount) checkSums(t *testing.T) {
	t.Helper()
	kinds, threads := 0.0, a.Unlisted
	for _, kind := range []string{"java", "gc", "compiler", "vm", "native"} {
		kinds += a.Shares[kind]
	}
	for _, thread := range a.Threads {
		threads += thread.Share
	}
	if len(a.Shares) != 5 || math.Abs(kinds-1) > 1e-9 || math.Abs(threads-1) > 1e-9 {
		t.Errorf("the kinds sum to %v and the threads to %v in %+v", kinds, threads, a)
	}
}

func TestProfileOfThrashingCollector(t *testing.T) {
	t.Parallel()
	collectors := []jvmtest.Collector{jvmtest.Serial, jvmtest.Parallel, jvmtest.G1, jvmtest.Shenandoah}
	jvmtest.EachCollector(t, jvmtest.Set{"8", "17", "25"}, collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Thrash", Flags: jdk.Flags(gc, "-Xmx48m", "-XX:-UseGCOverheadLimit")})
		vm.Send(t, "fill")
		vm.Send(t, "go")
		r := jvmtest.JSON[profileAccount](t, "profile", vm.Target(), "--duration", "1s")
		t.Log(r.Shares)
		if r.checkSums(t); r.Shares["gc"] < 0.5 || r.File != "" {
			t.Errorf("want most of the CPU in the collector, and no file: %+v", r)
		}
		checkMentions(t, jvmtest.Text(t, "profile", vm.Target(), "--duration", "1s"), "The collector has", "the heap is nearly full", "jsa suspects "+vm.Target())
	})
}

func TestProfileAccountsForThreadsThatEnd(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Spenders"})
		vm.Send(t, "spin")
		run := startProfile(t, vm, filepath.Join(t.TempDir(), "out"))
		vm.Send(t, "rest")
		truth, brief := vm.Send(t, "spend"), time.Duration(vm.Send(t, "brief").Int(t, "spent")).Seconds()
		sendSignal(t, run.Process.Pid, unix.SIGINT)
		r := jvmtest.Decode[profileAccount](t, run.result(t))
		r.checkSums(t)
		var named float64
		for name := range truth {
			want, got := time.Duration(truth.Int(t, name)).Seconds(), 0.0
			for _, thread := range r.Threads {
				if thread.Name == name && thread.Kind == "java" {
					got = thread.CPUSeconds
				}
			}
			// The JVM's figure is from just before the thread parked.
			if named += want; math.Abs(got-want) > 0.011 {
				t.Errorf("%s used %v s, and the JVM says %v", name, got, want)
			}
		}
		if java := r.Shares["java"] * r.CPUSeconds; len(truth) == 0 || java < named+0.9*brief {
			t.Errorf("Java used %v s, but its lasting threads alone %v and its brief ones %v", java, named, brief)
		}
	})
}

func TestProfileOfSomeThreads(t *testing.T) {
	t.Parallel()
	vm := startSplit(t, jvmtest.Any(t), 2, 2)
	name := filepath.Join(t.TempDir(), "some.folded")
	r := jvmtest.JSON[profileAccount](t, "profile", vm.Target(), "--duration", "1s", "--thread", "BUSY-1", "--by-thread", "-o", name)
	if len(r.Threads) != 1 || r.Threads[0].Name != "busy-1" || r.Threads[0].Share >= r.Shares["java"] || r.Samples == 0 {
		t.Errorf("want one thread, and the shares of all: %+v", r)
	}
	for line := range strings.Lines(string(readBytes(t, name))) {
		if !strings.HasPrefix(line, "[busy-1];") {
			t.Errorf("want only that thread's stacks: %s", line)
		}
	}
	checkMentions(t, jvmtest.Text(t, "profile", vm.Target(), "--duration", "300ms", "--wall", "--thread", "park*"), `threads that fit "park*"`, "100.0%  100.0%  ")
	checkMentions(t, jvmtest.Fails(t, 5, "profile", vm.Target(), "--duration", "1h", "--thread", "nobody"), `"nobody"`)
	checkMentions(t, jvmtest.Fails(t, 2, "profile", vm.Target(), "--by-thread"), "needs -o")
}
