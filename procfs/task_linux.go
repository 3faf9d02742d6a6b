//go:build !filesonly

package procfs

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/target"
)

// Task is one thread of a process. Asking about it never wakes it.
type Task struct{ Process, Thread PID }

func (t Task) path(name string) string {
	return t.Process.Path("task/" + t.Thread.String() + "/" + name)
}

// read is for short files that are read while a process is stopped. os.ReadFile takes twice as long.
func (t Task) read(name string) (string, error) {
	fd, err := unix.Open(t.path(name), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", classify(t.Thread, err)
	}
	defer func() { _ = unix.Close(fd) }()
	var text [512]byte
	n, err := unix.Read(fd, text[:])
	return string(text[:max(n, 0)]), classify(t.Thread, err)
}

// Call is a system call that a thread has made and that has not returned.
type Call struct {
	// Number is -1 for a thread that waits for another reason, such as a page fault.
	Number int
	Args   [6]uint64
	SP, PC target.Address
}

// Call returns where the thread waits, or false if it runs or could. CAP_SYS_PTRACE alone does not
// open this for another user's process.
func (t Task) Call() (call Call, waits bool, err error) {
	text, err := t.read("syscall")
	if err != nil || strings.HasPrefix(text, "running") {
		return Call{}, false, err
	}
	fields := strings.Fields(text)
	if len(fields) < 3 {
		return Call{}, false, fmt.Errorf("cannot parse %q in %s", text, t.path("syscall"))
	}
	var words []uint64
	for _, field := range fields[1:] {
		word, _ := strconv.ParseUint(field, 0, 64)
		words = append(words, word)
	}
	args := len(words) - 2
	call = Call{Number: number(fields[0]), SP: target.Address(words[args]), PC: target.Address(words[args+1])}
	copy(call.Args[:], words[:args])
	return call, true, nil
}

// Name returns the name that the thread has given itself or else inherited, cut to 15 bytes.
func (t Task) Name() (string, error) {
	name, err := t.read("comm")
	return strings.TrimSuffix(name, "\n"), err
}

// WaitChannel returns the kernel function in which the thread sleeps, or "0" or "" if that is not told.
func (t Task) WaitChannel() string {
	name, _ := t.read("wchan")
	return name
}

// Writes counts the calls of write, writev and sendfile that have returned, and their bytes. It is false where that is not told.
func (t Task) Writes() (calls, bytes int, known bool) {
	text, _ := t.read("io")
	count, found := valueOf(text, "syscw: ")
	size, _ := valueOf(text, "wchar: ")
	return number(count), number(size), found
}

// FileType returns the S_IFMT bits of an open file, or 0. It does not wait for a file server.
func (t Task) FileType(fd int) uint16 {
	var stat unix.Statx_t
	_ = unix.Statx(unix.AT_FDCWD, t.path("fd/"+strconv.Itoa(fd)), unix.AT_STATX_DONT_SYNC, unix.STATX_TYPE, &stat)
	return stat.Mode & unix.S_IFMT
}

// NonBlocking reports whether an open file is known to have O_NONBLOCK.
func (t Task) NonBlocking(fd int) bool {
	text, _ := t.read("fdinfo/" + strconv.Itoa(fd))
	octal, _ := valueOf(text, "flags:\t")
	flags, _ := strconv.ParseUint(octal, 8, 64)
	return flags&unix.O_NONBLOCK != 0
}

func valueOf(text, key string) (string, bool) {
	_, rest, found := strings.Cut(text, key)
	value, _, _ := strings.Cut(rest, "\n")
	return value, found
}
