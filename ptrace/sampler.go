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

// Task returns the caller's id for a thread, or 0 for one that is gone.
func (s *Sampler) Task(id int) procfs.PID {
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
	tid := s.Task(id)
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
	// InCall is set if it is known to have been in a system call.
	InCall bool
	// Registers is nil for a thread that is running on, and may be for one that is left asleep.
	Registers *target.Registers
	// Memory fails once the pause has reached its limit, or a thread that is left asleep has woken.
	Memory target.Memory
}

// Visit is called with a thread's place in the list, and should only copy. If it fails on a thread that
// is not stopped, it may be called again.
type Visit func(i int, sample Sample) error

// Each stops each thread for at most limit, and waits for other tracers as [Process.Stop] does. It visits them in
// the order in which they stop, and passes over one that has exited or does not stop in time.
func (s *Sampler) Each(ctx context.Context, limit time.Duration, ids []int, visit Visit) error {
	queue, todo := tracerQueue{process: s.process, since: time.Now()}, make([]request, len(ids))
	for i, id := range ids {
		todo[i] = request{index: i, id: id}
	}
	for len(todo) > 0 {
		t := &turn{Sampler: s, limit: limit, visit: visit, todo: todo}
		err := t.guarded(ctx)
		study(t.writers...)
		if todo = t.todo; t.served > 0 {
			queue = tracerQueue{process: s.process, since: time.Now()}
		}
		if denied, ok := errors.AsType[*seizeDenied](err); ok {
			err = queue.wait(ctx, denied)
		} else if err == nil && len(todo) > 0 {
			time.Sleep(samplerGap)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) guarded(ctx context.Context) (err error) {
	if guard := t.process.guard; guard != nil {
		disarm, err := guard(t.limit + samplerTurn)
		if err != nil {
			return err
		}
		defer disarm()
	}
	// A panic in visit belongs to the caller, who may have a terminal to restore. The thread's exit releases what it held.
	again := func() {}
	onDisposableThread(func() {
		defer func() {
			if cause := recover(); cause != nil {
				again = func() { panic(cause) }
			}
		}()
		wakePromptly()
		err = t.run(ctx)
	})
	again()
	return err
}

// wakePromptly is for a thread that holds another while it sleeps. The default timer slack would
// add 50 µs to each pause. From Linux 6.12 on, a short time slice also wins the CPU sooner, as does a higher priority where that is allowed.
func wakePromptly() {
	const shortestSlice, urgent = 100 * time.Microsecond, -10
	_ = unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), urgent)
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, 1, 0, 0, 0)
	if attr, err := unix.SchedGetAttr(0, 0); err == nil {
		attr.Runtime = uint64(shortestSlice)
		_ = unix.SchedSetAttr(0, attr, 0)
	}
}

// childStatus is siginfo_t as waitid fills it on 64-bit Linux.
type childStatus struct {
	_      [24]byte
	status uintptr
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
