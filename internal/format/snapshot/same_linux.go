//go:build !filesonly

package snapshot

import (
	"os"
	"syscall"

	"github.com/jsa-tools/jsa/target"
)

func openIfSame(t target.Target, m target.Mapping) *os.File {
	// A core has no inodes, and fills its gaps by itself.
	if m.Inode == 0 {
		return nil
	}
	file, err := t.OpenMapped(m)
	if err != nil {
		return nil
	}
	var stat syscall.Stat_t
	if syscall.Fstat(int(file.Fd()), &stat) != nil || stat.Ino != m.Inode {
		_ = file.Close()
		return nil
	}
	return file
}
