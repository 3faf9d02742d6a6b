package ptrace

import (
	"context"
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/procfs"
	"github.com/jsa-tools/jsa/internal/target"
)

// A sampler nearly always holds some thread, and another jsa needs them all. So after each turn
// it leaves a gap that outlasts the other's wait between two tries.
const (
	samplerTurn = 50 * time.Millisecond
	samplerGap  = 4 * rivalPoll
)

// Sampler looks at single threads, by the ids that the process itself knows. It is not safe for concurrent use.
type Sampler struct {
	process *Process
	// outer maps those ids to ours, if they differ.
	outer map[int]procfs.PID
}

// Sampler returns a new sampler.
func (p *Process) Sampler() *Sampler { return &Sampler{process: p} }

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

// Visit is called while one thread is stopped, with its place in the list. It should only copy:
// mem fails once the pause has reached its limit.
type Visit func(i int, registers *target.Registers, mem target.Memory)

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
				if free, err = s.one(ctx, limit, tid, func(r *target.Registers, mem target.Memory) { visit(next, r, mem) }); err != nil {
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
func (s *Sampler) one(ctx context.Context, limit time.Duration, tid procfs.PID, visit func(*target.Registers, target.Memory)) (free bool, err error) {
	p := s.process
	t := tracer{process: p, onFirstSeize: func() {}}
	if err := t.seize(tid); err != nil || len(t.held) == 0 {
		return err == nil, err
	}
	// A thread that waits for a CPU has lost nothing yet. Its pause counts from when it was last seen not to have stopped.
	held, notYet, nextLook := &t.held[0], t.began, blockedPatience
	for now := time.Now(); !held.settled(); now = time.Now() {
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
		visit(registers, heldMemory{p, tid, t.began.Add(limit)})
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
	const eventShift, eventMask = 8, 0xff
	var info unix.Siginfo
	err := unix.Waitid(unix.P_PID, int(tid), &info, unix.WSTOPPED|unix.WALL|unix.WNOHANG|unix.WNOWAIT, nil)
	event := (*childStatus)(unsafe.Pointer(&info)).status >> eventShift & eventMask
	at = time.Now()
	return err == nil && event == unix.PTRACE_EVENT_STOP && unix.PtraceDetach(int(tid)) == nil, at
}

// heldMemory reads through a stopped thread, whose id cannot be reused.
type heldMemory struct {
	process  *Process
	tid      procfs.PID
	deadline time.Time
}

func (m heldMemory) Read(buf []byte, a target.Address) error {
	if time.Now().After(m.deadline) {
		return errReleased
	}
	n, errno := readMemory(m.tid, buf, a)
	return m.process.readError(errno, a, n)
}
