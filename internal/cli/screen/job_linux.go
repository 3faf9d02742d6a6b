//go:build !filesonly

package screen

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
)

// sharesJob reports whether the JVM might stop when this job does, as in a script that has started both.
// The process groups of the ancestors count, since sudo stops all of its own when its command stops.
// Under hidepid an ancestor may be out of sight, and then any group may lie beyond it.
func sharesJob(jvm procfs.PID) bool {
	// This fails only for a JVM that has exited, which the next reading reports.
	jvmsGroup, _ := unix.Getpgid(int(jvm))
	self := procfs.PID(unix.Getpid())
	return slices.ContainsFunc(append(procfs.Ancestors(self), self), func(pid procfs.PID) bool {
		group, _ := unix.Getpgid(int(pid))
		_, hidden := procfs.Status(pid)
		return group == jvmsGroup || hidden != nil
	})
}

// inBackground reports whether to use the keyboard would stop this job.
func inBackground() bool {
	foreground, err := unix.IoctlGetUint32(unix.Stdin, unix.TIOCGPGRP)
	return err == nil && int(foreground) != unix.Getpgrp()
}
