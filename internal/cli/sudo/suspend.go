package sudo

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/sys/backstop"
)

// suspendAfter acts on Ctrl-Z once sudo has. As it stops, sudo notes who has the terminal, and it gives the terminal
// to them when it goes on. Had this process stopped first, that would be the shell, and fg would never work.
func suspendAfter(sudo int) {
	const patience, poll = time.Second, 2 * time.Millisecond
	for start := time.Now(); time.Since(start) < patience; time.Sleep(poll) {
		var stopped unix.Siginfo
		if err := unix.Waitid(unix.P_PID, sudo, &stopped, unix.WSTOPPED|unix.WNOHANG|unix.WNOWAIT, nil); err != nil {
			return
		} else if stopped.Signo != 0 {
			backstop.Suspend()
			return
		}
	}
}
