//go:build !filesonly

package procfs

import (
	"bytes"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// ThreadClock is Clocks.Thread for many readings. It keeps its file open if it can, which makes each several times cheaper.
type ThreadClock struct {
	clocks Clocks
	thread PID
	file   *os.File
}

// spareDescriptors leaves half for other uses. Each that is held also costs the kernel a page.
var spareDescriptors = sync.OnceValue(func() int {
	const most = 8192
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
	return int(min(limit.Cur/2, most))
})

// Follow returns the clock of one thread. If it is not closed, its file is once it is garbage.
func (c Clocks) Follow(thread PID) ThreadClock {
	clock := ThreadClock{clocks: c, thread: thread}
	if !c.exact {
		return clock
	}
	if fd, err := unix.Open(Task{c.pid, thread}.path("schedstat"), unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil && fd < spareDescriptors() {
		clock.file = os.NewFile(uintptr(fd), "schedstat")
	} else if err == nil {
		_ = unix.Close(fd)
	}
	return clock
}

// Read fails with target.ErrNotFound once the thread has ended.
func (c ThreadClock) Read() (time.Duration, error) {
	if c.file == nil {
		return c.clocks.Thread(c.thread)
	}
	var text [64]byte
	n, err := unix.Pread(int(c.file.Fd()), text[:], 0)
	runtime.KeepAlive(c.file)
	nanoseconds, _, _ := bytes.Cut(text[:max(n, 0)], []byte(" "))
	return time.Duration(number(string(nanoseconds))), classify(c.thread, err)
}

// Close frees the file.
func (c ThreadClock) Close() { _ = c.file.Close() }
