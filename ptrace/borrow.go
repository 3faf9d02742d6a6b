package ptrace

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// borrowShared opens a memfd of another user's process. CAP_SYS_PTRACE does not open
// /proc/PID/fd, but from Linux 5.14 it opens fdinfo, and pidfd_getfd copies a descriptor.
func (p *Process) borrowShared(name string) (*SharedFile, error) {
	m, err := p.mappingOf(name, 0)
	if err != nil {
		return nil, err
	}
	theirs, err := p.findMemfd(m.Inode)
	if err != nil {
		return nil, err
	}
	pidfd, err := unix.PidfdOpen(int(p.pid), 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(pidfd) }()
	if !p.owns(newTask(p.pid)) {
		return nil, p.exited()
	}
	copied, err := unix.PidfdGetfd(pidfd, theirs, 0)
	if err != nil {
		return nil, err
	}
	// The copy is writable and shares its offset with the process, so it is not kept.
	defer func() { _ = unix.Close(copied) }()
	var stat unix.Stat_t
	if err := unix.Fstat(copied, &stat); err != nil || stat.Ino != m.Inode {
		return nil, fmt.Errorf("process %d has closed its file named %s", p.pid, name)
	}
	file, err := reopenRegular(copied, m.Path)
	if err != nil {
		return nil, err
	}
	return &SharedFile{file, m.Device, m.Inode}, nil
}

// findMemfd returns the process's descriptor of a memfd. A socket may have the same inode number
// and must not be copied, so the mount has to fit too. All memfds share one.
func (p *Process) findMemfd(inode uint64) (int, error) {
	sample, err := unix.MemfdCreate("jsa", unix.MFD_CLOEXEC)
	if err != nil {
		return 0, err
	}
	mount, _ := descriptorInfo("/proc/self/fdinfo/" + strconv.Itoa(sample))
	_ = unix.Close(sample)
	entries, err := os.ReadDir(p.witness.Load().tid.Path("fdinfo"))
	if err != nil {
		return 0, err
	}
	for _, entry := range entries {
		if m, ino := descriptorInfo(p.witness.Load().tid.Path("fdinfo/" + entry.Name())); m == mount && ino == strconv.FormatUint(inode, 10) {
			return strconv.Atoi(entry.Name())
		}
	}
	return 0, fmt.Errorf("process %d has no memfd with inode %d", p.pid, inode)
}

func descriptorInfo(path string) (mount, inode string) {
	text, _ := os.ReadFile(path)
	for line := range strings.SplitSeq(string(text), "\n") {
		switch key, value, _ := strings.Cut(line, ":\t"); key {
		case "mnt_id":
			mount = value
		case "ino":
			inode = value
		}
	}
	return mount, inode
}
