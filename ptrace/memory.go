package ptrace

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Read fills buf from address a. It takes no lock and, unless it fails, does not allocate.
func (p *Process) Read(buf []byte, a target.Address) error {
	for {
		// Nothing keeps the id of a running thread from being reused. The first check
		// leaves its next owner alone, and the second proves whose bytes were read.
		if t := p.witness.Load(); p.owns(t) {
			n, errno := readMemory(t.tid, buf, a)
			if errno != unix.ESRCH && p.owns(t) {
				return p.readError(errno, a, n)
			}
			if p.isLive(t) { // a sandbox's ESRCH, which no other thread would cure
				return p.readError(errno, a, n)
			}
		}
		if err := p.replaceWitness(); err != nil {
			return err
		}
	}
}

// readMemory returns the number of bytes read, and why if that is not all of them.
func readMemory(tid procfs.PID, buf []byte, a target.Address) (target.Size, unix.Errno) {
	var done target.Size
	// A call is cut short at 2 GB as well as at a hole; the next call tells which it was.
	for len(buf) > 0 {
		local := unix.Iovec{Base: &buf[0]}
		local.SetLen(len(buf))
		remote := unix.RemoteIovec{Base: uintptr(a.Add(done)), Len: len(buf)}
		n, _, errno := unix.Syscall6(unix.SYS_PROCESS_VM_READV, uintptr(tid),
			uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
		if errno != 0 {
			return done, errno
		}
		if n == 0 {
			return done, unix.EFAULT
		}
		buf, done = buf[n:], done+target.Size(n)
	}
	return done, 0
}

func (p *Process) readError(errno unix.Errno, a target.Address, done target.Size) error {
	switch errno {
	case 0:
		return nil
	case unix.ESRCH:
		return p.exited()
	case unix.EPERM, unix.EACCES, unix.ENOSYS:
		return refusal(p.pid, errno)
	case unix.EFAULT:
		if done > 0 {
			return target.Errorf(target.ErrUnreadable, "process %d has no readable memory at %v, %d bytes into a read from %v", p.pid, a.Add(done), done, a)
		}
		return target.Errorf(target.ErrUnreadable, "process %d has no readable memory at %v", p.pid, a)
	}
	return fmt.Errorf("cannot read process %d at %v: %w", p.pid, a, errno)
}
