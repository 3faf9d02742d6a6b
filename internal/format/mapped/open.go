// Package mapped maps the files that are targets into memory, and unpacks them first if they are compressed.
package mapped

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/edsrzf/mmap-go"

	"github.com/jsa-tools/jsa/internal/sys/invoker"
	"github.com/jsa-tools/jsa/target"
)

// ErrForeign means that a file is something else.
var ErrForeign = target.Errorf(target.ErrNotFound, "not a core file, snapshot or heap dump")

// ErrCutShort means that a file has lost so much of its end that nothing can be read.
var ErrCutShort = errors.New("the file is cut short")

// File is the bytes of a file, unpacked.
type File struct {
	Data mmap.MMap
	// unpacked is the temporary file, if there is one. It is gone once it is closed.
	unpacked *os.File
}

// Close ends the use of Data.
func (f File) Close() error {
	err := f.Data.Unmap()
	if f.unpacked != nil {
		err = errors.Join(err, f.unpacked.Close())
	}
	return err
}

// Open maps a file, plain or compressed with gzip or zstd. A compressed one is unpacked in tempDir; empty means $TMPDIR or /var/tmp.
func Open(name string, tempDir string) (File, error) {
	file, err := invoker.Do(func() (*os.File, error) { return OpenRegular(name) })
	if errors.Is(err, os.ErrPermission) {
		return File{}, target.Errorf(target.ErrAccess, "%w", err)
	} else if err != nil {
		return File{}, target.Errorf(target.ErrNotFound, "%w", err)
	}
	defer func() { _ = file.Close() }()
	mapped, err := open(file, tempDir)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	return mapped, nil
}

func open(file *os.File, tempDir string) (mapped File, err error) {
	plain, err := unpack(file, tempDir)
	if err != nil {
		return File{}, err
	}
	if plain != file {
		defer func() {
			if err != nil {
				_ = plain.Close()
			}
		}()
		mapped.unpacked = plain
	}
	info, err := plain.Stat()
	if err != nil {
		return File{}, err
	}
	if info.Size() == 0 {
		return File{}, fmt.Errorf("%w: it is empty", ErrForeign)
	}
	if isTar(plain) {
		return File{}, fmt.Errorf("%w: it is a tar archive, so run tar -xf first", ErrForeign)
	}
	data, err := mmap.Map(plain, mmap.RDONLY, 0)
	if errors.Is(err, syscall.ENOMEM) {
		return File{}, fmt.Errorf("cannot map its %d MB: raise ulimit -v", info.Size()>>20)
	} else if err != nil {
		return File{}, fmt.Errorf("cannot map it: %w", err)
	}
	mapped.Data = data
	return mapped, nil
}

func isTar(file *os.File) bool {
	const at = 257
	var magic [6]byte
	_, _ = file.ReadAt(magic[:], at)
	return string(magic[:]) == "ustar\x00" || string(magic[:]) == "ustar "
}

// OpenRegular refuses a device or a pipe, which opening could block on or disturb.
func OpenRegular(name string) (*os.File, error) {
	if info, err := os.Stat(name); err != nil {
		return nil, err
	} else if info.IsDir() {
		return nil, fmt.Errorf("%s is a directory", name)
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
}
