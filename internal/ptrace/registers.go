package ptrace

import (
	"debug/elf"
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/procfs"
	"github.com/jsa-tools/jsa/internal/target"
)

// maxRegisterBytes is the size of the largest NT_PRSTATUS register set, arm64's.
const maxRegisterBytes = 272

// registerSet is a thread's registers as the kernel gives them, in the thread's own word size.
type registerSet struct {
	bytes [maxRegisterBytes]byte
	size  int
}

// fetch fails with ESRCH unless the thread is in a ptrace stop.
func (r *registerSet) fetch(tid procfs.PID) unix.Errno {
	into := unix.Iovec{Base: &r.bytes[0], Len: maxRegisterBytes}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GETREGSET, uintptr(tid),
		uintptr(elf.NT_PRSTATUS), uintptr(unsafe.Pointer(&into)), 0, 0)
	if errno == 0 {
		r.size = int(into.Len)
	}
	return errno
}

// word is for a 64-bit thread.
func (r *registerSet) word(i int) uint64 { return binary.LittleEndian.Uint64(r.bytes[8*i:]) }

// decode returns nil for a set that was never fetched.
func (r *registerSet) decode(arch target.Arch) *target.Registers {
	width := int(arch.PointerSize())
	words := make([]uint64, r.size/width)
	for i := range words {
		var word [8]byte
		copy(word[:width], r.bytes[i*width:])
		words[i] = binary.LittleEndian.Uint64(word[:])
	}
	return target.NewRegisters(arch, words)
}
