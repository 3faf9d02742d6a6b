package launch

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// signals passes to the JVM what would have ended jsa, which stays to print its summary.
type signals chan os.Signal

func catchSignals() signals {
	caught := make(signals, 8)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP} {
		// Under nohup the JVM must inherit that the signal is ignored.
		if !signal.Ignored(s) {
			signal.Notify(caught, s)
		}
	}
	return caught
}

func (caught signals) stop() { signal.Stop(caught) }

func (caught signals) forward(to *os.Process, ended <-chan struct{}) {
	defer caught.stop()
	for {
		select {
		case s := <-caught:
			// The terminal sends Ctrl-C and Ctrl-\ to the JVM as well, and a second would print a second thread dump.
			if typed := s == syscall.SIGINT || s == syscall.SIGQUIT; !typed || !inForeground() {
				_ = to.Signal(s) // it may have ended
			}
		case <-ended:
			return
		}
	}
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}
