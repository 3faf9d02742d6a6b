package ptrace

import (
	"context"
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// A sampler nearly always holds some thread, and another jsa needs them all. So after each turn
// it leaves a gap that outlasts the other's wait between two tries.
const (
	samplerTurn = 50 * time.Millisecond
	samplerGap  = 4 * rivalPoll
)

// Sampler reads single threads, by the ids that the process itself knows. It is not safe for concurrent use.
type Sampler struct {
	process *Process
	care    *Care
	// studied is the threads that were watched for writes that block.
	studied map[procfs.PID]bool
	// outer maps those ids to ours, if they differ.
	outer map[int]procfs.PID
}

// Sampler returns a new sampler.
func (p *Process) Sampler(care *Care) *Sampler {
	return &Sampler{process: p, care: care, studied: map[procfs.PID]bool{}}
}

// tid returns 0 for a thread that is gone.
func (s *Sampler) tid(id int) procfs.PID {
	p, tid := s.process, procfs.PID(id)
	if p.nested {
		if own, _ := p.ownID(s.outer[id]); own != id {
			tids, _ := p.listThreads()
			s.outer = map[int]procfs.PID{}
			for _, tid := range tids {
				own, _ := p.ownID(tid)
				s.outer[own] = tid
			}
		}
		tid = s.outer[id]
	}
	// The id comes from the target's memory, and could name any process.
	if id <= 0 || tid <= 0 || !p.owns(newTask(tid)) {
		return 0
	}
	return tid
}

// Status returns what the kernel says of a thread, or [target.ErrNotFound].
func (s *Sampler) Status(id int) (procfs.ProcessStatus, error) {
	tid := s.tid(id)
	if tid == 0 {
		return procfs.ProcessStatus{}, target.Errorf(target.ErrNotFound, "process %d has no thread %d", s.process.pid, id)
	}
	return procfs.Status(tid)
}

// Sample is one thread at one moment.
type Sample struct {
	// Stopped is false for a thread in a system call that a stop could harm.
	Stopped bool
	// Asleep is set if the thread is known to have been asleep in a system call.
	Asleep bool
	// Registers is nil for a thread that is running on, and may be for one that is left asleep.
	Registers *target.Registers
	// Memory fails once the pause has reached its limit, or a thread that is left asleep has woken.
	Memory target.Memory
}

// Visit is called with a thread's place in the list, and should only copy. If it fails on a thread that
// is not stopped, it may be called again.
type Visit func(i int, sample Sample) error

// Each stops the threads one after another, each for at most limit, and waits for other tracers as
// [Process.Stop] does. It passes over a thread that has exited or does not stop in time.
func (s *Sampler) Each(ctx context.Context, limit time.Duration, ids []int, visit Visit) error {
	queue := tracerQueue{process: s.process, since: time.Now()}
	for next := 0; next < len(ids); {
		var err error
		disarm := func() {}
		onDisposableThread(func() {
			wakePromptly()
			for began, free := time.Now(), true; free && next < len(ids) && time.Since(began) < samplerTurn; next++ {
				tid := s.tid(ids[next])
				if disarm(); tid == 0 {
					continue
				}
				if guard := s.process.guard; guard != nil {
					if disarm, err = guard(limit); err != nil {
						disarm = func() {}
						return
					}
				}
				thread := subject{s.care, procfs.Task{Process: s.process.pid, Thread: tid}, ids[next], threadMemory{s.process, tid}}
				if free, err = s.one(ctx, limit, thread, func(sample Sample) error { return visit(next, sample) }); err != nil {
					return
				}
				queue = tracerQueue{process: s.process, since: time.Now()}
			}
		})
		disarm()
		if denied, ok := errors.AsType[*seizeDenied](err); ok {
			err = queue.wait(ctx, denied)
		} else if errors.Is(err, errStrayThread) {
			next, err = next+1, nil
		} else if err == nil && next < len(ids) {
			time.Sleep(samplerGap)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// wakePromptly is for a thread that holds another while it sleeps. The default timer slack would
// add 50 µs to each pause. From Linux 6.12 on, a short time slice also wins the CPU sooner.
func wakePromptly() {
	const shortestSlice = 100 * time.Microsecond
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, 1, 0, 0, 0)
	if attr, err := unix.SchedGetAttr(0, 0); err == nil {
		attr.Runtime = uint64(shortestSlice)
		_ = unix.SchedSetAttr(0, attr, 0)
	}
}

// one samples a thread. Unless free is true, only the tracer's exit can release it.
func (s *Sampler) one(ctx context.Context, limit time.Duration, thread subject, visit func(Sample) error) (free bool, err error) {
	if thread.mayBeWriting() {
		s.sampleWrite(thread, visit)
		return true, nil
	}
	for try := 1; ; try++ {
		missed := false
		free, err = s.stop(ctx, limit, thread, func(sample Sample) error {
			if missed = sample.Stopped && try < sampleTries && thread.mayBeWriting(); missed {
				return nil
			}
			return visit(sample)
		})
		if !missed || !free {
			return free, err
		}
		nap(betweenTries)
	}
}

func (s *Sampler) stop(ctx context.Context, limit time.Duration, thread subject, visit func(Sample) error) (free bool, err error) {
	p, tid := s.process, thread.Thread
	if s.spare(thread, visit) {
		return true, nil
	}
	t := tracer{process: p, care: s.care, onFirstSeize: func() {}}
	held, err := t.seize(tid)
	if held == nil {
		return err == nil, err
	}
	// The seize has taken long enough for the thread to begin a write.
	if s.spare(thread, visit) {
		return false, nil
	}
	if err := t.interrupt(held); err != nil {
		return false, err
	}
	// A thread that waits for a CPU has lost nothing yet. Its pause counts from when it was last seen not to have stopped.
	notYet, nextLook := time.Now(), blockedPatience
	for now := time.Now(); !t.settled(held); now = time.Now() {
		notYet = now
		waited := now.Sub(t.began)
		if ctx.Err() != nil {
			return false, p.interrupted(ctx)
		}
		if waited >= min(limit, runnablePatience) || waited >= nextLook && held.willNotStop() {
			return false, nil
		}
		nextLook = waited.Truncate(blockedPatience) + blockedPatience
		nap(waited)
	}
	if held.exited {
		return false, nil
	}
	if registers := held.registers.decode(p.arch); registers != nil {
		_ = visit(Sample{Stopped: true, Asleep: held.registers.wasAsleep(p.arch), Registers: registers, Memory: heldMemory{thread.mem, t.began.Add(limit)}})
	}
	free, at := detach(tid)
	p.paused.Add(int64(at.Sub(notYet)))
	return free, nil
}

// childStatus is siginfo_t as waitid fills it on 64-bit Linux.
type childStatus struct {
	_      [24]byte
	status uintptr
}

// detach frees a thread that stopped for our interrupt, or for job control, which then goes on.
// One that stopped to take a signal is left to the tracer's exit, which delivers it.
// The thread may take this one's CPU the moment that it is free, so the time is taken just before.
func detach(tid procfs.PID) (free bool, at time.Time) {
	event, _ := stopReason(tid)
	at = time.Now()
	return event == unix.PTRACE_EVENT_STOP && unix.PtraceDetach(int(tid)) == nil, at
}

// stopReason gives zeros for a thread that is not stopped.
func stopReason(tid procfs.PID) (event int, signal unix.Signal) {
	const eventShift, mask = 8, 0xff
	var info unix.Siginfo
	_ = unix.Waitid(unix.P_PID, int(tid), &info, unix.WSTOPPED|unix.WALL|unix.WNOHANG|unix.WNOWAIT, nil)
	status := (*childStatus)(unsafe.Pointer(&info)).status
	return int(status >> eventShift & mask), unix.Signal(status & mask)
}

// threadMemory reads through a thread that is seized, or was the process's an instant ago.
type threadMemory struct {
	process *Process
	tid     procfs.PID
}

func (m threadMemory) Read(buf []byte, a target.Address) error {
	n, errno := readMemory(m.tid, buf, a)
	return m.process.readError(errno, a, n)
}

// heldMemory reads through a stopped thread, whose id cannot be reused.
type heldMemory struct {
	threadMemory
	deadline time.Time
}

func (m heldMemory) Read(buf []byte, a target.Address) error {
	if time.Now().After(m.deadline) {
		return errReleased
	}
	return m.threadMemory.Read(buf, a)
}
