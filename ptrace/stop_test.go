package ptrace

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

func TestStopAndRelease(t *testing.T) {
	c := start(t, "count")
	p := c.open(t)
	began := time.Now()
	s := stop(t, p)
	c.expectStill(t, s)

	threads, err := s.Threads()
	check(t, err)
	if stopped, all := c.census(t, inState(procfs.TracingStop)); stopped != all || len(threads) != all {
		t.Errorf("of %d threads, %d are stopped and %d listed", all, stopped, len(threads))
	}
	mappings, err := s.Mappings()
	check(t, err)
	for _, thread := range threads {
		r := thread.Registers
		if r == nil {
			t.Fatalf("thread %d has no registers", thread.ID)
		}
		if !slices.ContainsFunc(mappings, func(m target.Mapping) bool { return m.Contains(r.PC) && m.Executable }) ||
			!slices.ContainsFunc(mappings, func(m target.Mapping) bool { return m.Contains(r.SP) && m.Writable }) {
			t.Errorf("thread %d has pc %v and sp %v", thread.ID, r.PC, r.SP)
		}
	}

	pause := s.Release()
	c.expectUntraced(t)
	if pause < 20*time.Millisecond || pause > time.Since(began) || s.Release() != pause || p.Paused() != pause {
		t.Errorf("got pause %v, then %v, and a total of %v, within %v", pause, s.Release(), p.Paused(), time.Since(began))
	}
	expectError(t, s.Read(make([]byte, 8), c.counter), target.ErrTimeLimit, "released")
	c.expectRunning(t, p)
}

func TestRunningThreadGivesItsVectorRegisters(t *testing.T) {
	c := start(t, "spill")
	p := c.open(t)
	c.expectRunning(t, p)
	// Go's scheduler takes the thread out of its loop for a moment every 10 ms.
	const stops = 20
	seen := 0
	for range stops {
		s := stop(t, p)
		threads, err := s.Threads()
		check(t, err)
		if slices.ContainsFunc(threads, func(t target.Thread) bool { return slices.Contains(t.Registers.Vectors, spilled) }) {
			seen++
		}
		s.Release()
		time.Sleep(time.Millisecond)
	}
	if seen == 0 {
		t.Errorf("none of %d stops showed the word", stops)
	}
}

func TestNoThreadEscapes(t *testing.T) {
	c := start(t, "churn")
	p := c.open(t)
	var total time.Duration
	for range 100 {
		s := stop(t, p)
		if loose, _ := c.census(t, func(s procfs.ProcessStatus) bool { return s.Tracer == 0 && !s.State.Exited() }); loose > 0 {
			t.Fatalf("%d threads escaped", loose)
		}
		total += s.Release()
		c.expectUntraced(t)
	}
	if p.Paused() != total {
		t.Errorf("got a total of %v, want %v", p.Paused(), total)
	}
}

func TestLimitReleases(t *testing.T) {
	c := start(t, "count")
	p := c.open(t)
	const limit = 50 * time.Millisecond
	s, err := p.Stop(context.Background(), limit, &Care{})
	if err == nil { // on a busy machine the limit can come first
		first := make([]byte, 8)
		err = s.Read(first, c.counter)
		for next := make([]byte, 8); err == nil; {
			if err = s.Read(next, c.counter); err == nil && !slices.Equal(first, next) {
				t.Fatal("a read succeeded after the child had resumed")
			}
		}
	}
	expectError(t, err, target.ErrTimeLimit, "pause limit of 50ms")
	c.expectRunning(t, p)
	eventually(t, "the pause is recorded", func() bool { return p.Paused() >= limit })
}

func TestContextReleases(t *testing.T) {
	c := start(t, "count")
	p := c.open(t)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s, err := p.Stop(ctx, forever, &Care{})
	check(t, err)
	cancel()
	c.expectRunning(t, p)
	if err := s.CutShort(); err != nil {
		t.Errorf("cut short, with no read refused: %v", err)
	}
	err = s.Read(make([]byte, 8), c.counter)
	expectError(t, s.CutShort(), target.ErrTimeLimit, "canceled")
	expectError(t, err, target.ErrTimeLimit, "canceled")
	expectError(t, err, context.Canceled, "canceled")

	pause := s.Release()
	_, err = p.Stop(ctx, forever, &Care{})
	expectError(t, err, context.Canceled, "canceled")
	if p.Paused() != pause {
		t.Error("a stop began although its context had ended")
	}
}

func TestGuardSpansTheStop(t *testing.T) {
	c := start(t, "count")
	p := c.open(t)
	var armed atomic.Int32
	p.SetGuard(func(time.Duration) (func(), error) {
		armed.Add(1)
		return func() { armed.Add(-1) }, nil
	})
	s := stop(t, p)
	during := armed.Load()
	s.Release()
	if during != 1 || armed.Load() != 0 {
		t.Errorf("%d guards during the stop and %d after it", during, armed.Load())
	}
}

func TestStoppedProcessStaysStopped(t *testing.T) {
	c := start(t, "count")
	p := c.open(t)
	check(t, c.Process.Signal(unix.SIGSTOP))
	allStopped := func() bool { n, all := c.census(t, inState(procfs.Stopped)); return n == all }
	eventually(t, "the child stops", allStopped)
	before := c.count(t, p)
	stop(t, p).Release()
	eventually(t, "the child is back in its stop", allStopped)
	if after := c.count(t, p); after != before {
		t.Errorf("the child counted from %d to %d", before, after)
	}
	check(t, c.Process.Signal(unix.SIGCONT))
	c.expectRunning(t, p)
}

