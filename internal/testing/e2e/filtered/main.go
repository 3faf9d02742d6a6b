// Command filtered becomes the program in its arguments, under a seccomp filter that denies one system call.
package main

import (
	"log"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

var calls = map[string]uint32{"ptrace": unix.SYS_PTRACE, "process_vm_readv": unix.SYS_PROCESS_VM_READV, "perf_event_open": unix.SYS_PERF_EVENT_OPEN}

func main() {
	if len(os.Args) < 3 || calls[os.Args[1]] == 0 {
		log.Fatal("usage: filtered ptrace|process_vm_readv|perf_event_open PROGRAM [ARGUMENT...]")
	}
	// A filter belongs to one thread.
	runtime.LockOSThread()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: calls[os.Args[1]], Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		log.Fatal(err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		log.Fatal(errno)
	}
	log.Fatal(unix.Exec(os.Args[2], os.Args[2:], os.Environ()))
}
