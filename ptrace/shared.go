package ptrace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// SharedFile is a file in memory that a process has open and mapped. Reading its pages through
// the mappings would add them to the process's RSS; reading the file does not.
type SharedFile struct {
	file *os.File
	// device is as the mappings give it. On btrfs and overlayfs, stat gives another.
	device, inode uint64
}

// OpenShared opens the unlinked regular file that the process holds under a name with this part in it.
func (p *Process) OpenShared(name string) (*SharedFile, error) {
	entries, err := os.ReadDir(p.witness.Load().tid.Path("fd"))
	if errors.Is(err, fs.ErrPermission) {
		return p.borrowShared(name)
	}
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		path := p.witness.Load().tid.Path("fd/" + entry.Name())
		link, _ := os.Readlink(path)
		if info, err := os.Stat(path); !strings.Contains(link, name) || !strings.HasSuffix(link, " (deleted)") || err != nil || !info.Mode().IsRegular() {
			continue
		}
		file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
		if err != nil {
			return nil, err
		}
		var stat syscall.Stat_t
		if err := syscall.Fstat(int(file.Fd()), &stat); err == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFREG {
			if m, err := p.mappingOf(name, stat.Ino); err == nil {
				return &SharedFile{file, m.Device, m.Inode}, nil
			}
		}
		_ = file.Close()
	}
	return nil, fmt.Errorf("process %d has no open file named %s", p.PID(), name)
}

// mappingOf finds a shared mapping of an unlinked file. An inode of 0 stands for any.
func (p *Process) mappingOf(name string, inode uint64) (target.Mapping, error) {
	for m, err := range procfs.EachMapping(p.witness.Load().tid) {
		if err != nil || m.Shared && m.Deleted && strings.Contains(m.Path, name) && (inode == 0 || m.Inode == inode) {
			return m, p.explain(err)
		}
	}
	return target.Mapping{}, fmt.Errorf("process %d maps no file named %s", p.pid, name)
}

// Close closes the file.
func (f *SharedFile) Close() error { return f.file.Close() }

// Through returns a target that reads the file wherever t, the process or a stop of it, has it
// mapped. It lists the mappings only once, so it must not outlive a stop.
func (f *SharedFile) Through(t target.Target) target.Target {
	return &sharedTarget{Target: t, SharedFile: f, mappings: sync.OnceValues(t.Mappings)}
}

type sharedTarget struct {
	target.Target
	*SharedFile
	mappings func() ([]target.Mapping, error)
}

func (s *sharedTarget) Mappings() ([]target.Mapping, error) { return s.mappings() }

func (s *sharedTarget) Read(p []byte, a target.Address) error {
	mappings, err := s.mappings()
	if err != nil {
		return err
	}
	for len(p) > 0 {
		i, found := slices.BinarySearchFunc(mappings, a, target.Mapping.Compare)
		if !found || !mappings[i].Shared || mappings[i].Inode != s.inode || mappings[i].Device != s.device {
			return s.Target.Read(p, a)
		}
		m := mappings[i]
		n := min(target.Size(len(p)), m.End.Sub(a))
		if _, err := s.file.ReadAt(p[:n], int64(m.Offset+a.Sub(m.Start))); err != nil {
			return target.Errorf(target.ErrUnreadable, "cannot read %v from %s: %w", a, m.Path, err)
		}
		p, a = p[n:], a.Add(n)
	}
	// The bytes count only if the stop has lasted until now.
	if stop, stopped := s.Target.(*Stop); stopped {
		return stop.err()
	}
	return nil
}
