//go:build !filesonly

package procfs

import (
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
)

// rootOf is another container's files. Its owner chooses them, so only regular ones inside it are opened, and read in part.
type rootOf PID

// longestStatistics has room for the ids of 100,000 threads.
const longestStatistics = 1 << 20

func (pid rootOf) Open(name string) (fs.File, error) {
	root, err := os.OpenRoot(PID(pid).Path("root"))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fs.ErrInvalid
	}
	return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (pid rootOf) ReadFile(name string) ([]byte, error) {
	file, err := pid.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, longestStatistics))
}

// filesAround is the tree from /, in which those under one process's /proc/PID/root are read as rootOf reads them.
type filesAround PID

func (pid filesAround) locate(name string) (fs.FS, string) {
	if inside, found := strings.CutPrefix(name, path.Join("proc", PID(pid).String(), "root")+"/"); found {
		return rootOf(pid), inside
	}
	return os.DirFS("/"), name
}

func (pid filesAround) Open(name string) (fs.File, error) {
	files, name := pid.locate(name)
	return files.Open(name)
}

func (pid filesAround) ReadFile(name string) ([]byte, error) { return fs.ReadFile(pid.locate(name)) }
