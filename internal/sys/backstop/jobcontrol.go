package backstop

import (
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sigaction is the kernel's struct sigaction on amd64 and arm64. Package os/signal cannot serve:
// once it has ignored or caught a stop signal, Reset does not bring the default action back.
type sigaction struct {
	handler uintptr
	flags   uint64
	_       uintptr // restorer
	mask    uint64
}

const (
	sigIgn      = 1
	saNoCldStop = 1
)

var stopSignals = [...]unix.Signal{unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU}

var ignoring struct {
	sync.Mutex
	depth      int
	saved      [len(stopSignals)]sigaction
	savedChild sigaction
}

func ignoreStopSignals() {
	ignoring.Lock()
	defer ignoring.Unlock()
	if ignoring.depth++; ignoring.depth == 1 {
		for i, signal := range stopSignals {
			ignoring.saved[i] = swapAction(signal, &sigaction{handler: sigIgn})
		}
		// A SIGCHLD for each thread that stops only lengthens the pause.
		ignoring.savedChild = swapAction(unix.SIGCHLD, nil)
		quiet := ignoring.savedChild
		quiet.flags |= saNoCldStop
		swapAction(unix.SIGCHLD, &quiet)
	}
}

func restoreStopSignals() {
	ignoring.Lock()
	defer ignoring.Unlock()
	if ignoring.depth--; ignoring.depth == 0 {
		for i, signal := range stopSignals {
			swapAction(signal, &ignoring.saved[i])
		}
		swapAction(unix.SIGCHLD, &ignoring.savedChild)
	}
}

// swapAction only reads if action is nil. It cannot fail for a signal that may be caught.
func swapAction(signal unix.Signal, action *sigaction) (old sigaction) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal),
		uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(&old)), unsafe.Sizeof(old.mask), 0, 0)
	return old
}

// Suspend does to this process what a SIGTSTP would if it were not caught, and returns once it is continued.
// Where no shell could continue it, as under ssh -t, the kernel drops the signal; a SIGSTOP would hang there.
func Suspend() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	caught := swapAction(unix.SIGTSTP, &sigaction{})
	defer swapAction(unix.SIGTSTP, &caught)
	// Only a signal to this very thread is sure to act before the call returns.
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), unix.SIGTSTP)
}

// SuspendJob is Suspend for the whole process group, as with Ctrl-Z. The caller must know that the JVM is not in it.
func SuspendJob() {
	caught := swapAction(unix.SIGTSTP, &sigaction{handler: sigIgn})
	defer swapAction(unix.SIGTSTP, &caught)
	_ = unix.Kill(0, unix.SIGTSTP)
	Suspend()
}
