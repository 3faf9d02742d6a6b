package ptrace

import (
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/sys/access"
)

// tracerName is the name of every tracer thread. By it one jsa knows another, whatever
// the program around it is called.
const tracerName = access.TracerThread

// onDisposableThread runs f on a thread that then exits, and returns once that thread is gone.
// Its exit is the release: the kernel frees all its tracees, stopped or not, and delivers the
// signals that they held. PTRACE_DETACH cannot free a thread that has not stopped.
func onDisposableThread(f func()) {
	self := unix.Getpid()
	finished := make(chan int)
	go func() {
		runtime.LockOSThread()
		tid := unix.Gettid()
		if tid == self {
			// The main thread outlives its goroutine. Holding it keeps the next goroutine off it.
			onDisposableThread(f)
			runtime.UnlockOSThread()
			close(finished)
			return
		}
		name := []byte(tracerName + "\x00")
		_, _, _ = unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(&name[0])), 0)
		blockChildSignal()
		f()
		finished <- tid
	}()
	if tid, ok := <-finished; ok {
		// The kernel forgets a thread's id only after it has freed its tracees.
		for since := time.Now(); unix.Tgkill(self, tid, 0) == nil; {
			nap(time.Since(since))
		}
	}
}

// blockChildSignal leaves the SIGCHLD that each stopping thread raises to the other threads.
// Handling them here would lengthen the pause by a fifth.
func blockChildSignal() {
	var set unix.Sigset_t
	set.Val[0] = 1 << (unix.SIGCHLD - 1)
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &set, nil)
}

// nap sleeps for a small part of the time waited so far. time.Sleep would take a millisecond,
// which is as long as a whole stop.
func nap(waited time.Duration) { napAtMost(waited, time.Millisecond) }

func napAtMost(waited, longest time.Duration) {
	length := unix.NsecToTimespec(int64(min(waited/8+time.Microsecond, longest)))
	_ = unix.Nanosleep(&length, nil)
}
