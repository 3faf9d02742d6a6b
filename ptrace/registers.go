package ptrace

import (
	"debug/elf"
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// The sizes of NT_PRSTATUS register sets. The largest is arm64's.
const amd64RegisterBytes, maxRegisterBytes = 216, 272

// registerSet is a thread's registers as the kernel gives them, in the thread's own word size.
type registerSet struct {
	bytes   [maxRegisterBytes]byte
	size    int
	vectors []uint64
}

// fetch fails with ESRCH unless the thread is in a ptrace stop.
func (r *registerSet) fetch(tid procfs.PID) unix.Errno {
	size, errno := fetchSet(tid, elf.NT_PRSTATUS, r.bytes[:])
	if errno != 0 {
		return errno
	}
	// x86-64 shows which threads are in a system call. Those are nearly all, and have nothing in vector registers.
	if r.size = size; size == amd64RegisterBytes && int64(r.word(amd64Number)) < 0 {
		r.fetchVectors(tid, unix.NT_X86_XSTATE)
	} else if size == maxRegisterBytes {
		r.fetchVectors(tid, elf.NT_FPREGSET)
	}
	return 0
}

func (r *registerSet) fetchVectors(tid procfs.PID, set elf.NType) {
	// This holds the registers of AVX-512, and leaves out the tiles that follow.
	var state [2688]byte
	if size, errno := fetchSet(tid, set, state[:]); errno == 0 {
		r.vectors = target.VectorWords(state[:size])
	} else if set != elf.NT_FPREGSET {
		r.fetchVectors(tid, elf.NT_FPREGSET)
	}
}

func fetchSet(tid procfs.PID, set elf.NType, into []byte) (size int, errno unix.Errno) {
	vector := unix.Iovec{Base: &into[0], Len: uint64(len(into))}
	_, _, errno = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GETREGSET, uintptr(tid), uintptr(set), uintptr(unsafe.Pointer(&vector)), 0, 0)
	return int(vector.Len), errno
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
	registers := target.NewRegisters(arch, words)
	if registers != nil {
		registers.Vectors = r.vectors
	}
	return registers
}
