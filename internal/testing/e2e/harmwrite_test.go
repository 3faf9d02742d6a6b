package e2e

import (
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
)

const cutWarning = `cut short a write of thread "flood"`

var (
	writers = jvmtest.Fixture{Class: "Writers", Flags: []string{"-Xmx64m", "-XX:MaxDirectMemorySize=128m"}}
	// fragileCalls are those of testdata/sleepin.c that never return by themselves.
	fragileCalls = []string{"epoll_wait", "sigtimedwait", "timed_recv", "recv_all", "send"}
)

// startWriters puts a shell between, since a process cannot stop a child that it waits for.
func startWriters(t *testing.T, jdk jvmtest.JDK) (vm *jvmtest.JVM, pid string) {
	t.Helper()
	shell := jvmtest.Spawn(t, "sh", slices.Concat([]string{"-c", `"$@"; exit`, "sh", jdk.Tool("java")}, writers.Flags, []string{"-cp", writers.Compile(t), writers.Class})...)
	shell.Await(t, "READY")
	vm = &jvmtest.JVM{Process: shell}
	vm.Truth = vm.Send(t, "count")
	return vm, vm.Truth.Get(t, "pid")
}

// awaitSleepers waits until so many threads sleep in calls other than those of an idle JVM.
func awaitSleepers(t *testing.T, vm *jvmtest.JVM, want int) {
	t.Helper()
	pid := procfs.PID(vm.Truth.Int(t, "pid"))
	pollUntil(t, "the threads to sleep", func() bool {
		tids, _ := procfs.Threads(pid)
		return want == len(slices.DeleteFunc(tids, func(tid procfs.PID) bool {
			call, waits, _ := procfs.Task{Process: pid, Thread: tid}.Call()
			status, _ := procfs.Status(tid)
			return !waits || status.State != procfs.Sleeping || call.Number < 0 || call.Number == unix.SYS_FUTEX || call.Number == unix.SYS_READ || call.Number == unix.SYS_RESTART_SYSCALL
		}))
	})
}

// startSleepers puts a thread to sleep in each kind of call, and returns the native library.
func startSleepers(t *testing.T, jdk jvmtest.JDK, vm *jvmtest.JVM) string {
	t.Helper()
	vm.Send(t, "block")
	library := jdk.CompileC(t, "sleepin.c", "-shared", "-fPIC", "-fno-omit-frame-pointer")
	for _, call := range fragileCalls {
		vm.Send(t, "native "+library+" "+call)
	}
	awaitSleepers(t, vm, 3+len(fragileCalls))
	return library
}

func checkNoCallHarmed(t *testing.T, vm *jvmtest.JVM, after ...string) {
	t.Helper()
	truth := vm.Send(t, "count")
	if short, returns := truth.Int(t, "short_writes"), truth.Int(t, "native_returns"); short+returns > 0 {
		t.Fatalf("after %v, %d writes were short and %d native calls have returned", after, short, returns)
	}
}

// stoppingCommands has one for each way in which a command stops a JVM.
func stoppingCommands(t *testing.T) [][]string {
	t.Helper()
	return [][]string{
		{"layout", "Writers"}, {"inspect", "Writers.writes"}, {"classes"}, {"stack"}, {"stack", "--mixed"}, {"histo"}, {"histo", "--live"}, {"retained"},
		{"dump", "--force", "-o", filepath.Join(t.TempDir(), "dump")}, {"snapshot", "--force", "-o", filepath.Join(t.TempDir(), "snapshot")},
		{"profile", "--wall", "--mixed", "--duration=50ms", "--force", "-o", filepath.Join(t.TempDir(), "wall.folded")},
	}
}

func TestBusyCallsThatSleepAreLeftAsleep(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "17", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm, pid := startWriters(t, jdk)
		library := startSleepers(t, jdk, vm)

		for _, command := range stoppingCommands(t) {
			for range soakRuns(t, 1) {
				jvmtest.Text(t, append(command, pid)...)
			}
			checkNoCallHarmed(t, vm, command...)
		}
		stops := 5 * soakRuns(t, 20)
		if report := holdOften(t, vm, stops, nil); !report.Complete || len(report.Warnings) > 0 || report.Stops != stops {
			t.Errorf("%d stops gave %+v", stops, report)
		}
		checkNoCallHarmed(t, vm, "many stops")

		for _, target := range []string{pid, takeSnapshot(t, pid).File} {
			checkHeld(t, 3, "histo", "--live", target)
			threads := jvmtest.JSON[mixedDump](t, "stack", "--mixed", target).Threads
			checkCalls(t, threads, "^socket$", `Java_sun_nio_ch_\w+_write0\n\S+write0`, "Writers.checked", "java.lang.Thread.run")
			for _, call := range fragileCalls {
				checkCalls(t, threads, "^"+call+"$", `sleep_in\nJava_Writers_sleepIn\nWriters.sleepIn`, "java.lang.Thread.run")
			}
		}

		// One thread that keeps waking must cost neither the answer nor the sleep of the others.
		vm.Send(t, "native "+library+" event_loop")
		checkHeld(t, 3, "histo", "--live", pid)
		if done := vm.Send(t, "drain").Int(t, "writes"); done != 3 {
			t.Errorf("%d of 3 writes have ended", done)
		}
		checkNoCallHarmed(t, vm, "the writes were read")
	})
}

