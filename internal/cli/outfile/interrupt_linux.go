//go:build !filesonly

package outfile

import (
	"os/signal"

	"golang.org/x/sys/unix"
)

// OutliveInterrupt is for a command that catches SIGINT and SIGTERM itself, and still writes the file.
func (f *File) OutliveInterrupt() {
	if d := f.draft; d != nil && d.named {
		signal.Stop(d.signals)
		if !signal.Ignored(unix.SIGHUP) {
			signal.Notify(d.signals, unix.SIGHUP)
		}
	}
}
