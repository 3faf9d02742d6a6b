package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// startAltered runs JDK 17, which is read by the same rules as the untested 18.
func startAltered(t *testing.T, gc jvmtest.Collector) *alteredJVM {
	t.Helper()
	jdk := jvmtest.Need(t, "17")
	t.Parallel()
	return alter(t, jdk.Start(t, jvmtest.Fixture{Class: "Idle", Flags: jdk.Flags(gc)}))
}

func TestOnlyTheReleasesOfTheTestsCountAsTested(t *testing.T) {
	all := jvmtest.Matrix.With(jvmtest.Smoke).With(jvmtest.Legacy)
	for release := range hotspot.NewestRelease + 3 {
		// An early-access build proves nothing of its release, even where it is run.
		v, name, out := hotspot.Version{Feature: release}, strconv.Itoa(release), release <= hotspot.NewestRelease
		if v.Tested() != (out && slices.Contains(all, name)) || v.InMatrix() != (out && slices.Contains(jvmtest.Matrix, name)) {
			t.Errorf("JDK %d: hotspot has tested = %v and in the matrix = %v, unlike jvmtest", release, v.Tested(), v.InMatrix())
		}
	}
}

func TestAChangedEntryIsRefusedByName(t *testing.T) {
	vm := startAltered(t, jvmtest.G1)
	for _, c := range []struct{ command, member, typeName string }{
		{"histo", "HeapRegionManager::_regions", "address"},
		{"histo", "HeapRegion::_top", "size_t"},
		{"stack", "JavaThread::_anchor", "address"},
		{"stack", "JavaThread::_stack_size", "MemRegion"},
		{"stack", "Method::_constMethod", "OopHandle"},
		{"retained", "JavaThread::_exception_oop", "OopHandle"},
		{"flags", "Universe::_collectedHeap", "MemRegion"},
	} {
		t.Run(c.member, func(t *testing.T) {
			vm.setType(t, c.member, c.typeName)
			wantNamed(t, jvmtest.Run(t, c.command, vm.Target()), c.member+" has changed in this JVM: its type is "+c.typeName)
		})
	}
	for constant, command := range map[string]string{
		"markWord::marked_value": "histo", "T_INT": "histo", "Klass::_lh_header_size_shift": "classes",
		"FieldInfo::field_slots": "retained", "JavaThreadStatus::PARKED": "stack",
	} {
		t.Run(constant, func(t *testing.T) {
			vm.setConstant(t, constant, 7)
			wantNamed(t, jvmtest.Run(t, command, vm.Target()), constant+" has changed in this JVM: it is 7")
		})
	}
}

func wantNamed(t *testing.T, r jvmtest.Result, cause string) {
	t.Helper()
	if r.Exit == 0 || !strings.Contains(r.Stderr, cause) {
		t.Errorf("want %q from %v", cause, r)
	}
}

func TestG1WithItsRegionManagerBehindAPointer(t *testing.T) {
	const member = "G1CollectedHeap::_hrm"
	jdk := jvmtest.Need(t, "17")
	t.Parallel()
	vm := alter(t, startCensus(t, jdk, jvmtest.G1))
	heap := vm.word(vm.tables.Static("Universe::_collectedHeap").Address)
	// Only a static member's row uses this column, so the pointer can lie there.
	pointer := vm.memberCell(t, member, "Address")
	vm.write(t, pointer, 8, uint64(vm.tables.Field(member).In(heap)))
	vm.setOffset(t, member, pointer.Sub(heap))
	vm.setType(t, member, "G1MonitoringSupport*")

	checkKnownCounts(t, wholeHisto(t, vm.JVM), vm.Truth)
}

func TestThreadStatesComeFromTheJVM(t *testing.T) {
	vm := startAltered(t, jvmtest.Serial)
	states := func() []hotspot.ThreadState {
		opened, err := hotspot.Open(vm.process)
		if err != nil {
			t.Fatal(err)
		}
		threads, err := opened.Threads()
		if err != nil {
			t.Fatal(err)
		}
		// The main thread reads its input, and the reference handler waits in the JVM.
		return []hotspot.ThreadState{threads[0].State, threads[1].State}
	}
	native, blocked := vm.tables.Constant("_thread_in_native").Value, vm.tables.Constant("_thread_blocked").Value
	vm.setConstant(t, "_thread_blocked", native)
	vm.setConstant(t, "_thread_in_native", blocked)
	if got := states()[1]; got != hotspot.ThreadInNative {
		t.Errorf("with the numbers exchanged, the reference handler has the state %d", got)
	}
	vm.setConstant(t, "OBJECT_WAIT", vm.tables.Constant("ZOMBIE").Value+1)
	vm.setConstant(t, "ZOMBIE", vm.tables.Constant("OBJECT_WAIT").Value)
	vm.setConstant(t, "_thread_blocked", blocked)
	vm.setConstant(t, "_thread_in_native", native)
	for line := range strings.Lines(jvmtest.Text(t, "stack", vm.Target())) {
		if strings.HasPrefix(line, `"Finalizer"`) && strings.Contains(line, "zombie") {
			return
		}
	}
	t.Error("the finalizer's state is not the one that now has the number of Object.wait")
}

