package ptrace

import (
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// harm is what an interrupt does to a system call that sleeps. See signal(7).
type harm int

const (
	// restarted calls go on as if nothing had happened.
	restarted harm = iota
	// failed calls return EINTR, and can be made again with nothing lost.
	failed
	// cut calls return the count of what they have moved so far.
	cut
)

// callKind groups the calls that are not always restarted.
type callKind int

const (
	otherCall callKind = iota
	// waitCall always fails.
	waitCall
	// readCall fails on a socket that has a timeout.
	readCall
	// recvCall and recvmsgCall are also cut if they wait for all their bytes.
	recvCall
	recvmsgCall
	// writeCall, writevCall and sendfileCall are cut, and the kernel counts each when it returns.
	writeCall
	writevCall
	sendfileCall
	// sendCall and transferCall are cut, and are not counted.
	sendCall
	transferCall
)

const noSuchCall = -2

var fragileCalls = []struct {
	name               string
	amd64, arm64, i386 int
	kind               callKind
}{
	{"epoll_wait", 232, noSuchCall, 256, waitCall},
	{"epoll_pwait", 281, 22, 319, waitCall},
	{"epoll_pwait2", 441, 441, 441, waitCall},
	{"rt_sigtimedwait", 128, 137, 177, waitCall},
	{"semop", 65, 193, noSuchCall, waitCall},
	{"semtimedop", 220, 192, 420, waitCall},
	{"io_getevents", 208, 4, 247, waitCall},
	{"io_pgetevents", 333, 292, 385, waitCall},
	{"io_uring_enter", 426, 426, 426, waitCall},
	{"read", 0, 63, 3, readCall},
	{"readv", 19, 65, 145, readCall},
	{"accept", 43, 202, noSuchCall, readCall},
	{"accept4", 288, 242, 364, readCall},
	{"connect", 42, 203, 362, readCall},
	{"recvfrom", 45, 207, 371, recvCall},
	{"recvmsg", 47, 212, 372, recvmsgCall},
	{"write", 1, 64, 4, writeCall},
	{"writev", 20, 66, 146, writevCall},
	{"pwritev2", 328, 287, 379, writevCall},
	{"sendfile", 40, 71, 239, sendfileCall},
	{"sendto", 44, 206, 369, sendCall},
	{"sendmsg", 46, 211, 370, transferCall},
	{"sendmmsg", 307, 269, 345, transferCall},
	{"recvmmsg", 299, 243, 337, transferCall},
	{"splice", 275, 76, 313, transferCall},
	{"tee", 276, 77, 315, transferCall},
	{"vmsplice", 278, 75, 316, transferCall},
	{"socketcall", noSuchCall, noSuchCall, 102, transferCall},
}

func kindOf(arch target.Arch, number int) callKind {
	for _, c := range fragileCalls {
		if arch == target.AMD64 && number == c.amd64 || arch == target.ARM64 && number == c.arm64 || arch == target.I386 && number == c.i386 {
			return c.kind
		}
	}
	return otherCall
}

func (k callKind) counted() bool { return k == writeCall || k == writevCall || k == sendfileCall }

// pipeBuf is the most that a pipe takes whole or not at all.
const pipeBuf = 4096

// harm takes any socket to have a timeout, since /proc does not tell.
func (k callKind) harm(task procfs.Task, args [6]uint64) harm {
	fd := int(int32(args[0]))
	switch k {
	case otherCall:
		return restarted
	case waitCall:
		return failed
	case readCall:
		if kind := task.FileType(fd); kind == unix.S_IFSOCK || kind == 0 {
			return failed
		}
		return restarted
	case recvCall, recvmsgCall:
		flags := args[3]
		if k == recvmsgCall {
			flags = args[2]
		}
		if flags&unix.MSG_WAITALL == 0 {
			return failed
		}
	case writeCall, writevCall:
		if kind := task.FileType(fd); kind == unix.S_IFREG || kind == unix.S_IFIFO && k == writeCall && args[2] <= pipeBuf {
			return restarted
		}
	}
	return cut
}

// harmIn judges by the kernel function in which a thread sleeps, where its call may not be read.
func harmIn(function string) harm {
	has := func(parts ...string) bool {
		for _, part := range parts {
			if strings.Contains(function, part) {
				return true
			}
		}
		return false
	}
	switch {
	case has("futex", "nanosleep", "poll_schedule", "do_sys_poll", "do_select", "do_wait", "pipe_read"):
		return restarted
	// Sockets and terminals sleep in wait_woken, to write and to read.
	case has("write", "send", "splice", "pipe_wait", "wait_memory", "wait_woken"):
		return cut
	}
	return failed
}
