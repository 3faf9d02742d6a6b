package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
)

const exitPartial = 6

func gcLog(t *testing.T, vm *jvmtest.JVM) string {
	t.Helper()
	log, err := os.ReadFile(filepath.Join(vm.Dir, "gc.log"))
	if err != nil {
		t.Fatal(err)
	}
	return string(log)
}

// suspendIn suspends the JVM again and again, and calls check whenever its log shows that it is inside
// the phase, until check has seen enough. The log names a phase at its start, and with a duration at its end.
func suspendIn(t *testing.T, vm *jvmtest.JVM, phase string, check func() (enough bool)) {
	t.Helper()
	signal := func(s syscall.Signal) {
		if err := syscall.Kill(vm.PID, s); err != nil {
			t.Fatalf("%v\n%s", err, vm.Output())
		}
	}
	for enough, deadline := false, time.Now().Add(time.Minute); !enough; time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("saw too little of %q", phase)
		}
		signal(syscall.SIGSTOP)
		awaitSuspension(t, vm)
		log := gcLog(t, vm)
		if at := strings.LastIndex(log, phase); at >= 0 {
			line, _, _ := strings.Cut(log[at:], "\n")
			enough = !strings.HasSuffix(line, "ms") && check()
		}
		signal(syscall.SIGCONT)
	}
}

func awaitSuspension(t *testing.T, vm *jvmtest.JVM) {
	t.Helper()
	threads, err := os.ReadDir("/proc/" + vm.Target() + "/task")
	if err != nil {
		t.Fatal(err)
	}
	for _, thread := range threads {
		tid, _ := strconv.Atoi(thread.Name())
		for {
			if status, err := procfs.Status(procfs.PID(tid)); err != nil || status.State == 'T' || status.State.Exited() {
				break
			}
			time.Sleep(100 * time.Microsecond)
		}
	}
}

// histoOfSuspended accepts a partial answer that says so, or an exact one.
func histoOfSuspended(t *testing.T, vm *jvmtest.JVM) histoResult {
	t.Helper()
	run := jvmtest.Run(t, "histo", "--json", vm.Target())
	got := jvmtest.Decode[histoResult](t, run)
	exact := run.Exit == 0 && got.Complete && miscounted(t, got.rows(), vm.Truth) == ""
	partial := run.Exit == exitPartial && !got.Complete && len(got.Warnings) > 0 && got.TotalInstances > 0
	if !exact && !partial {
		t.Fatalf("exit %d: %s%s", run.Exit, miscounted(t, got.rows(), vm.Truth), run.Stderr)
	}
	return got
}

func TestBusyJVMWhileObjectsMove(t *testing.T) {
	jvmtest.EachCollector(t, jvmtest.Matrix, jvmtest.Traced, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		phase, tags := "Concurrent evacuation", "gc,gc+start"
		if gc == jvmtest.ZGC || gc == jvmtest.GenZGC {
			phase, tags = "Concurrent Relocate", "gc+phases,gc+phases+start=debug"
		}
		vm, exact := startBusy(t, jdk, gc, "-Xlog:"+tags+":file=gc.log"), 0
		suspendIn(t, vm, phase, func() bool {
			if got := histoOfSuspended(t, vm); got.Complete {
				exact++
			} else {
				t.Logf("partial: %q", got.Warnings)
			}
			return exact == 5
		})
	})
}

var fullCollection = regexp.MustCompile(`Full GC|Pause Full`)

// startStarving returns once the JVM does little but full collections.
func startStarving(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) *jvmtest.JVM {
	t.Helper()
	takeBothCores(t)
	log := "-Xlog:gc,gc+start:file=gc.log"
	if jdk.Release == 8 {
		log = "-Xloggc:gc.log"
	}
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Starving", Flags: jdk.Flags(gc, "-Xms16m", "-Xmx16m", "-XX:-UseGCOverheadLimit", log)})
	vm.Send(t, "starve")
	for deadline := time.Now().Add(time.Minute); fullCollections(t, vm) < 20; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the JVM does not starve:\n%s", vm.Output())
		}
	}
	return vm
}

func fullCollections(t *testing.T, vm *jvmtest.JVM) int {
	t.Helper()
	return len(fullCollection.FindAllString(gcLog(t, vm), -1))
}

func TestBusyJVMInBackToBackCollections(t *testing.T) {
	collectors := []jvmtest.Collector{jvmtest.Serial, jvmtest.Parallel, jvmtest.G1}
	jvmtest.EachCollector(t, jvmtest.Set{"8", "25", "27"}, collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := startStarving(t, jdk, gc)
		before := fullCollections(t, vm)
		repeatHisto(t, vm, "starving")
		if fullCollections(t, vm) == before {
			t.Error("the JVM has stopped collecting")
		}
	})
}

func TestBusyJVMSuspendedInsideCollection(t *testing.T) {
	jvmtest.EachCollector(t, jvmtest.Set{"25", "27"}, []jvmtest.Collector{jvmtest.Serial}, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := startStarving(t, jdk, gc)
		suspendIn(t, vm, "Pause Full", func() bool {
			// Until the collector moves objects, all of them can still be read.
			got := histoOfSuspended(t, vm)
			if got.SkippedBytes == 0 || !strings.Contains(strings.Join(got.Warnings, "\n"), "inside a garbage collection") {
				return false
			}
			if layout := jvmtest.Text(t, "layout", "Starving$Node", vm.Target()); !strings.Contains(layout, "next") {
				t.Errorf("the layout lacks the field next:\n%s", layout)
			}
			return true
		})
	})
}
