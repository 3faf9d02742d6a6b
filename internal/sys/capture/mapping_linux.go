//go:build !filesonly

package capture

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/sys/invoker"
	"github.com/jsa-tools/jsa/target"
)

func mapMemory(size target.Size) ([]byte, error) {
	data, err := unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err == nil {
		// Both are only advice. The second keeps the JVM's secrets out of a core of jsa.
		_ = unix.Madvise(data, unix.MADV_HUGEPAGE)
		_ = unix.Madvise(data, unix.MADV_DONTDUMP)
	}
	return data, err
}

func mapFile(file *os.File, size target.Size, access int) ([]byte, error) {
	data, err := unix.Mmap(int(file.Fd()), 0, int(size), access, unix.MAP_SHARED)
	if err == nil {
		_ = unix.Madvise(data, unix.MADV_DONTDUMP)
	}
	return data, err
}

func unmap(data []byte) error { return unix.Munmap(data) }

// onDisk hands use a nameless file in a directory that has room for a size, and says how much room that is.
// With no directory named, it tries the usual ones.
func onDisk[T any](named string, size target.Size, use func(file *os.File, room target.Size) (T, error)) (result T, err error) {
	try := func(dir string) (T, error) {
		return invoker.Do(func() (none T, _ error) {
			var fs unix.Statfs_t
			if err := unix.Statfs(dir, &fs); err != nil {
				return none, fmt.Errorf("%s: %w", dir, err)
			}
			if fs.Type == unix.TMPFS_MAGIC || fs.Type == unix.RAMFS_MAGIC {
				return none, fmt.Errorf("%s is a tmpfs, which counts as memory", dir)
			}
			room := clearRoom(target.Size(fs.Bavail) * target.Size(fs.Bsize))
			if size > room {
				return none, fmt.Errorf("%s can safely take only %d MB", dir, room>>20)
			}
			file, err := namelessFile(dir)
			if err != nil {
				return none, err
			}
			return use(file, room)
		})
	}
	if named != "" {
		return try(named)
	}
	if result, err = try(os.TempDir()); err == nil {
		return result, nil
	}
	result, second := try("/var/tmp")
	if second != nil {
		return result, fmt.Errorf("%w; %w", err, second)
	}
	return result, nil
}

// namelessFile must run in invoker.Do. Under sudo the file is the invoking user's, who may be allowed
// a histogram but not the heap's contents. So there it must not have a name even for a moment.
func namelessFile(dir string) (*os.File, error) {
	file, err := os.OpenFile(dir, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600)
	if underSudo := os.Geteuid() != os.Getuid(); !errors.Is(err, unix.EOPNOTSUPP) || underSudo {
		return file, err
	}
	// NFS and older overlay file systems lack O_TMPFILE.
	if file, err = os.CreateTemp(dir, "jsa-capture-"); err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
