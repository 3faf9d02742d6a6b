// Package outfile writes a command's output file: private, whole or not at all, and as the user who ran jsa.
package outfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jsa-tools/jsa/internal/sys/invoker"
	"github.com/jsa-tools/jsa/target"
)

const privateMode = 0o600

// bufferSize is small, so that large writes are not copied.
const bufferSize = 64 << 10

// File is output in the making. End it with Commit or Discard.
type File struct {
	name       string
	compressed bool
	// At most one of draft and device is set. A stream has neither.
	draft  *draft
	device *os.File

	sink   counter
	gzip   *blockWriter
	buffer *bufio.Writer
}

// Stream returns a File that writes straight to w.
func Stream(w io.Writer) *File { return (&File{name: "stdout"}).writingTo(w) }

// Create starts a file, which gets its name in Commit. A name that ends in .gz is compressed.
// A pipe or a character device is written to directly. Without force nothing is replaced.
func Create(name string, force bool) (*File, error) {
	return (&File{name: name, compressed: strings.HasSuffix(name, ".gz")}).create(force)
}

// CreateVerbatim is Create, but compresses nothing.
func CreateVerbatim(name string, force bool) (*File, error) { return (&File{name: name}).create(force) }

func (f *File) create(force bool) (*File, error) {
	to, err := invoker.Do(func() (*os.File, error) { return f.open(force) })
	if err != nil {
		return nil, f.explain(err)
	}
	return f.writingTo(to), nil
}

func (f *File) open(force bool) (_ *os.File, err error) {
	name := f.name
	own, err := os.Lstat(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if exists := err == nil; exists {
		isLink := own.Mode()&fs.ModeSymlink != 0
		behind, err := os.Stat(name)
		switch {
		case err == nil && behind.IsDir():
			return nil, errors.New("it is a directory: name a file in it")
		// A shell's >(command) is a link in one of these.
		case isLink && !force && !strings.HasPrefix(name, "/dev/fd/") && !strings.HasPrefix(name, "/proc/self/fd/"):
			return nil, errors.New("it is a symbolic link: --force writes to where it points")
		case err != nil:
			return nil, fmt.Errorf("it is a symbolic link that cannot be followed: %w", errors.Unwrap(err))
		case behind.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0:
			f.device, err = openDevice(name, behind)
			return f.device, err
		case !behind.Mode().IsRegular():
			return nil, errors.New("it is neither a file nor a pipe")
		case !force:
			return nil, fs.ErrExist
		}
		if name, err = filepath.EvalSymlinks(name); err != nil {
			return nil, err
		}
	}
	if f.draft, err = newDraft(name, force); err != nil {
		return nil, err
	}
	return f.draft.file, nil
}

func (f *File) writingTo(w io.Writer) *File {
	f.sink.to = w
	f.buffer = bufio.NewWriterSize(&f.sink, bufferSize)
	if f.compressed {
		f.gzip = newBlockWriter(&f.sink)
		f.buffer.Reset(f.gzip)
	}
	return f
}

// Expect refuses if there is no room for about this many bytes, counted before compression.
func (f *File) Expect(size target.Size) error {
	if f.draft == nil {
		return nil
	}
	return f.explain(checkRoom(f.draft.file, size, f.gzip != nil))
}

// Write is buffered.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.buffer.Write(p)
	return n, f.explain(err)
}

// Commit ends the file, gives it its name, and returns its size after compression.
func (f *File) Commit() (target.Size, error) {
	defer f.Discard()
	err := f.buffer.Flush()
	if err == nil && f.gzip != nil {
		err = f.gzip.Close()
	}
	if err == nil && f.draft != nil {
		err = f.draft.publish()
	}
	if err != nil {
		return 0, f.explain(err)
	}
	return f.sink.written, nil
}

// Discard drops the file, unless it has been committed. It may be called while a Write is under way.
func (f *File) Discard() {
	if f.draft != nil {
		f.draft.close()
	} else if f.device != nil {
		_ = f.device.Close()
	}
}

// explain puts the name that the user gave in place of the draft's.
func (f *File) explain(err error) error {
	if err == nil {
		return nil
	}
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already: --force replaces it", f.name)
	}
	// Unlike text, part of a file is of no use, so this must not pass for a reader that has seen enough.
	if errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("cannot write %s: its reader has gone", f.name)
	}
	return fmt.Errorf("cannot write %s: %w", f.name, err)
}

type counter struct {
	to      io.Writer
	written target.Size
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.to.Write(p)
	c.written += target.Size(n)
	return n, err
}
