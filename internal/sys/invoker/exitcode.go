package invoker

import "syscall"

// SignalCode is the exit code that a shell reports for a process that a signal has ended.
func SignalCode(s syscall.Signal) int {
	const signalBase = 128
	return signalBase + int(s)
}

// ExitCode is the exit code that a shell reports for a process that has ended in any way.
func ExitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return SignalCode(status.Signal())
	}
	return status.ExitStatus()
}
