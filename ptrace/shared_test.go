package ptrace

import (
	"os"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// mapMemfd returns the address of a new shared file that holds text.
func mapMemfd(t *testing.T, name, text string) target.Address {
	t.Helper()
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	check(t, err)
	_, err = unix.Write(fd, []byte(text))
	check(t, err)
	bytes, err := unix.Mmap(fd, 0, len(text), unix.PROT_READ, unix.MAP_SHARED)
	check(t, err)
	t.Cleanup(func() {
		check(t, unix.Munmap(bytes))
		check(t, unix.Close(fd))
	})
	return target.Address(uintptr(unsafe.Pointer(&bytes[0])))
}

type relisted struct {
	*Process
	mappings []target.Mapping
}

func (r relisted) Mappings() ([]target.Mapping, error) { return r.mappings, nil }

// Each file system numbers its own inodes, so the counters' file in a tmpfs can have the number of the heap's.
func TestSharedFileIsNotAnotherWithItsInode(t *testing.T) {
	heap, other := mapMemfd(t, "java_heap", "heap"), mapMemfd(t, "counters", "perf")
	p, err := Open(procfs.PID(os.Getpid()))
	check(t, err)
	defer func() { check(t, p.Close()) }()
	file, err := p.OpenShared("java_heap")
	check(t, err)
	defer func() { check(t, file.Close()) }()

	mappings, err := p.Mappings()
	check(t, err)
	twin := &mappings[slices.IndexFunc(mappings, func(m target.Mapping) bool { return m.Contains(other) })]
	twin.Device, twin.Inode = twin.Device+1, file.inode
	for at, want := range map[target.Address]string{heap: "heap", other: "perf"} {
		got := make([]byte, len(want))
		check(t, file.Through(relisted{p, mappings}).Read(got, at))
		if string(got) != want {
			t.Errorf("read %q, want %q", got, want)
		}
	}
}