func TestEveryUntestedReleaseIsSaidToBe(t *testing.T) {
	vm := startAltered(t, jvmtest.Serial)
	for _, release := range []int{12, 16, 17, 18, 19, hotspot.NewestRelease + 1} {
		vm.setRelease(t, release)
		got := jvmtest.Decode[jvmtest.Outcome](t, jvmtest.Run(t, "flags", "--json", vm.Target()))
		if said := strings.Contains(fmt.Sprint(got.Warnings), fmt.Sprintf("JDK %d is untested", release)); said != (release != 17) {
			t.Errorf("JDK %d has the warnings %q", release, got.Warnings)
		}
	}
}

func TestAFailedSelfCheckMakesEveryAnswerPartial(t *testing.T) {
	vm := startAltered(t, jvmtest.G1)
	vm.setRelease(t, 18)
	for _, c := range []struct {
		name, failure string
		change        func(*testing.T)
	}{
		{"nothing", "", func(*testing.T) {}},
		{"string", "a known String does not decode", func(t *testing.T) {
			vm.setOffset(t, "JavaThread::_threadObj", vm.tables.Field("JavaThread::_osthread").Offset)
		}},
		{"frame", "stacks do not end", func(t *testing.T) { vm.setConstant(t, "frame::entry_frame_call_wrapper_offset", -5) }},
		{"state", "unknown state", func(t *testing.T) { vm.setConstant(t, "_thread_blocked", 77) }},
		{"spaces", "the heap's spaces disagree with the counters", func(t *testing.T) {
			vm.setOffset(t, "HeapRegion::_top", vm.tables.Field("HeapRegion::_bottom").Offset)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.change(t)
			judge := func(way string, complete bool, warnings []string) {
				t.Helper()
				if text := strings.Join(warnings, "\n"); complete != (c.failure == "") || !strings.Contains(text, c.failure) || !strings.Contains(text, "JDK 18 is untested") {
					t.Errorf("%s: complete is %v, with the warnings %q", way, complete, warnings)
				}
			}
			r := jvmtest.Run(t, "flags", "--json", vm.Target())
			got := jvmtest.Decode[jvmtest.Outcome](t, r)
			if judge("live", got.Complete, got.Warnings); got.PauseMS != 0 || (r.Exit == 6) == got.Complete {
				t.Errorf("want no pause, and an exit code that fits, from %v", r)
			}
			library, err := jsa.OpenPID(vm.PID, jsa.Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = library.Close() }()
			judge("library", library.Report().Complete, library.Report().Warnings)

			// No snapshot can be taken of a heap that has no spaces.
			if c.name != "spaces" {
				file := filepath.Join(t.TempDir(), "snapshot")
				jvmtest.Run(t, "snapshot", vm.Target(), "-o", file)
				got = jvmtest.Decode[jvmtest.Outcome](t, jvmtest.Run(t, "flags", "--json", file))
				judge("file", got.Complete, got.Warnings)
			}
		})
	}
}

func TestWhichReleasesAreSelfChecked(t *testing.T) {
	vm := startAltered(t, jvmtest.G1)
	wrong := func(t *testing.T) { vm.setConstant(t, "_thread_blocked", 77) }
	unmade := func(t *testing.T) { vm.setType(t, "HeapRegion::_top", "size_t") }
	for _, c := range []struct {
		name     string
		release  int
		change   func(*testing.T)
		complete bool
	}{
		{"in the matrix", 17, wrong, true},
		{"smoke-tested", 10, wrong, false},
		{"smoke-tested, and a check cannot be made", 10, unmade, true},
		{"untested, and a check cannot be made", 18, unmade, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			vm.setRelease(t, c.release)
			c.change(t)
			r := jvmtest.Run(t, "flags", "--json", vm.Target())
			if jvmtest.Decode[jvmtest.Outcome](t, r).Complete != c.complete || strings.Contains(r.Stderr, "self-check failed") == c.complete {
				t.Errorf("want complete = %v, but the exit code is %d: %s", c.complete, r.Exit, r.Stderr)
			}
		})
	}
}

func TestZGCWithAnotherGranuleIsRefused(t *testing.T) {
	vm := startAltered(t, jvmtest.ZGC)
	vm.setConstant(t, "ZGranuleSizeShift", 22)
	wantNamed(t, jvmtest.Run(t, "histo", vm.Target()), "ZGranuleSizeShift has changed in this JVM: it is 22")
}

func TestCompactHeadersOfAnEarlierReleaseAreRefused(t *testing.T) {
	jdk := jvmtest.Need(t, "25")
	t.Parallel()
	vm := alter(t, jdk.Start(t, jvmtest.Fixture{Class: "Idle", Flags: jdk.Flags(jvmtest.Serial, "-XX:+UseCompactObjectHeaders")}))
	vm.setRelease(t, 23)
	wantNamed(t, jvmtest.Run(t, "histo", vm.Target()), "compact object headers before JDK 24")
}
