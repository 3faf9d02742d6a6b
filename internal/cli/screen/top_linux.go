//go:build !filesonly

package screen

import (
	"context"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/analysis/top"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/procfs"
)

// Top shows a monitor's readings until a key or ctx ends it. The view has the order and the grouping to begin with.
func Top(ctx context.Context, jvm *attach.Session, monitor *top.Monitor, view render.TopReading) error {
	terminal, err := Open()
	if terminal != nil {
		defer terminal.Close()
		// A read of the JVM can block in the kernel.
		defer context.AfterFunc(ctx, terminal.Close)()
	}
	v := topView{shown: view, stackOf: func(t top.Thread) top.Stack { return top.StackOf(ctx, jvm, t) }}
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-monitor.Due():
			var reading *top.Reading
			if reading, err = monitor.Step(); reading == nil {
				continue
			}
			v.update(*reading)
		case s := <-terminal.Signals:
			if s != unix.SIGTSTP || maySuspend(jvm.PID()) {
				err = terminal.Handle(s)
			}
		case key, open := <-terminal.Keys:
			switch {
			case key == CtrlZ && maySuspend(jvm.PID()):
				err = terminal.SuspendJob()
			case key == CtrlZ:
			case !open || !v.press(key):
				return nil
			}
		}
		if err == nil && v.threads != nil {
			err = terminal.Draw(v.lines(terminal.Size()))
		}
	}
	return err
}

// maySuspend is false where the JVM might stop too, as in a script that has started both.
// The process groups of the ancestors count, since sudo stops all of its own when its command stops.
func maySuspend(jvm procfs.PID) bool {
	// This fails only for a JVM that has exited, which the next reading reports.
	jvmsGroup, _ := unix.Getpgid(int(jvm))
	self := procfs.PID(unix.Getpid())
	return !slices.ContainsFunc(append(procfs.Ancestors(self), self), func(pid procfs.PID) bool {
		group, _ := unix.Getpgid(int(pid))
		return group == jvmsGroup
	})
}
