// Package backstop keeps a stopped JVM from depending on this process being able to run.
// It kills and changes signal handling for the whole process, so only a command may use it.
package backstop

import (
	"fmt"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// graceSeconds is the time that the tracer gets, past the limit, to release by itself.
const graceSeconds = 1

// sigevent is the kernel's struct sigevent on 64-bit Linux.
type sigevent struct {
	_      uint64
	signal int32
	notify int32
	_      [48]byte
}

const sigevSignal = 0

// Arm has the kernel continue this process at limit, so that its tracer can release even after a
// SIGSTOP. That is nothing to a process that runs. If it has not disarmed one second later, the
// kernel kills it, which frees whatever it traces. Until disarm is called, Ctrl-Z and the
// terminal's other stop signals have no effect. Calling disarm again does nothing.
func Arm(limit time.Duration) (disarm func(), err error) {
	// A time of zero would disarm a timer.
	wakeAt := unix.NsecToTimespec(int64(max(limit, time.Nanosecond)))
	killAt := wakeAt
	killAt.Sec += graceSeconds
	cancelKill, err := signalAfter(killAt, unix.SIGKILL)
	if err != nil {
		return nil, err
	}
	cancelWake, err := signalAfter(wakeAt, unix.SIGCONT)
	if err != nil {
		cancelKill()
		return nil, err
	}
	ignoreStopSignals()
	return sync.OnceFunc(func() {
		cancelKill()
		cancelWake()
		restoreStopSignals()
	}), nil
}

// signalAfter starts a kernel timer, which fires even while this process cannot run.
func signalAfter(delay unix.Timespec, signal unix.Signal) (cancel func(), err error) {
	event := sigevent{signal: int32(signal), notify: sigevSignal}
	var timer int32
	if _, _, errno := unix.Syscall(unix.SYS_TIMER_CREATE, unix.CLOCK_MONOTONIC,
		uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&timer))); errno != 0 {
		return nil, fmt.Errorf("cannot create the timer that bounds the pause: %w", errno)
	}
	cancel = func() { _, _, _ = unix.Syscall(unix.SYS_TIMER_DELETE, uintptr(timer), 0, 0) }
	when := unix.ItimerSpec{Value: delay}
	if _, _, errno := unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(timer), 0, uintptr(unsafe.Pointer(&when)), 0, 0, 0); errno != 0 {
		cancel()
		return nil, fmt.Errorf("cannot start the timer that bounds the pause: %w", errno)
	}
	return cancel, nil
}