// A native thread that detaches leaves its record behind in the same way, and goes on to calls of its own.
func TestHarmFreedRecordVouchesForNoThread(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm, _ := startWriters(t, jdk)
		vm.Send(t, "block")
		awaitSleepers(t, vm, 3)
		jvm, err := attach.OpenPID(procfs.PID(vm.Truth.Int(t, "pid")), attach.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer jvm.Close()
		running, _ := attach.Peek(jvm, func(v *attach.View) (*hotspot.VM, error) { return v.VM, nil })
		threads, err := running.Threads()
		calls := running.NativeCalls()
		calls.Follow(threads)
		writing := slices.DeleteFunc(threads, func(w hotspot.Thread) bool { return calls.Now(running.Target, w.ID) < hotspot.ChannelWrite })
		if len(writing) != 3 {
			t.Fatalf("%d of 3 threads are seen to write: %v", len(writing), err)
		}

		other := writing[0]
		other.ID, other.Stack = -1, writing[1].Stack
		calls.Follow([]hotspot.Thread{other})
		if call := calls.Now(running.Target, other.ID); call != hotspot.ForeignCall {
			t.Errorf("a record that has passed to another thread gives %v", call)
		}

		vm.Send(t, "drain")
		for _, w := range writing {
			pollUntil(t, "the writer to end", func() bool { _, err := procfs.Status(procfs.PID(w.ID)); return err != nil })
			if call := calls.Now(running.Target, w.ID); call != hotspot.ForeignCall {
				t.Errorf("a record that has been freed gives %v", call)
			}
		}
	})
}

// holdOften calls during, if it is set, in each stop.
func holdOften(t *testing.T, vm *jvmtest.JVM, times int, during func()) attach.Report {
	t.Helper()
	jvm, err := attach.OpenPID(procfs.PID(vm.Truth.Int(t, "pid")), attach.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer jvm.Close()
	for i := range times {
		if _, err := attach.Hold(t.Context(), jvm, attach.Metadata, func(*attach.View) (bool, error) {
			if during != nil {
				during()
			}
			return true, nil
		}); err != nil {
			t.Fatalf("stop %d: %v", i, err)
		}
	}
	return jvm.Report()
}

func checkHeld(t *testing.T, want int64, command ...string) {
	t.Helper()
	if got := jvmtest.JSON[histoResult](t, command...).rows().ByName()["Writers$Held"].Instances; got != want {
		t.Errorf("%v counts %d objects in the frames of the writers, want %d", command, got, want)
	}
}

// connectWriter has the JVM write without rest to this process.
func connectWriter(t *testing.T, vm *jvmtest.JVM, way string, size int) net.Conn {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	vm.Send(t, fmt.Sprintf("flood %s %s %d", way, port, size))
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// flood reads what the JVM writes, and rests after each 64 KB.
func flood(t *testing.T, vm *jvmtest.JVM, way string, size int, rest time.Duration) {
	t.Helper()
	conn := connectWriter(t, vm, way, size)
	go func() {
		for buffer := make([]byte, 64<<10); ; time.Sleep(rest) {
			if _, err := io.ReadFull(conn, buffer); err != nil {
				return
			}
		}
	}()
}

// The writer wakes every few milliseconds, inside a call that lasts for a second.
func TestHarmWriterWithSlowReader(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm, pid := startWriters(t, jdk)
		flood(t, vm, "channel", 64<<20, time.Millisecond)
		awaitSleepers(t, vm, 1)
		for _, command := range append(stoppingCommands(t), []string{"profile", "--sampler=ptrace", "--duration=200ms", "-o", filepath.Join(t.TempDir(), "cpu.folded")}) {
			jvmtest.Text(t, append(command, pid)...)
			checkNoCallHarmed(t, vm, command...)
		}
	})
}

