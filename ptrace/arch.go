package ptrace

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// machineOffset is the same in 32-bit and 64-bit ELF headers.
const machineOffset = unsafe.Offsetof(elf.Header64{}.Machine)

var archOfMachine = map[elf.Machine]target.Arch{
	elf.EM_X86_64:  target.AMD64,
	elf.EM_AARCH64: target.ARM64,
	elf.EM_386:     target.I386,
}

// readArch reads the ELF header of the first file whose code is mapped. It reads it from memory,
// because cap_sys_ptrace alone opens neither another user's auxv nor a private executable.
func (p *Process) readArch() (target.Arch, error) {
	var first target.Mapping
	for m, err := range procfs.EachMapping(p.witness.Load().tid) {
		if err != nil {
			return "", p.explain(err)
		}
		if m.Offset == 0 && m.Inode != 0 {
			first = m
		}
		if !m.Executable || m.Inode == 0 || m.Inode != first.Inode {
			continue
		}
		var header [machineOffset + 2]byte
		if err := p.Read(header[:], first.Start); err != nil && !errors.Is(err, target.ErrUnreadable) {
			return "", err
		}
		if string(header[:len(elf.ELFMAG)]) != elf.ELFMAG {
			continue
		}
		machine := elf.Machine(binary.LittleEndian.Uint16(header[machineOffset:]))
		if arch, ok := archOfMachine[machine]; ok {
			return arch, nil
		}
		return "", fmt.Errorf("process %d runs code for %v, which is not supported", p.pid, machine)
	}
	// A process in the middle of execve has no code yet.
	return target.Arch(runtime.GOARCH), nil
}
