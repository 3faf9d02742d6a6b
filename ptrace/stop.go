package ptrace

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Stop is a process while none of its threads runs user code: each is stopped, or is left asleep in a
// system call that an interrupt would harm. What is read counts only if [Stop.Loose] is empty afterwards.
// Its methods are safe for concurrent use.
type Stop struct {
	process *Process
	care    *Care
	held    []heldThread
	// witness is a held thread, whose id cannot be reused before the release.
	witness procfs.PID
	threads func() ([]target.Thread, error)

	// ended is set, before any thread is let go, to the error that reads give from then on.
	ended   atomic.Pointer[error]
	release context.CancelCauseFunc
	// refused is set once a caller has been given that error.
	refused atomic.Bool
	// free is closed when the threads run again and pause and loose are final.
	free  chan struct{}
	pause time.Duration
	loose []int
}

var _ target.Target = (*Stop)(nil)

// Guard arms a safeguard for a stop that should last no longer than limit.
type Guard func(limit time.Duration) (disarm func(), err error)

// SetGuard has arm called just before threads are stopped, and its disarm called once they are
// free. Time spent waiting for another tracer lies outside it.
func (p *Process) SetGuard(arm Guard) { p.guard = arm }

var errReleased = target.Errorf(target.ErrTimeLimit, "the process has been released")

// Stop stops every thread, until Release is called, the pause reaches limit or ctx ends.
// A process that was already stopped by a signal stays stopped afterwards.
//
// If another jsa holds the process, Stop waits its turn; that wait is not a pause and does not
// count against limit. Any other tracer makes it fail with [target.ErrTraced]. If limit or ctx ends it
// early, the error matches [target.ErrTimeLimit], and the error of ctx as well.
// If a thread that care will not stop is found running, this or a later read fails with [ErrWoke].
func (p *Process) Stop(ctx context.Context, limit time.Duration, care *Care) (*Stop, error) {
	var spent time.Duration
	queue := tracerQueue{process: p, since: time.Now()}
	for {
		s, err := p.attempt(ctx, limit, spent, care)
		if err == nil {
			return s, nil
		}
		spent = s.pause
		if denied, ok := errors.AsType[*seizeDenied](err); ok {
			err = queue.wait(ctx, denied)
		} else if errors.Is(err, errStrayThread) {
			err = nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// attempt tries once to stop the process. If it fails, it holds nothing, and the Stop that it
// returns serves only to give the pause so far.
func (p *Process) attempt(ctx context.Context, limit, spent time.Duration, care *Care) (*Stop, error) {
	s := &Stop{process: p, care: care, free: make(chan struct{}), pause: spent}
	s.threads = sync.OnceValues(s.nameThreads)
	overrun := target.Errorf(target.ErrTimeLimit, "process %d was released at the pause limit of %v", p.pid, limit)
	if spent >= limit {
		return s, overrun
	}
	disarm := func() {}
	if p.guard != nil {
		var err error
		if disarm, err = p.guard(limit - spent); err != nil {
			return s, err
		}
	}
	ctx, s.release = context.WithCancelCause(ctx)
	outcome := make(chan error, 1)
	go func() {
		t := tracer{process: p, care: care}
		var timer *time.Timer
		t.onFirstSeize = func() { timer = time.AfterFunc(limit-spent, func() { s.release(overrun) }) }
		onDisposableThread(func() {
			err := t.stopAll(ctx)
			if err == nil {
				s.held, s.witness = t.held, t.witness()
			}
			outcome <- err
			if err == nil {
				err = t.watch(ctx)
			}
			s.ended.Store(&err)
			t.checkSleepers()
		})
		if s.loose = t.loose; len(t.loose) > 0 {
			care.spoiled++
		}
		if timer != nil {
			timer.Stop()
			pause := time.Since(t.began)
			s.pause += pause
			p.paused.Add(int64(pause))
		}
		disarm()
		close(s.free)
	}()
	err := <-outcome
	if err != nil {
		s.Release()
	}
	return s, err
}

// interrupted words the end of ctx.
func (p *Process) interrupted(ctx context.Context) error {
	cause := context.Cause(ctx)
	if errors.Is(cause, target.ErrTimeLimit) {
		return cause
	}
	return target.Errorf(errors.Join(target.ErrTimeLimit, ctx.Err()), "gave up on process %d: %w", p.pid, cause)
}

// Release lets the process go, if that has not happened yet, and waits until its threads are
// free. It returns the length of the pause, and may be called again.
func (s *Stop) Release() time.Duration {
	s.release(errReleased)
	<-s.free
	return s.pause
}

// Loose releases the process, and returns the ids of the threads that may have run while it was held.
func (s *Stop) Loose() []int {
	s.Release()
	return s.loose
}

// err is nil for as long as the process is held.
func (s *Stop) err() error {
	if err := s.ended.Load(); err != nil {
		s.refused.Store(true)
		return *err
	}
	return nil
}

// CutShort returns the error that a read got because the limit or the context ended the stop, or nil
// if none did. Code that probes memory takes a failed read for "not here", so what it found then is void.
func (s *Stop) CutShort() error {
	if ended := s.ended.Load(); s.refused.Load() && !errors.Is(*ended, errReleased) {
		return *ended
	}
	return nil
}

// Read fills buf from address a. It fails with [target.ErrTimeLimit] unless the process was
// held from its start to its end. It takes no lock and, unless it fails, does not allocate.
func (s *Stop) Read(buf []byte, a target.Address) error {
	if err := s.err(); err != nil {
		return err
	}
	n, errno := readMemory(s.witness, buf, a)
	if err := s.err(); err != nil {
		return err
	}
	return s.process.readError(errno, a, n)
}

// Threads lists the threads with the registers that they had when stopped. A thread that is
// stuck in the kernel has none, and one that is left asleep at most two. Call it before the release.
func (s *Stop) Threads() ([]target.Thread, error) { return s.threads() }

func (s *Stop) nameThreads() ([]target.Thread, error) {
	p := s.process
	threads := make([]target.Thread, 0, len(s.held))
	var err error
	for _, held := range s.held {
		if held.exited {
			continue
		}
		var id int
		if id, err = s.care.ownID(p, held.tid); err != nil {
			break
		}
		registers := held.registers.decode(p.arch)
		if held.sleeper != nil {
			registers = held.sleeper.registers(p.arch)
		}
		threads = append(threads, target.Thread{ID: id, Registers: registers})
	}
	if ended := s.err(); ended != nil {
		return nil, ended
	}
	if err != nil {
		return nil, p.explain(err)
	}
	return threads, nil
}

// Mappings lists the address space in ascending order. Like Read, it fails after the release.
func (s *Stop) Mappings() ([]target.Mapping, error) {
	mappings, err := s.process.Mappings()
	if ended := s.err(); ended != nil {
		return nil, ended
	}
	return mappings, err
}

// Arch returns the instruction set of the process.
func (s *Stop) Arch() target.Arch { return s.process.arch }

// OpenMapped is [Process.OpenMapped].
func (s *Stop) OpenMapped(m target.Mapping) (*os.File, error) { return s.process.OpenMapped(m) }
