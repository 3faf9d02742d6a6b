//go:build !filesonly

package invoker

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// Do runs f with the invoking user's ids and groups, and without capabilities. These belong to one
// thread, so a goroutine that f starts does not have them. Files that f opens stay usable afterwards.
func Do[T any](f func() (T, error)) (result T, err error) {
	who, err := current()
	if err != nil {
		return result, err
	}
	if who.plainRoot {
		return f()
	}
	onSpentThread(func() {
		if err = who.assume(); err != nil {
			err = fmt.Errorf("cannot act as the user who ran jsa (uid %d): %w", who.uid, err)
			return
		}
		result, err = f()
	})
	return result, err
}

// onSpentThread runs f on a thread that ends with it. A panic goes on in the caller.
func onSpentThread(f func()) {
	done := make(chan any)
	go func() {
		defer func() { done <- recover() }()
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			f()
			return
		}
		// The main thread cannot end, and stands for the process in /proc. Holding it forces another.
		defer runtime.UnlockOSThread()
		onSpentThread(f)
	}()
	if cause := <-done; cause != nil {
		panic(cause)
	}
}
