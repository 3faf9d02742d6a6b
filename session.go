package jsa

import (
	"context"
	"slices"
	"sync"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/procfs"
)

// Session is one moment of a JVM, about which any number of questions can be asked. What one has computed serves the next.
// Its objects and their addresses are valid until Close. It is safe for concurrent use, and calls take turns.
type Session struct {
	inner *attach.Session
	view  *View
	// stop is the report of the pause, and final that of the whole once the session is closed.
	stop  attach.Report
	final Report
	// turn is full while a question runs. Unlike the view's lock, it can be waited for with a context.
	turn chan struct{}
	// open ends as Close begins.
	open  context.Context
	close func() error
}

// OpenPIDSession stops a running JVM only while its memory is copied, as for a snapshot, and never reads it again.
// The copy stays until Close. If it would leave the machine short of both memory and disk, the JVM is not stopped.
// The context bounds the opening, and not the session.
func OpenPIDSession(ctx context.Context, pid int, options Options) (*Session, error) {
	return openSession(ctx, options, func(inner attach.Options) (*attach.Session, error) { return attach.OpenPID(procfs.PID(pid), inner) })
}

// OpenFileSession is [OpenPIDSession] for whatever [OpenFile] opens.
func OpenFileSession(ctx context.Context, name string, options Options) (*Session, error) {
	return openSession(ctx, options, func(inner attach.Options) (*attach.Session, error) { return openFile(ctx, name, inner, options.Assume) })
}

func openSession(ctx context.Context, options Options, open func(attach.Options) (*attach.Session, error)) (_ *Session, err error) {
	s, inner := &Session{turn: make(chan struct{}, 1)}, options.internal()
	inner.ManyQuestions = true
	s.view, err = within(ctx, func() (_ *View, err error) {
		if s.inner, err = open(inner); err != nil {
			return nil, err
		}
		if s.stop, err = s.inner.Freeze(ctx); err != nil {
			return nil, err
		}
		return analyse(ctx, s.inner, sessionScope, func(v *View) (*View, error) { return v, nil })
	})
	if err != nil {
		if s.inner != nil {
			_ = s.inner.Close()
		}
		return nil, err
	}
	var interrupt context.CancelCauseFunc
	s.open, interrupt = context.WithCancelCause(context.Background())
	s.view.ctx = s.open
	s.close = sync.OnceValue(func() error {
		interrupt(ErrClosed)
		s.view.use.Lock()
		defer s.view.use.Unlock()
		s.final, s.view.ended = s.report(), true
		return s.inner.Close()
	})
	return s, nil
}

// sessionScope has all that any question may be about, so that they share one index.
const sessionScope = heap.Weak

// Close frees the copy. A call that is under way fails with [ErrClosed], as does all reading afterwards. It may be called again.
func (s *Session) Close() error { return s.close() }

// View gives the session's classes and objects, as [Capture] does.
func (s *Session) View() *View { return s.view }

// Report has the pause, and qualifies the answers so far. Check it: a partial answer is no error.
func (s *Session) Report() Report {
	s.view.use.Lock()
	defer s.view.use.Unlock()
	if s.view.ended {
		return s.final
	}
	return s.report()
}

func (s *Session) report() Report {
	since := s.inner.Report()
	all := Report{Complete: s.stop.Complete && since.Complete, Pause: s.stop.Pause}
	for _, warning := range slices.Concat(s.stop.Warnings, since.Warnings) {
		if !slices.Contains(all.Warnings, warning) {
			all.Warnings = append(all.Warnings, warning)
		}
	}
	return all
}

// ask runs a question in its turn, with a context that Close ends too.
func ask[T any](ctx context.Context, s *Session, question func(context.Context) (T, error)) (none T, _ error) {
	result, err := within(ctx, func() (T, error) {
		select {
		case s.turn <- struct{}{}:
			defer func() { <-s.turn }()
		case <-ctx.Done():
			return none, ctx.Err()
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.open, cancel)()
		return reading(s.view, func() (T, error) { return question(ctx) })
	})
	if s.open.Err() != nil {
		return none, ErrClosed
	}
	return result, err
}

// askIndex is ask for a question about the heap.
func askIndex[T any](ctx context.Context, s *Session, question func(context.Context, *heap.Index) (T, error)) (T, error) {
	return ask(ctx, s, func(ctx context.Context) (T, error) {
		return attach.Analyse(ctx, s.inner, attach.Want{Scope: sessionScope}, func(ix *heap.Index) (T, error) { return question(ctx, ix) })
	})
}
