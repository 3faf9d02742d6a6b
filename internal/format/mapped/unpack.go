package mapped

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/invoker"
	"github.com/jsa-tools/jsa/target"
)

// largestWindow is that of zstd --long=31, the most that the program writes.
const largestWindow = 1 << 31

// unpack returns the file itself, or an unlinked sparse file with what it holds compressed.
func unpack(file *os.File, dir string) (*os.File, error) {
	var magic [4]byte
	_, _ = file.ReadAt(magic[:], 0)
	var stream io.Reader
	switch start := string(magic[:]); {
	case start[:2] == "\x1f\x8b":
		if _, err := gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrForeign, err)
		}
		blocks := newBlockReader(file)
		defer blocks.Close()
		stream = blocks
	// pzstd starts with a frame that is to be skipped.
	case start == "\x28\xb5\x2f\xfd", magic[0]>>4 == 5 && start[1:] == "\x2a\x4d\x18":
		zst, err := zstd.NewReader(file, zstd.WithDecoderMaxWindow(largestWindow))
		if err != nil {
			return nil, err
		}
		defer zst.Close()
		stream = zst
	case start == "\xfd7zX", start == "\x04\x22\x4d\x18", start[:3] == "BZh":
		return nil, fmt.Errorf("%w that jsa can read: only gzip and zstd are unpacked, so run xz -d, lz4 -d or bzip2 -d first", ErrForeign)
	case start == "PK\x03\x04":
		return nil, fmt.Errorf("%w: it is a zip archive, so unzip it first", ErrForeign)
	default:
		return file, nil
	}
	// /tmp is often memory, and a core is large.
	if runtime.GOOS == "linux" {
		dir = cmp.Or(dir, os.Getenv("TMPDIR"), "/var/tmp")
	}
	dir = cmp.Or(dir, os.TempDir())
	plain, err := invoker.Do(func() (*os.File, error) { return temporary(dir) })
	if err == nil {
		err = copySparse(plain, stream)
	}
	if err != nil {
		_ = plain.Close()
		if errors.Is(err, ErrForeign) || errors.Is(err, ErrCutShort) {
			return nil, err
		}
		return nil, fmt.Errorf("cannot unpack it in %s (%w names another directory): %w", dir, remedy.TempDir, err)
	}
	return plain, nil
}

// copySparse leaves holes for zeros, which are most of a JVM's core. It keeps what it can of a
// stream that is cut short, and only the start of one that is neither an ELF file nor a heap dump.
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
		foreign := size == 0 && n > 0 && !bytes.HasPrefix(block, []byte(elf.ELFMAG)) && !bytes.HasPrefix(block, []byte(hprof.Magic))
		size += int64(n)
		switch _, unread := errors.AsType[*os.PathError](err); {
		case size == 0 && errors.Is(err, io.ErrUnexpectedEOF):
			return target.Errorf(ErrCutShort, "it is cut short within its first compressed block, so nothing can be read")
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), foreign:
			return to.Truncate(size)
		case unread:
			return err
		case errors.Is(err, zstd.ErrUnknownDictionary):
			return fmt.Errorf("%w that jsa can read: it was packed with a dictionary, so run zstd -d -D DICTIONARY first", ErrForeign)
		case err != nil:
			return fmt.Errorf("%w: its compressed data is damaged: %w", ErrForeign, err)
		}
	}
}

// temporary creates a file that the system removes, however jsa ends.
func temporary(dir string) (*os.File, error) {
	const prefix = "jsa-core-"
	if runtime.GOOS == "windows" {
		const deleteOnClose = 0x04000000
		return os.OpenFile(filepath.Join(dir, prefix+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL|deleteOnClose, 0o600)
	}
	file, err := os.CreateTemp(dir, prefix)
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
