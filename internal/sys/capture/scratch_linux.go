//go:build !filesonly

package capture

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/target"
)

func (s *Scratch) newTable(size target.Size) (table, error) {
	if s.inUse+size <= s.memory() {
		// Under ulimit -d this may fail where a file will do.
		if data, err := mapMemory(size); err == nil {
			return table{data, size}, nil
		}
	}
	data, err := onDisk(s.plan.TempDir, size, func(file *os.File, _ target.Size) ([]byte, error) {
		defer func() { _ = file.Close() }()
		// Otherwise a full disk would show only as a fault, in the middle of the work.
		err := unix.Fallocate(int(file.Fd()), 0, 0, int64(size))
		if errors.Is(err, unix.EOPNOTSUPP) {
			err = file.Truncate(int64(size))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		return mapFile(file, size, unix.PROT_READ|unix.PROT_WRITE)
	})
	if errors.Is(err, unix.ENOMEM) {
		return table{}, target.Errorf(ErrNoRoom, "cannot map %d MB more for the analysis: raise ulimit -v", size>>20+1)
	} else if err != nil {
		return table{}, target.Errorf(ErrNoRoom, "no room for the analysis: only %d MB of memory can safely be taken; %w: name a directory on a disk with %w",
			s.memory()>>20, err, remedy.TempDir)
	}
	return table{data: data}, nil
}
