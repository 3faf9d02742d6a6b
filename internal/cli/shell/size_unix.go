//go:build unix

package shell

import "golang.org/x/sys/unix"

// assumeSize gives the usual size to a terminal that has none, as a serial console or a new container's. The editor would refuse it.
func assumeSize() (restore func()) {
	swap := func(from, to unix.Winsize) {
		if now, err := unix.IoctlGetWinsize(unix.Stdout, unix.TIOCGWINSZ); err == nil && *now == from {
			_ = unix.IoctlSetWinsize(unix.Stdout, unix.TIOCSWINSZ, &to)
		}
	}
	none, usual := unix.Winsize{}, unix.Winsize{Row: 24, Col: 80}
	if now, err := unix.IoctlGetWinsize(unix.Stdout, unix.TIOCGWINSZ); err != nil || *now != none {
		return func() {}
	}
	swap(none, usual)
	return func() { swap(usual, none) }
}
