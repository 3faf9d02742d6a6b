package ptrace

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/target"
)

var (
	errNotRegular  = errors.New("not a regular file")
	errOutsideRoot = errors.New("the path leaves the process's root")
)

// OpenMapped opens, read-only, the regular file behind a mapping. A privileged caller gets the
// very file that is mapped, even if it was deleted. Any other gets whatever now has that path
// inside the process's root, and must check that it is the same build.
func (p *Process) OpenMapped(m target.Mapping) (*os.File, error) {
	if !strings.HasPrefix(m.Path, "/") {
		return nil, fmt.Errorf("no file is mapped at %v", m.Start)
	}
	t := p.witness.Load()
	if !p.isLive(t) {
		if err := p.replaceWitness(); err != nil {
			return nil, err
		}
		t = p.witness.Load()
	}
	handle, err := locateMapped(t, m)
	if err == nil {
		defer func() { _ = unix.Close(handle) }()
		if !p.owns(t) {
			return nil, p.exited()
		}
		var f *os.File
		if f, err = reopenRegular(handle, m.Path); err == nil {
			return f, nil
		}
	}
	return nil, fmt.Errorf("cannot open %q of process %d: %w", m.Path, p.pid, err)
}

// locateMapped returns an O_PATH handle. Making one does not open the file, so it neither blocks
// on a FIFO nor wakes a device.
func locateMapped(t *task, m target.Mapping) (int, error) {
	exact := t.tid.Path(fmt.Sprintf("map_files/%x-%x", uint64(m.Start), uint64(m.End)))
	if handle, err := unix.Open(exact, unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
		return handle, nil
	}
	root := t.tid.Path("root")
	// The paths of a process in a chroot are shown with the directory of the chroot in front.
	if jail, err := os.Readlink(root); err == nil && jail != "/" {
		if inside, ok := strings.CutPrefix(m.Path, jail+"/"); ok {
			return locateBeneath(root, inside)
		}
	}
	return locateBeneath(root, m.Path[1:])
}

// locateBeneath follows no symbolic link. The kernel shows paths fully resolved, so a link
// can only have been put there afterwards.
func locateBeneath(root, path string) (int, error) {
	handle, err := unix.Open(root, unix.O_PATH|unix.O_CLOEXEC, 0)
	for name := range strings.SplitSeq(path, "/") {
		if err != nil {
			break
		}
		parent := handle
		if name == ".." {
			err = errOutsideRoot
		} else {
			handle, err = unix.Openat(parent, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		}
		_ = unix.Close(parent)
	}
	return handle, err
}

func reopenRegular(handle int, name string) (*os.File, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(handle, &stat); err != nil {
		return nil, err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return nil, errNotRegular
	}
	// Without O_NONBLOCK, the owner of the file could hold up the open with a lease.
	fd, err := unix.Open("/proc/self/fd/"+strconv.Itoa(handle), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}
