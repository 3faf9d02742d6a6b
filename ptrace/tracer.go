package ptrace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// A thread that does not stop is left without registers. Its interrupt stays pending, so it
// cannot return to user code.
const (
	// blockedPatience is for a thread in uninterruptible sleep, which may last for ever.
	blockedPatience = 20 * time.Millisecond
	// runnablePatience is for a thread that only lacks a CPU, as in a throttled cgroup.
	runnablePatience = time.Second
)

// The si_code values of waitid for a thread that has ended.
const (
	cldExited = 1
	cldKilled = 2
	cldDumped = 3
)

// errStrayThread means that a thread id passed to another process between listing and seizing.
// The stranger was not interrupted, and ending the attempt frees it.
var errStrayThread = errors.New("a thread id was reused")

// heldThread is a seized thread. If it exits it is not reaped before the release, so its id
// cannot be reused and it still counts among the threads of the process.
type heldThread struct {
	tid       procfs.PID
	exited    bool
	registers registerSet
	// interrupted is set once the thread has been asked to stop, and sleeper if it is left asleep instead.
	interrupted bool
	sleeper     *sleeper
}

// tracer stops the threads of a process. The kernel ties tracees to one thread, so all its
// methods must run on the same one.
type tracer struct {
	process      *Process
	care         *Care
	onFirstSeize func()

	began time.Time
	held  []heldThread
	seen  map[procfs.PID]bool
	// asleep is the threads that are left in their calls. loose is the ids of those that are neither stopped nor known to sleep.
	asleep []*sleeper
	loose  []int
}

// stopAll repeats until no thread is left over, since a thread can start another until it stops.
func (t *tracer) stopAll(ctx context.Context) error {
	// A listing can miss a thread when another exits, so one that shows nothing new is no proof.
	for quiet := 0; quiet < 2; {
		tids, err := t.process.listThreads()
		if err != nil {
			return err
		}
		if t.seen == nil {
			t.seen = make(map[procfs.PID]bool, len(tids))
			t.held = make([]heldThread, 0, len(tids)+len(tids)/8)
		}
		quiet++
		first := len(t.held)
		// Every jsa seizes the oldest thread first, so of two at once the loser holds nothing.
		for _, tid := range tids {
			if t.seen[tid] {
				continue
			}
			if ctx.Err() != nil {
				return t.process.interrupted(ctx)
			}
			t.seen[tid], quiet = true, 0
			if err := t.take(tid); err != nil {
				return err
			}
		}
		if err := t.settle(ctx, t.held[first:]); err != nil {
			return err
		}
		if t.spoiled() {
			return errWoke
		}
		if t.holdsAll() {
			break
		}
	}
	if t.witness() == 0 {
		return t.process.exited()
	}
	return nil
}

// take seizes a thread, and interrupts it unless that could do harm.
func (t *tracer) take(tid procfs.PID) error {
	h, err := t.seize(tid)
	if h == nil {
		return err
	}
	switch verdict, _ := t.care.subject(t.process, tid).judge(false); verdict {
	case interrupt:
		return t.interrupt(h)
	case stranger:
		return errStrayThread
	default:
		return nil
	}
}

// settle turns to the spared threads last. By then no other thread of the process can wake them.
func (t *tracer) settle(ctx context.Context, threads []heldThread) error {
	var asked, spared []*heldThread
	for i := range threads {
		if h := &threads[i]; h.interrupted {
			asked = append(asked, h)
		} else {
			spared = append(spared, h)
		}
	}
	if err := t.await(ctx, asked); err != nil {
		return err
	}
	return t.settleSpared(ctx, spared)
}

// holdsAll saves a second listing: the link count of the task directory counts the threads.
func (t *tracer) holdsAll() bool {
	const ownLinks = 2
	var stat unix.Stat_t
	return unix.Fstatat(t.process.dir, "task", &stat, 0) == nil && int(stat.Nlink) == ownLinks+len(t.held)
}

// witness returns a held thread that is alive, or 0.
func (t *tracer) witness() procfs.PID {
	for i := range t.held {
		if !t.held[i].exited {
			return t.held[i].tid
		}
	}
	return 0
}

// seize takes hold of a thread without waking it, and returns nil if it is gone. PTRACE_ATTACH would send a SIGSTOP that
// outlives a tracer that is killed, and the option PTRACE_O_EXITKILL would take the process down with it.
func (t *tracer) seize(tid procfs.PID) (*heldThread, error) {
	now := time.Now()
	switch err := unix.PtraceSeize(int(tid)); {
	case errors.Is(err, unix.ESRCH):
		return nil, nil
	case errors.Is(err, unix.EPERM), errors.Is(err, unix.EACCES):
		if hasExited(tid) { // a zombie gives EPERM too
			return nil, nil
		}
		return nil, &seizeDenied{tid: tid, cause: err}
	case err != nil:
		return nil, fmt.Errorf("cannot trace thread %d of process %d: %w", tid, t.process.pid, err)
	}
	if t.began.IsZero() {
		t.began = now
		t.onFirstSeize()
	}
	// The first keeps the process's id from being reused. Judging the others finds each in its records, or under that id.
	if len(t.held) == 0 && !t.process.owns(newTask(tid)) {
		return nil, errStrayThread
	}
	t.held = append(t.held, heldThread{tid: tid})
	return &t.held[len(t.held)-1], nil
}

func (t *tracer) interrupt(h *heldThread) error {
	h.interrupted = true
	if err := unix.PtraceInterrupt(int(h.tid)); err != nil && !errors.Is(err, unix.ESRCH) {
		return fmt.Errorf("cannot stop thread %d of process %d: %w", h.tid, t.process.pid, err)
	}
	return nil
}

// await returns when each thread has stopped, has exited or has been given up on.
func (t *tracer) await(ctx context.Context, pending []*heldThread) error {
	since, nextLook := time.Now(), blockedPatience
	for {
		waited := time.Since(since)
		pending = slices.DeleteFunc(pending, t.settled)
		if waited >= nextLook {
			pending = slices.DeleteFunc(pending, (*heldThread).willNotStop)
			nextLook = time.Since(since) + blockedPatience
		}
		if len(pending) == 0 || waited >= runnablePatience {
			return nil
		}
		if ctx.Err() != nil {
			return t.process.interrupted(ctx)
		}
		nap(waited)
	}
}

// settled is [heldThread.settled], and takes note if the stop has cut a write.
func (t *tracer) settled(h *heldThread) bool {
	if !h.settled() {
		return false
	}
	t.care.noteCut(t.process, h)
	return true
}

// settled reports whether the thread has stopped or exited. Getting its registers proves the first.
func (h *heldThread) settled() bool {
	if h.registers.fetch(h.tid) == 0 {
		return true
	}
	// Without WNOWAIT, the wait would consume a signal that the thread has just stopped to
	// take, and that signal would be lost.
	var info unix.Siginfo
	err := unix.Waitid(unix.P_PID, int(h.tid), &info, unix.WEXITED|unix.WALL|unix.WNOHANG|unix.WNOWAIT, nil)
	h.exited = errors.Is(err, unix.ECHILD) || info.Code == cldExited || info.Code == cldKilled || info.Code == cldDumped
	return h.exited
}

func (h *heldThread) willNotStop() bool {
	status, err := procfs.Status(h.tid)
	// waitid is silent about a leader that has exited while other threads live.
	h.exited = err == nil && status.State.Exited()
	return h.exited || status.State == procfs.Uninterruptible
}

func hasExited(tid procfs.PID) bool {
	status, err := procfs.Status(tid)
	return errors.Is(err, target.ErrNotFound) || status.State.Exited()
}
