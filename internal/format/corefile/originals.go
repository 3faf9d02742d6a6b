package corefile

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/jsa-tools/jsa/internal/format/mapped"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/invoker"
	"github.com/jsa-tools/jsa/target"
)

// originals is the files that the process had mapped. A core leaves out the pages that it
// could get from them again, but keeps the first page of each ELF file, which tells the build.
type originals struct {
	image   *Image
	sysroot string
	// cut is the memory that the core meant to hold and has lost, so may differ from the files.
	cut []target.Range

	proof func(io.ReaderAt, target.Mapping) bool

	mu     sync.Mutex
	opened map[string]func() (*os.File, error)
}

func (o *originals) read(p []byte, a target.Address) (int, error) {
	i, found := slices.BinarySearchFunc(o.image.Maps, a, target.Mapping.Compare)
	if !found {
		return 0, o.image.missing(a)
	}
	m := o.image.Maps[i]
	_, cut := slices.BinarySearchFunc(o.cut, a, target.Range.Compare)
	// What is shared may have been changed since, by another process too.
	if !path.IsAbs(m.Path) || m.Shared || cut && !m.Executable {
		return 0, o.image.missing(a)
	}
	o.mu.Lock()
	if o.opened[m.Path] == nil {
		o.opened[m.Path] = sync.OnceValues(func() (*os.File, error) { return o.open(m.Path) })
	}
	opened := o.opened[m.Path]
	o.mu.Unlock()
	file, err := opened()
	if err != nil {
		return 0, err
	}
	p = p[:min(target.Size(len(p)), m.End.Sub(a))]
	n, err := file.ReadAt(p, int64(m.Offset+a.Sub(m.Start)))
	if n == 0 {
		return 0, target.Errorf(target.ErrUnreadable, "%v is not in the core, nor in %s: %w", a, file.Name(), err)
	}
	return n, nil
}

// open tries the path itself or, under a sysroot, ever shorter ends of it, so that the sysroot
// may be a whole file system, a JDK, or a directory of libraries.
func (o *originals) open(name string) (*os.File, error) {
	candidates := []string{name}
	if o.sysroot != "" {
		candidates = nil
		for rest, more := path.Clean("/"+name), true; more; _, rest, more = strings.Cut(rest, "/") {
			candidates = append(candidates, filepath.Join(o.sysroot, rest))
		}
		candidates = append(candidates, name)
	}
	why := "it is missing"
	for _, candidate := range candidates {
		file, err := invoker.Do(func() (*os.File, error) { return mapped.OpenRegular(candidate) })
		if err == nil {
			if err = o.check(name, file); err == nil {
				return file, nil
			}
			_ = file.Close()
		}
		if !errors.Is(err, os.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			why = err.Error()
		}
	}
	return nil, target.Errorf(target.ErrUnreadable, "the core needs the file %s, and %s: %w", name, why, remedy.Sysroot)
}

// check accepts only a file that is proved to hold what the process saw. Any other may have changed since.
func (o *originals) check(path string, file *os.File) error {
	lacking, proved := false, o.proof != nil
	for _, m := range o.image.Maps {
		if m.Path != path {
			continue
		}
		held := o.image.View(m.Range)
		if m.Offset == 0 && !m.Writable && len(held) >= pageSize && bytes.HasPrefix(held, []byte(elf.ELFMAG)) {
			start := make([]byte, pageSize)
			if _, err := file.ReadAt(start, 0); err != nil && !errors.Is(err, io.EOF) || !bytes.Equal(start, held[:pageSize]) {
				return fmt.Errorf("%s is another build", file.Name())
			}
			return nil
		}
		if m.Readable && target.Size(len(held)) < m.Size() {
			lacking, proved = true, proved && o.proof(file, m)
		}
	}
	if !lacking || !proved {
		return fmt.Errorf("%s is another build, or the core holds nothing to prove it the same", file.Name())
	}
	return nil
}

// ProveWith sets the test for files that are not ELF: whether a file holds what a mapping did. Without
// one, no such file is read. It must be set before any is needed, and must need none itself.
func (im *Image) ProveWith(proof func(io.ReaderAt, target.Mapping) bool) {
	if im.files != nil {
		im.files.proof = proof
	}
}

func (o *originals) close() {
	for _, opened := range o.opened {
		if file, err := opened(); err == nil {
			_ = file.Close()
		}
	}
}
