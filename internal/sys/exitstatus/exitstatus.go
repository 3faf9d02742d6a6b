// Package exitstatus gives the exit code that a shell reports for a process.
package exitstatus

import "syscall"

// OfSignal is for a process that a signal has ended.
func OfSignal(s syscall.Signal) int {
	const signalBase = 128
	return signalBase + int(s)
}

// Of is for a process that has ended in any way.
func Of(status syscall.WaitStatus) int {
	if status.Signaled() {
		return OfSignal(status.Signal())
	}
	return status.ExitStatus()
}
