package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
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

// deadline returns a context that --timeout ends, and in the shell Ctrl-C.
func (a *app) deadline() (context.Context, context.CancelFunc) {
	if limit := a.timeout.value; limit > 0 {
		return context.WithTimeoutCause(a.interrupt, limit, fmt.Errorf("--timeout %v was reached", limit))
	}
	return a.interrupt, func() {}
}

func answerWith[T any](a *app, read func(context.Context) reading[T], text func(*render.Page, T)) error {
	result, err := await(a, read)
	if err != nil {
		return err
	}
	return showFrom(a, a.source, result, text)
}

// await runs read within the deadline, and takes over its report.
func await[T any](a *app, read func(context.Context) reading[T]) (none T, _ error) {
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
			return none, heap.GaveUp(ctx)
		}
	}
	a.report, a.source = r.report, r.source
	return r.result, r.err
}

func (a *app) attachOptions() attach.Options {
	return attach.Options{
		MaxPause: a.maxPause.value, TempDir: a.tempDir, Sysroot: a.sysroot, Assume: a.assume, Guard: stopGuard, Allow32Bit: a.reads32Bit,
	}
}

// open opens a target, or borrows the shell's.
func (a *app) open(ctx context.Context, name string) (jvm *attach.Session, done func(), err error) {
	if a.held != nil && a.held.isCalled(name) {
		defer time.AfterFunc(time.Second, func() { render.Say(a.stderr, "waiting for a command that was given up to end") }).Stop()
		return a.held.borrow(ctx, a.tempDir)
	}
	jvm, err = attach.Open(ctx, name, a.attachOptions())
	return jvm, func() { _ = jvm.Close() }, err
}

func readTarget[T any](ctx context.Context, a *app, name string, read func(context.Context, *attach.Session) (T, error)) (r reading[T]) {
	defer catchPanic(&r.err)
	// A core is mapped, so one that is cut short while it is open would end jsa with a stack trace.
	debug.SetPanicOnFault(true)
	jvm, done, err := a.open(ctx, name)
	if err != nil {
		return reading[T]{source: unopened(name, err), err: err}
	}
	defer done()
	defer func() { r.source, r.report = sourceOf(jvm), jvm.Report() }()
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
	out := interruptible{a.interrupt, a.stdout}
	if a.json && a.jsonLines {
		return render.JSONLine(out, result, source, a.report)
	} else if a.json {
		return render.JSON(out, result, source, a.report)
	}
	page := render.NewPage(out)
	text(page, result)
	return page.Flush()
}

// interruptible lets Ctrl-C end a long listing.
type interruptible struct {
	ctx context.Context
	out io.Writer
}

func (w interruptible) Write(p []byte) (int, error) {
	if err := heap.GaveUp(w.ctx); err != nil {
		return 0, err
	}
	return w.out.Write(p)
}
