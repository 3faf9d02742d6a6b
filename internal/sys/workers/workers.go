// Package workers runs goroutines whose panics reach the goroutine that waits for them.
// Only there can they be recovered, so that the JVM is released and a program that uses the library lives on.
package workers

import (
	"context"
	"errors"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

var errPanicked = errors.New("another goroutine panicked")

// Run calls work n times at once, and waits. It returns the first error, or repeats the first panic.
// Either ends the context of the other calls.
func Run(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	var panicked atomic.Pointer[any]
	group, ctx := errgroup.WithContext(ctx)
	for i := range n {
		group.Go(func() (err error) {
			// A core is mapped, so reading one that was cut short while it is open raises SIGBUS.
			debug.SetPanicOnFault(true)
			defer func() {
				if cause := recover(); cause != nil {
					panicked.CompareAndSwap(nil, &cause)
					err = errPanicked
				}
			}()
			return work(ctx, i)
		})
	}
	err := group.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
	return err
}
