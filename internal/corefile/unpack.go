package corefile

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/jsa-tools/jsa/internal/invoker"
)

// unpack returns the file itself, or an unlinked sparse file with what it holds compressed.
func unpack(file *os.File, dir string) (*os.File, error) {
	var magic [4]byte
	_, _ = file.ReadAt(magic[:], 0)
	var stream io.Reader
	switch start := string(magic[:]); {
	case start[:2] == "\x1f\x8b":
		gz, err := gzip.NewReader(file)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotCore, err)
		}
		stream = gz
	case start == "\x28\xb5\x2f\xfd":
		zst, err := zstd.NewReader(file)
		if err != nil {
			return nil, err
		}
		defer zst.Close()
		stream = zst
	case start == "\xfd7zX", start == "\x04\x22\x4d\x18", start[:3] == "BZh":
		return nil, fmt.Errorf("%w that jsa can read: only gzip and zstd are unpacked, so run xz -d, lz4 -d or bzip2 -d first", ErrNotCore)
	default:
		return file, nil
	}
	// /tmp is often memory, and a core is large.
	dir = cmp.Or(dir, os.Getenv("TMPDIR"), "/var/tmp")
	plain, err := invoker.Do(func() (*os.File, error) {
		temp, err := os.CreateTemp(dir, "jsa-core-")
		if err != nil {
			return nil, err
		}
		return temp, os.Remove(temp.Name())
	})
	if err == nil {
		err = copySparse(plain, stream)
	}
	if err != nil {
		_ = plain.Close()
		if errors.Is(err, ErrNotCore) {
			return nil, err
		}
		return nil, fmt.Errorf("cannot unpack it in %s (--tmpdir names another directory): %w", dir, err)
	}
	return plain, nil
}

// copySparse leaves holes for zeros, which are most of a JVM's core. It keeps what it can of a
// stream that is cut short, and only the start of one that is no ELF file.
func copySparse(to *os.File, from io.Reader) error {
	const blockSize = 64 << 10
	block, zeros := make([]byte, blockSize), make([]byte, blockSize)
	for size := int64(0); ; {
		n, err := io.ReadFull(from, block)
		if !bytes.Equal(block[:n], zeros[:n]) {
			if _, err := to.WriteAt(block[:n], size); err != nil {
				return err
			}
		}
		foreign := size == 0 && !bytes.HasPrefix(block, []byte(elf.ELFMAG))
		size += int64(n)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || foreign {
			return to.Truncate(size)
		} else if _, unread := errors.AsType[*os.PathError](err); unread {
			return err
		} else if err != nil {
			return fmt.Errorf("%w: its compressed data is damaged: %w", ErrNotCore, err)
		}
	}
}
