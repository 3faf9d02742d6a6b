//go:build !filesonly

package outfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/sys/invoker"
)

// draft is a file that does not have its name yet.
type draft struct {
	file, dir *os.File
	name      string
	replace   bool
	// hidden is a name in dir for while the file needs one. named is set if it needs one throughout.
	hidden  string
	named   bool
	signals chan os.Signal
	closing sync.Once
}

// newDraft must run in invoker.Do.
func newDraft(path string, replace bool) (*draft, error) {
	dirName, name := filepath.Split(path)
	dir, err := os.OpenFile(cmp.Or(dirName, "."), unix.O_PATH|unix.O_DIRECTORY, 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("the directory %s does not exist", dirName)
	} else if err != nil {
		return nil, err
	}
	d := &draft{dir: dir, name: name, replace: replace, hidden: ".jsa-" + rand.Text()}
	// The kernel frees a file that has no name, however jsa ends.
	err = d.create(".", unix.O_TMPFILE)
	if errors.Is(err, unix.EOPNOTSUPP) {
		// NFS, FUSE and older overlay file systems lack that.
		err = d.createNamed()
	}
	if err != nil {
		_ = dir.Close()
		return nil, err
	}
	return d, nil
}

func (d *draft) create(name string, flags int) error {
	fd, err := unix.Openat(int(d.dir.Fd()), name, flags|unix.O_WRONLY|unix.O_CLOEXEC, privateMode)
	if err == nil {
		d.file = os.NewFile(uintptr(fd), d.name)
	}
	return err
}

// createNamed makes a hidden file, which is removed if a signal other than SIGKILL ends jsa.
func (d *draft) createNamed() error {
	if err := d.create(d.hidden, unix.O_CREAT|unix.O_EXCL); err != nil {
		return err
	}
	d.named, d.signals = true, make(chan os.Signal, 1)
	for _, s := range []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP} {
		if !signal.Ignored(s) {
			signal.Notify(d.signals, s)
		}
	}
	go func() {
		if s, ok := (<-d.signals).(unix.Signal); ok {
			d.close()
			_ = unix.Kill(os.Getpid(), s)
		}
	}()
	return nil
}

func (d *draft) publish() error {
	// NFS reports a full disk only on a close or a sync. Closing a duplicate is the cheaper one.
	fd, err := unix.Dup(int(d.file.Fd()))
	if err == nil {
		err = unix.Close(fd)
	}
	if err == nil {
		_, err = invoker.Do(func() (struct{}, error) { return struct{}{}, d.link() })
	}
	return err
}

func (d *draft) link() error {
	dir := int(d.dir.Fd())
	if !d.named {
		self := fmt.Sprintf("/proc/self/fd/%d", d.file.Fd())
		err := unix.Linkat(unix.AT_FDCWD, self, dir, d.name, unix.AT_SYMLINK_FOLLOW)
		if !errors.Is(err, unix.EEXIST) || !d.replace {
			return err
		}
		// Only a rename replaces a file in one step.
		if err := unix.Linkat(unix.AT_FDCWD, self, dir, d.hidden, unix.AT_SYMLINK_FOLLOW); err != nil {
			return err
		}
	}
	defer func() { _ = unix.Unlinkat(dir, d.hidden, 0) }()
	if d.replace {
		return unix.Renameat(dir, d.hidden, dir, d.name)
	}
	// FAT has no links, and NFS no RENAME_NOREPLACE.
	err := unix.Renameat2(dir, d.hidden, dir, d.name, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EINVAL) {
		return unix.Linkat(dir, d.hidden, dir, d.name, 0)
	}
	return err
}

func (d *draft) close() {
	d.closing.Do(func() {
		_ = d.file.Close()
		if d.named {
			_, _ = invoker.Do(func() (struct{}, error) { return struct{}{}, unix.Unlinkat(int(d.dir.Fd()), d.hidden, 0) })
			signal.Stop(d.signals)
			close(d.signals)
		}
		_ = d.dir.Close()
	})
}
