package jsa

import (
	"context"
	"errors"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/target"
)

// Peek runs read while the JVM keeps running. It suits flags, the tables and single words;
// classes and objects may change under it.
func Peek[T any](ctx context.Context, j *JVM, read func(*View) (T, error)) (T, error) {
	return call(ctx, j, func() (T, error) {
		if j.inner.IsDump() {
			return onDump(ctx, j, read)
		}
		return attach.Peek(j.inner, func(v *attach.View) (T, error) { return withView(&View{inner: v}, read) })
	})
}

// Hold stops the JVM outside a garbage collection, runs read, and releases the JVM.
//
// A stop is no safepoint. If read returns an error of this package which shows that the JVM was caught
// in the middle of a change, the JVM runs for a moment and read is called again, so it must have no
// side effects. At the pause limit, or when ctx ends, the JVM is released at once and further reading
// fails with [ErrTimeLimit]; Hold returns when read has.
func Hold[T any](ctx context.Context, j *JVM, read func(*View) (T, error)) (T, error) {
	return call(ctx, j, func() (T, error) {
		if j.inner.IsDump() {
			return onDump(ctx, j, read)
		}
		h := &hold{jvm: j.inner}
		result, err := attach.Hold(ctx, j.inner, attach.Objects, func(v *attach.View) (T, error) { return withView(&View{inner: v, held: h}, read) })
		if h.refusal != nil && errors.Is(err, ErrTimeLimit) {
			// attach takes any time limit for the end of the pause.
			err = h.refusal
		}
		return result, err
	})
}

// onDump is Peek and Hold for a heap dump, which has one moment and no pause.
func onDump[T any](ctx context.Context, j *JVM, read func(*View) (T, error)) (T, error) {
	return attach.HoldHeap(ctx, j.inner, attach.Objects, func(v *attach.HeapView) (T, error) {
		return withView(&View{inner: &attach.View{HeapView: *v}}, read)
	})
}

// hold is one call of Hold, which cannot know beforehand whether its function will walk the heap.
type hold struct {
	jvm     *attach.Session
	refusal error
}

// Capture stops the JVM only while its classes and used heap are copied, and then runs read on the
// copy, for as long as it likes. There [View.Objects] and [View.Histogram] cover the reachable objects, under
// every collector. If the copy would leave the machine short of both memory and disk, the JVM is not stopped.
func Capture[T any](ctx context.Context, j *JVM, read func(*View) (T, error)) (T, error) {
	return call(ctx, j, func() (T, error) {
		// The copy is as large as the heap, and the caller may not come back for a long time.
		defer func() { _ = j.inner.Forget() }()
		return analyse(ctx, j.inner, heap.Live, func(v *View) (T, error) { return withView(v, read) })
	})
}

// analyse is attach.Analyse for a function of a View.
func analyse[T any](ctx context.Context, jvm *attach.Session, scope heap.Scope, use func(*View) (T, error)) (T, error) {
	view := &attach.View{}
	want := attach.Want{Scope: scope, InStop: func(v *attach.View) error {
		view = v
		return nil
	}}
	return attach.Analyse(ctx, jvm, want, func(ix *heap.Index) (T, error) {
		view.Heap = ix.Heap
		return use(&View{inner: view, ctx: ctx, index: ix})
	})
}

func call[T any](ctx context.Context, j *JVM, f func() (T, error)) (none T, _ error) {
	if j.closed {
		return none, ErrClosed
	}
	return within(ctx, f)
}

// within gives no result with an error, and none once ctx has ended.
func within[T any](ctx context.Context, f func() (T, error)) (none T, _ error) {
	if ctx.Err() == nil {
		result, err := guarded(f)
		if err == nil && ctx.Err() == nil {
			return result, nil
		}
		if _, panicked := err.(*PanicError); panicked || ctx.Err() == nil { //nolint:errorlint // guarded returns it bare
			return none, err
		}
	}
	return none, target.Errorf(ErrTimeLimit, "gave up reading the JVM: %w", ctx.Err())
}

// withView ends the view afterwards, since what it reads may be unmapped by the time an escaped object is used.
func withView[T any](v *View, read func(*View) (T, error)) (T, error) {
	defer func() {
		v.use.Lock()
		defer v.use.Unlock()
		v.ended = true
	}()
	return read(v)
}