func TestHarmWriterThatReturnsSpoilsTheStop(t *testing.T) {
	t.Parallel()
	const size = 16 << 20
	vm, _ := startWriters(t, jvmtest.Any(t))
	conn := connectWriter(t, vm, "channel", size)
	// The kernel may grow this buffer to 32 MB. The writer would then be whole writes ahead, and a read need not end one.
	if err := conn.(*net.TCPConn).SetReadBuffer(1 << 20); err != nil {
		t.Fatal(err)
	}
	// This ends one write, and leaves the thread asleep in the next.
	read := func() {
		if _, err := io.CopyN(io.Discard, conn, size); err != nil {
			t.Error(err)
		}
		awaitSleepers(t, vm, 1)
	}
	awaitSleepers(t, vm, 1)
	if report := holdOften(t, vm, 1, sync.OnceFunc(read)); report.Stops < 2 || !report.Complete {
		t.Errorf("want a second stop and a whole answer, got %+v", report)
	}
	if report := holdOften(t, vm, 1, read); report.Complete || !strings.Contains(strings.Join(report.Warnings, "\n"), `thread "flood"`) {
		t.Errorf("want a partial answer that names the thread, got %+v", report)
	}
	checkNoCallHarmed(t, vm, "spoiled stops")
}

// A signal for the process goes to a thread that is not stopped.
func TestHarmCutWriteIsNamed(t *testing.T) {
	t.Parallel()
	vm, _ := startWriters(t, jvmtest.Any(t))
	connectWriter(t, vm, "channel", 16<<20)
	awaitSleepers(t, vm, 1)
	report := holdOften(t, vm, 1, sync.OnceFunc(func() {
		sendSignal(t, int(vm.Truth.Int(t, "pid")), unix.SIGWINCH)
		time.Sleep(100 * time.Millisecond)
	}))
	pollUntil(t, "the short write", func() bool { return vm.Send(t, "count").Int(t, "short_writes") > 0 })
	if !strings.Contains(strings.Join(report.Warnings, "\n"), cutWarning) {
		t.Errorf("got %+v", report)
	}
}

// CAP_SYS_PTRACE alone does not show another user's system calls.
func TestHarmWithFileCapabilityAlone(t *testing.T) {
	t.Parallel()
	_, jsa := publicJSA(t)
	mustShell(t, `PATH=$PATH:/sbin; chgrp 54322 "$1"; chmod 750 "$1"; setcap cap_sys_ptrace=ep "$1"`, jsa)
	jdk := jvmtest.Any(t)
	vm, pid := startWriters(t, jdk)
	startSleepers(t, jdk, vm)
	for _, command := range [][]string{{"stack"}, {"stack", "--mixed"}, {"histo", "--live"}} {
		if r := runBehind(t, asOutsider, slices.Concat([]string{jsa}, command, []string{pid})...); r.Exit != 0 || !strings.Contains(r.Stdout, "Writers") {
			t.Errorf("%v", r)
		}
		checkNoCallHarmed(t, vm, command...)
	}
}

// A Socket's stream goes on after a short count, so its thread can be stopped however often it wakes.
func TestHarmBusySocketStreamIsStopped(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm, pid := startWriters(t, jdk)
		flood(t, vm, "stream", 64<<10, 20*time.Microsecond)
		for _, command := range []string{"stack", "histo", "retained"} {
			if warnings := jvmtest.JSON[jvmtest.Outcome](t, command, pid).Warnings; len(warnings) > 0 {
				t.Errorf("%s warns %q", command, warnings)
			}
		}
	})
}

// A thread can begin a write in the microsecond before an interrupt arrives. That must be rare, and never silent.
func TestBusyWriterThatNeverRests(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		size int
		rest time.Duration
	}{{16 << 20, 0}, {1 << 20, 0}, {8 << 10, 0}, {1 << 20, time.Millisecond}, {8 << 10, time.Millisecond}} {
		t.Run(fmt.Sprintf("%dKB-%v", c.size>>10, c.rest), func(t *testing.T) {
			vm, _ := startWriters(t, jvmtest.Any(t))
			flood(t, vm, "channel", c.size, c.rest)
			pollUntil(t, "the first write", func() bool { return vm.Send(t, "count").Int(t, "writes") > 0 })
			runs, stops, partial, named := soakRuns(t, 2), 0, 0, int64(0)
			for range runs {
				report := holdOften(t, vm, 1, nil)
				if stops += report.Stops; !report.Complete {
					partial++
				}
				named += int64(strings.Count(strings.Join(report.Warnings, "\n"), cutWarning))
			}
			before := vm.Send(t, "count").Int(t, "writes")
			pollUntil(t, "the next write", func() bool { return vm.Send(t, "count").Int(t, "writes") > before })
			short := vm.Send(t, "count").Int(t, "short_writes")
			t.Logf("soak: %s: %d runs, %d stops, %d partial, %d short writes", t.Name(), runs, stops, partial, short)
			if short != named || short > int64(1+runs/20) {
				t.Errorf("%d writes were short, and %d warnings name the thread", short, named)
			}
		})
	}
}
