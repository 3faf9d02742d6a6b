package uprobe

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// OpenMapped opens the very file behind a mapping. The kernel ties probes to an inode, so those
// in a file that has merely taken its name would never fire.
func OpenMapped(t target.Target, m target.Mapping) (*File, error) {
	file, err := t.OpenMapped(m)
	if err != nil && !m.Deleted {
		return nil, err
	}
	if err == nil {
		var inode uint64
		if inode, err = mappedInode(file); err == nil && inode == m.Inode {
			return newFile(file)
		}
		_ = file.Close()
		if err != nil {
			return nil, fmt.Errorf("cannot map %s: %w", m.Path, err)
		}
	}
	return nil, target.Errorf(target.ErrAccess, "%s has been replaced or deleted since the process loaded it, "+
		"and only CAP_SYS_ADMIN or CAP_CHECKPOINT_RESTORE opens the original: %w", m.Path, remedy.BeRoot)
}

// mappedInode returns the number that /proc/PID/maps shows for a file. On overlayfs, stat can give another.
func mappedInode(file *os.File) (uint64, error) {
	page, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Munmap(page) }()
	for m, err := range procfs.EachMapping(procfs.PID(os.Getpid())) {
		if err != nil || m.Contains(target.Address(uintptr(unsafe.Pointer(&page[0])))) {
			return m.Inode, err
		}
	}
	return 0, os.ErrNotExist
}
