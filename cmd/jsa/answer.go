package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/procfs"
)

// timeoutGrace is how long a command has to wind down after --timeout, before it is abandoned.
const timeoutGrace = 500 * time.Millisecond

// reading is what came of opening a target and reading it.
type reading[T any] struct {
	result T
	source render.Source
	report attach.Report
	err    error
}

// answer opens the target, reads it, closes it, and only then prints the result: with text,
// or as JSON, for which T must be a struct.
func answer[T any](a *app, name string, read func(context.Context, *attach.Session) (T, error), text func(*render.Page, T)) error {
	// A read that is abandoned never says what it had opened.
	a.source = unopened(name, nil)
	return answerWith(a, func(ctx context.Context) reading[T] { return readTarget(ctx, a, name, read) }, text)
}

// answerForPair is answer for two targets. Both are opened before either is read, so that a wrong second name
// costs the first no pause. read also returns the notes that are about both.
func answerForPair[T any](a *app, nameA, nameB string, read func(ctx context.Context, a, b *attach.Session) (T, []string, error), text func(*render.Page, T)) error {
	return answerWith(a, func(ctx context.Context) reading[T] {
		var inner reading[T]
		var notes []string
		r := readTarget(ctx, a, nameA, func(ctx context.Context, first *attach.Session) (T, error) {
			inner = readTarget(ctx, a, nameB, func(ctx context.Context, second *attach.Session) (result T, err error) {
				attach.SplitLimit(first, second)
				result, notes, err = read(ctx, first, second)
				return result, err
			})
			return inner.result, inner.err
		})
		r.source, r.report = cmp.Or(inner.source, r.source), census.JoinReports(r.report, inner.report, notes)
		return r
	}, text)
}

// deadline returns a context that --timeout ends.
func (a *app) deadline() (context.Context, context.CancelFunc) {
	if limit := a.timeout.value; limit > 0 {
		return context.WithTimeoutCause(context.Background(), limit, fmt.Errorf("--timeout %v was reached", limit))
	}
	return context.Background(), func() {}
}

func answerWith[T any](a *app, read func(context.Context) reading[T], text func(*render.Page, T)) error {
	ctx, cancel := a.deadline()
	defer cancel()
	// Reading a process can block in the kernel, where no context reaches.
	done := make(chan reading[T], 1)
	go func() { done <- read(ctx) }()
	var r reading[T]
	select {
	case r = <-done:
	case <-ctx.Done():
		select {
		case r = <-done:
		case <-time.After(timeoutGrace):
			return heap.GaveUp(ctx)
		}
	}
	a.report, a.source = r.report, r.source
	if r.err != nil {
		return r.err
	}
	return showFrom(a, r.source, r.result, text)
}

func readTarget[T any](ctx context.Context, a *app, name string, read func(context.Context, *attach.Session) (T, error)) (r reading[T]) {
	defer catchPanic(&r.err)
	// A core is mapped, so one that is cut short while it is open would end jsa with a stack trace.
	debug.SetPanicOnFault(true)
	jvm, err := attach.Open(name, attach.Options{
		MaxPause: a.maxPause.value, TempDir: a.tempDir, Sysroot: a.sysroot, Assume: a.assume, Guard: stopGuard, Allow32Bit: a.reads32Bit,
	})
	if err != nil {
		return reading[T]{source: unopened(name, err), err: err}
	}
	defer func() {
		r.source, r.report = render.Source{Host: jvm.Host(), PID: jvm.PID()}, jvm.Report()
		_ = jvm.Close()
	}()
	if err := heap.GaveUp(ctx); err != nil {
		return reading[T]{err: err}
	}
	r.result, r.err = read(ctx, jvm)
	return r
}

// with adapts an analysis that takes one argument to answer.
func with[A, T any](take func(context.Context, *attach.Session, A) (T, error), argument A) func(context.Context, *attach.Session) (T, error) {
	return func(ctx context.Context, jvm *attach.Session) (T, error) { return take(ctx, jvm, argument) }
}

// peek adapts a function that reads the running JVM to answer.
func peek[T any](read func(*attach.View) (T, error)) func(context.Context, *attach.Session) (T, error) {
	return func(_ context.Context, jvm *attach.Session) (T, error) { return attach.Peek(jvm, read) }
}

// show prints a result about this machine. A command that has no target calls it with the pid 0.
func show[T any](a *app, pid procfs.PID, result T, text func(*render.Page, T)) error {
	return showFrom(a, onThisHost(pid), result, text)
}

func showFrom[T any](a *app, source render.Source, result T, text func(*render.Page, T)) error {
	if a.json {
		return render.JSON(a.stdout, result, source, a.report)
	}
	page := render.NewPage(a.stdout)
	text(page, result)
	return page.Flush()
}
