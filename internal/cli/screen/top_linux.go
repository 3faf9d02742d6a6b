//go:build !filesonly

package screen

import (
	"context"

	"github.com/jsa-tools/jsa/internal/analysis/top"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

// Top shows a monitor's readings until a key or ctx ends it. The view has the pid, and the order and grouping to begin with.
func Top(ctx context.Context, jvm *attach.Session, monitor *top.Monitor, view render.TopReading) error {
	terminal, err := Open(view.PID)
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
			err = terminal.Handle(s)
		case key, open := <-terminal.Keys:
			if key == CtrlZ {
				err = terminal.SuspendJob()
			} else if !open || !v.press(key) {
				return nil
			}
		}
		if err == nil && v.threads != nil {
			err = terminal.Draw(v.lines(terminal.Size()))
		}
	}
	return err
}
