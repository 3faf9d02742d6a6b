//go:build !filesonly

package outfile

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// goodCompression is about the most that gzip makes of a real heap. A disk with less room is surely
// too small. One with more may still fill up, which is then found while writing.
const goodCompression = 10

func checkRoom(file *os.File, size target.Size, compressed bool) error {
	var fs unix.Statfs_t
	if err := unix.Fstatfs(int(file.Fd()), &fs); err != nil {
		return err
	}
	needed := size
	if compressed {
		needed /= goodCompression
	}
	// Some file systems have no size to report.
	if free := target.Size(fs.Bavail) * target.Size(fs.Bsize); fs.Blocks > 0 && needed > free {
		return fmt.Errorf("%w: it needs about %d MB, and %d MB are free", unix.ENOSPC, needed>>20+1, free>>20)
	}
	if fs.Type != unix.TMPFS_MAGIC && fs.Type != unix.RAMFS_MAGIC {
		return nil
	}
	free, err := procfs.FreeMemory()
	// The copy that the file is written from takes as much again, and a quarter is left to the JVM.
	// Running out here could kill the JVM, so nothing is hoped from compression.
	if safe := (free - free/4) / 2; err == nil && size > safe {
		return fmt.Errorf("its directory is a tmpfs, which counts as memory, and only %d MB can safely be taken for a file of about %d MB: name a directory on a disk", safe>>20, size>>20+1)
	}
	return err
}