func TestSignalSentDuringAStopArrives(t *testing.T) {
	c := start(t, "count")
	s := stop(t, c.open(t))
	check(t, c.Process.Signal(unix.SIGTERM))
	c.expectStill(t, s)
	s.Release()
	eventually(t, "the child exits", func() bool { return hasExited(c.pid) })
	_ = c.Wait()
	if status := c.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != unix.SIGTERM {
		t.Errorf("the child ended with %v", c.ProcessState)
	}
}

func TestKilledDuringAStop(t *testing.T) {
	c := start(t, "count")
	s := stop(t, c.open(t))
	check(t, c.Process.Kill())
	eventually(t, "the child exits", func() bool { return hasExited(c.pid) })
	expectError(t, s.Read(make([]byte, 8), c.counter), target.ErrNotFound, "exited")
}

func TestBlockedThreadHasNoRegisters(t *testing.T) {
	c := start(t, "blocked")
	eventually(t, "the child has forked", func() bool {
		tids, err := procfs.Threads(c.pid)
		check(t, err)
		return slices.ContainsFunc(tids, func(tid procfs.PID) bool {
			call, _ := os.ReadFile(tid.Path("syscall"))
			var number int
			var flags uintptr
			_, _ = fmt.Sscanf(string(call), "%d %v", &number, &flags)
			return number == unix.SYS_CLONE && flags&unix.CLONE_VFORK != 0
		})
	})
	p := c.open(t)
	s := stop(t, p)
	c.expectStill(t, s)
	threads, err := s.Threads()
	check(t, err)
	if !slices.ContainsFunc(threads, func(th target.Thread) bool { return th.Registers == nil }) {
		t.Error("every thread has registers")
	}
	s.Release()
	c.expectUntraced(t)
}

func TestTwoAtOnceTakeTurns(t *testing.T) {
	c := start(t, "count")
	var holders atomic.Int32
	var both sync.WaitGroup
	for range 2 {
		p := c.open(t)
		both.Go(func() {
			for range 50 {
				s, err := p.Stop(context.Background(), forever, &Care{})
				if err != nil {
					t.Error(err)
					return
				}
				if holders.Add(1) != 1 {
					t.Error("both hold the process")
				}
				time.Sleep(time.Millisecond)
				holders.Add(-1)
				s.Release()
			}
		})
	}
	both.Wait()
}

func TestWaitingForAnotherJsaIsNoPause(t *testing.T) {
	c := start(t, "count")
	first, second := stop(t, c.open(t)), c.open(t)
	ctx, cancel := context.WithTimeout(context.Background(), 3*strangerPatience)
	defer cancel()
	_, err := second.Stop(ctx, time.Millisecond, &Care{})
	expectError(t, err, context.DeadlineExceeded, "gave up")
	if second.Paused() != 0 {
		t.Errorf("waiting counted as a pause of %v", second.Paused())
	}
	first.Release()
	stop(t, second)
}

func TestAnotherTracerIsNamed(t *testing.T) {
	c := start(t, "count")
	p := c.open(t)
	tids, err := procfs.Threads(c.pid)
	check(t, err)
	seized, done := make(chan error), make(chan struct{})
	var debugger sync.WaitGroup
	defer debugger.Wait()
	defer close(done)
	debugger.Go(func() {
		onDisposableThread(func() {
			must(os.WriteFile("/proc/thread-self/comm", []byte("debugger"), 0))
			seized <- unix.PtraceSeize(int(tids[2]))
			<-done
		})
	})
	check(t, <-seized)

	_, err = p.Stop(context.Background(), forever, &Care{})
	expectError(t, err, target.ErrTraced, fmt.Sprintf("(pid %d)", os.Getpid()))
	expectError(t, err, target.ErrAccess, "traced")
	if n, _ := c.census(t, func(s procfs.ProcessStatus) bool { return s.Tracer != 0 }); n != 1 || p.Paused() == 0 {
		t.Errorf("%d threads are traced after a pause of %v", n, p.Paused())
	}
	c.expectRunning(t, p)
}

func TestChildStopsItsParent(t *testing.T) {
	_ = unix.Prctl(unix.PR_SET_PTRACER, unix.PR_SET_PTRACER_ANY, 0, 0, 0)
	start(t, "stop parent") // the child reports only after a stop that succeeded
}

func TestTracerIsNeverTheMainThread(t *testing.T) {
	for range 100 {
		var tid int
		onDisposableThread(func() { tid = unix.Gettid() })
		if unix.Tgkill(os.Getpid(), tid, 0) == nil {
			t.Fatalf("thread %d of process %d outlived its work", tid, os.Getpid())
		}
	}
}

func BenchmarkStop(b *testing.B) {
	for _, threads := range []int{20, 2000} {
		b.Run(strconv.Itoa(threads)+" threads", func(b *testing.B) {
			const ownThreads = 8
			p := start(b, "crowd", strconv.Itoa(threads-ownThreads)).open(b)
			var stopping time.Duration
			for b.Loop() {
				began := time.Now()
				s, err := p.Stop(context.Background(), forever, &Care{})
				check(b, err)
				stopping += time.Since(began)
				s.Release()
				time.Sleep(time.Duration(threads) * 50 * time.Microsecond) // for the threads to park again
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(stopping.Seconds()*1000/float64(b.N), "ms/stop")
			b.ReportMetric(p.Paused().Seconds()*1000/float64(b.N), "ms/pause")
		})
	}
}
