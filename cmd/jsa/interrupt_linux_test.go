//go:build !filesonly

package main

import (
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// A failure is the death of the test's process.
func TestASignalThatArrivesTwiceCountsOnce(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// A signal to the calling thread is handled before the call returns.
	terminate := func() {
		if err := unix.Tgkill(os.Getpid(), unix.Gettid(), unix.SIGTERM); err != nil {
			t.Fatal(err)
		}
	}
	ctx, done := untilInterrupt(t.Context())
	terminate()
	<-ctx.Done()
	done()
	terminate()
}
