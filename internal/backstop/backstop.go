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

// Arm has the kernel kill this process one second after limit, which frees whatever it traces.
// That works even while the process is suspended by SIGSTOP. Until disarm is called, Ctrl-Z and
// the terminal's other stop signals have no effect. Calling disarm again does nothing.
func Arm(limit time.Duration) (disarm func(), err error) {
	event := sigevent{signal: int32(unix.SIGKILL), notify: sigevSignal}
	var timer int32
	if _, _, errno := unix.Syscall(unix.SYS_TIMER_CREATE, unix.CLOCK_MONOTONIC,
		uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&timer))); errno != 0 {
		return nil, fmt.Errorf("cannot create the timer that bounds the pause: %w", errno)
	}
	deleteTimer := func() { _, _, _ = unix.Syscall(unix.SYS_TIMER_DELETE, uintptr(timer), 0, 0) }
	when := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(max(limit, 0)))}
	when.Value.Sec += graceSeconds
	if _, _, errno := unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(timer), 0, uintptr(unsafe.Pointer(&when)), 0, 0, 0); errno != 0 {
		deleteTimer()
		return nil, fmt.Errorf("cannot start the timer that bounds the pause: %w", errno)
	}
	ignoreStopSignals()
	return sync.OnceFunc(func() {
		deleteTimer()
		restoreStopSignals()
	}), nil
}
