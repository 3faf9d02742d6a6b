package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
)

// PauseFile is the file for whose removal a JVM waits under PauseAtStartup.
type PauseFile struct {
	directory *os.File
	name      string
	uid, gid  int
}

// FindPauseFile looks inside the JVM's root. named is the value of PauseAtStartupFile, which is mostly empty.
func FindPauseFile(pid procfs.PID, named string) (*PauseFile, error) {
	status, err := procfs.Status(pid)
	if err != nil {
		return nil, err
	}
	own := int(pid)
	if n := len(status.NamespaceIDs); n > 0 {
		own = status.NamespaceIDs[n-1]
	}
	file := cmp.Or(named, fmt.Sprintf("vm.paused.%d", own))
	// The owner chooses the name, so no link or ".." in it may lead out.
	start, resolve := "cwd", uint64(unix.RESOLVE_BENEATH)
	if path.IsAbs(file) {
		start, resolve = "root", unix.RESOLVE_IN_ROOT
	}
	base, err := os.OpenFile(pid.Path(start), unix.O_PATH, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = base.Close() }()
	p := &PauseFile{name: path.Base(file), uid: status.UID, gid: status.GID}
	err = p.asOwner(func() error {
		how := unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: resolve | unix.RESOLVE_NO_MAGICLINKS}
		directory, err := unix.Openat2(int(base.Fd()), path.Dir(file), &how)
		if err != nil {
			return err
		}
		p.directory = os.NewFile(uintptr(directory), path.Dir(file))
		var stat unix.Stat_t
		if err := unix.Fstatat(directory, p.name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return err
		}
		// The JVM truncates it.
		if stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Size != 0 {
			return errors.New("it is not an empty file")
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("process %d has no pause file %q: %s", pid, file, err.Error())
	}
	return p, nil
}

// NamedPauseFile returns the last value that the options give PauseAtStartupFile.
func NamedPauseFile(options []string) (named string) {
	for _, option := range options {
		if value, found := strings.CutPrefix(option, "-XX:PauseAtStartupFile="); found {
			named = value
		}
	}
	return named
}

// Remove lets the JVM go on.
func (p *PauseFile) Remove() error {
	defer func() { _ = p.directory.Close() }()
	if err := p.asOwner(func() error { return unix.Unlinkat(int(p.directory.Fd()), p.name, 0) }); err != nil {
		return fmt.Errorf("cannot remove the pause file %q as its owner (uid %d): %s", p.name, p.uid, err.Error())
	}
	return nil
}

// asOwner runs f with the ids of the JVM and no capability. The calls are raw because Go's own change every thread.
func (p *PauseFile) asOwner(f func() error) error {
	done := make(chan error)
	go func() {
		// The thread is never unlocked, so it ends with the goroutine.
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() {
			// The main thread cannot end. Holding it forces another.
			defer runtime.UnlockOSThread()
			done <- p.asOwner(f)
		} else if err := p.becomeOwner(); err != nil {
			done <- err
		} else {
			done <- f()
		}
	}()
	return <-done
}

func (p *PauseFile) becomeOwner() error {
	const unchanged = 1<<32 - 1
	if p.uid != os.Geteuid() {
		for _, call := range [][4]uintptr{
			{unix.SYS_SETGROUPS},
			{unix.SYS_SETRESGID, unchanged, uintptr(p.gid), unchanged},
			{unix.SYS_SETRESUID, unchanged, uintptr(p.uid), unchanged},
		} {
			if _, _, errno := unix.RawSyscall(call[0], call[1], call[2], call[3]); errno != 0 {
				return fmt.Errorf("cannot act as uid %d: %w", p.uid, errno)
			}
		}
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
