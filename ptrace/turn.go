package ptrace

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
)

// On a loaded machine the tracer gets no more CPU time than any other thread, and must not spend it on waking up.
const longestNap = 2 * time.Millisecond

// errHeld ends a turn at once: it holds a thread that only the tracer's exit can release.
var errHeld = errors.New("a thread cannot be detached")

// request is a thread that is yet to be sampled, by its place in the list.
type request struct{ index, id, tries int }

// turn is the life of one tracer thread. A thread stops only once it gets a CPU, so the turn asks
// one after another without waiting, and serves each as it comes.
type turn struct {
	*Sampler
	limit time.Duration
	visit Visit

	todo    []request
	waiting []*asked
	// served counts the threads that were dealt with. writers are to be studied when none is held.
	served  int
	writers []subject
}

// asked is a thread that has been interrupted.
type asked struct {
	request
	subject subject
	tracer  tracer
	held    *heldThread
	// A thread that waits for a CPU has lost nothing yet. Its pause counts from notYet, when it was last seen not to have stopped.
	notYet time.Time
	// nextLook is the wait after which the kernel is asked why, and overdue is set once it is no longer waited for.
	nextLook time.Duration
	overdue  bool
}

// run leaves in todo what is for another turn.
func (t *turn) run(ctx context.Context) (err error) {
	defer t.takeBack()
	for began, lastAsked := time.Now(), time.Now(); err == nil; {
		switch {
		case ctx.Err() != nil:
			return t.process.interrupted(ctx)
		case len(t.todo) > 0 && time.Since(began) < samplerTurn:
			err, lastAsked = t.askNext(), time.Now()
		case slices.ContainsFunc(t.waiting, func(a *asked) bool { return !a.overdue }):
			napAtMost(time.Since(lastAsked), longestNap)
		default:
			return nil
		}
		if err == nil {
			err = t.serve()
		}
	}
	if errors.Is(err, errHeld) || errors.Is(err, errStrayThread) {
		return nil
	}
	return err
}

// takeBack is for the threads whose interrupt the tracer's exit will cancel.
func (t *turn) takeBack() {
	for _, a := range t.waiting {
		if !a.overdue {
			t.retry(a.request)
		}
	}
	t.waiting = nil
}

func (t *turn) retry(r request) {
	if r.tries++; r.tries <= sampleTries {
		t.todo = append(t.todo, r)
	}
}

func (t *turn) askNext() error {
	r := t.todo[0]
	err := t.ask(r)
	// A thread that another tracer holds is tried again.
	if _, denied := errors.AsType[*seizeDenied](err); !denied {
		t.todo, t.served = t.todo[1:], t.served+1
	}
	return err
}

func (t *turn) ask(r request) (err error) {
	p, tid := t.process, t.Task(r.id)
	if tid == 0 {
		return nil
	}
	a := &asked{request: r, nextLook: blockedPatience, tracer: tracer{process: p, care: t.care, onFirstSeize: func() {}},
		subject: subject{t.care, procfs.Task{Process: p.pid, Thread: tid}, r.id, threadMemory{p, tid}}}
	visit := func(sample Sample) error { return t.visit(r.index, sample) }
	if r.tries > 0 {
		nap(betweenTries)
	} else if a.subject.mayBeWriting() {
		t.sampleWrite(a.subject, visit)
		return nil
	}
	if t.spare(a.subject, visit) {
		return nil
	}
	if a.held, err = a.tracer.seize(tid); a.held == nil {
		return err
	}
	// The seize has taken long enough for the thread to begin a write.
	if t.spare(a.subject, visit) {
		return errHeld
	}
	if err := a.tracer.interrupt(a.held); err != nil {
		return err
	}
	a.notYet, t.waiting = time.Now(), append(t.waiting, a)
	return nil
}

// serve samples and releases the threads that have stopped.
func (t *turn) serve() (err error) {
	now := time.Now()
	news := anyNews()
	t.waiting = slices.DeleteFunc(t.waiting, func(a *asked) bool {
		waited := now.Sub(a.tracer.began)
		if (news || waited >= a.nextLook) && a.tracer.settled(a.held) {
			if !t.sample(a) {
				err = errHeld
			}
			return true
		}
		a.notYet = now
		a.overdue = a.overdue || waited >= min(t.limit, runnablePatience) || waited >= a.nextLook && a.held.willNotStop()
		if waited >= a.nextLook {
			a.nextLook = 2 * waited
		}
		return false
	})
	return err
}

// anyNews reports whether some thread that this one traces has stopped or exited.
func anyNews() bool {
	var info unix.Siginfo
	err := unix.Waitid(unix.P_ALL, 0, &info, unix.WSTOPPED|unix.WEXITED|unix.WALL|unix.WNOTHREAD|unix.WNOHANG|unix.WNOWAIT, nil)
	return err != nil || info.Signo != 0
}

// sample reports whether the thread is free again.
func (t *turn) sample(a *asked) (free bool) {
	if a.held.exited {
		return false
	}
	p, set := t.process, &a.held.registers
	if a.tries < sampleTries && a.subject.mayBeWriting() {
		t.retry(a.request)
	} else if registers := set.decode(p.arch); registers != nil {
		_ = t.visit(a.index, Sample{
			Stopped: true, Asleep: set.wasAsleep(p.arch), Registers: registers, Memory: heldMemory{a.subject.mem, a.tracer.began.Add(t.limit)},
			InCall: set.inCall(p.arch, a.subject.mem),
		})
	}
	// One that stopped to take a signal is left to the tracer's exit, which delivers it.
	event, _ := stopReason(a.held.tid)
	// The thread may take this one's CPU the moment that it is free, so the time is taken just before.
	p.paused.Add(int64(time.Since(a.notYet)))
	return event == unix.PTRACE_EVENT_STOP && unix.PtraceDetach(int(a.held.tid)) == nil
}
