// Package target describes an address space that can be read from outside: a live process,
// a core file or a copy of either. It knows nothing of Java or of Linux.
//
// Only the root package, jsa, is promised to other programs. The names here may change in any release.
package target

import (
	"errors"
	"fmt"
	"os"
)

// The failures that every kind of target shares.
var (
	// ErrUnreadable means that the target does not hold the bytes asked for.
	ErrUnreadable = errors.New("unreadable memory")
	// ErrCorrupt means that the target's bytes do not form the structure that they should.
	// In a running process that may be a passing state.
	ErrCorrupt = errors.New("inconsistent JVM data")
	// ErrUnsupported means that the target is of a kind, or lacks a part, that the work needs.
	ErrUnsupported = errors.New("not supported on this JVM")
	// ErrNotFound means that the target does not exist, or no longer does.
	ErrNotFound = errors.New("no such target")
	// ErrAccess means that the system refused access to the target.
	ErrAccess = errors.New("access refused")
	// ErrTraced means that a debugger or another tracer holds a thread of the process. An error that matches it matches ErrAccess too.
	ErrTraced = errors.New("process is already traced")
	// ErrTimeLimit means that the target had to be let go before the work was done.
	ErrTimeLimit = errors.New("time limit reached")
)

// Errorf returns an error that prints only the formatted message, yet matches kind in errors.Is.
// A %w in the format wraps its operand as well.
func Errorf(kind error, format string, args ...any) error {
	return kindError{kind, fmt.Errorf(format, args...)}
}

type kindError struct{ kind, cause error }

func (e kindError) Error() string   { return e.cause.Error() }
func (e kindError) Unwrap() []error { return []error{e.kind, e.cause} }

// Memory is bytes at addresses. Implementations are safe for concurrent use.
type Memory interface {
	// Read fills all of p from address a, or fails. Missing bytes are never read as zeros.
	Read(p []byte, a Address) error
}

// Target is a process, seen from outside.
type Target interface {
	Memory
	Arch() Arch
	// Mappings lists the address space in ascending order.
	Mappings() ([]Mapping, error)
	// Threads lists the threads. Only a stopped target knows their registers.
	Threads() ([]Thread, error)
	// OpenMapped opens, read-only, the regular file behind a mapping. It may have been
	// replaced since it was mapped, so the caller checks that it is the same build.
	OpenMapped(m Mapping) (*os.File, error)
}

// Arch is an instruction set, named as GOARCH names it.
type Arch string

// The known instruction sets. All are little-endian.
const (
	AMD64 Arch = "amd64"
	ARM64 Arch = "arm64"
	I386  Arch = "386"
)

// PointerSize returns the width of an address.
func (a Arch) PointerSize() Size {
	if a == I386 {
		return 4
	}
	return 8
}

// Mapping is a run of pages with one origin and one protection.
type Mapping struct {
	Range
	Readable, Writable, Executable, Shared bool
	// Offset is where Start lies in the file.
	Offset Size
	// Path is the file, a name such as "[stack]", or empty for anonymous memory.
	Path string
	// Deleted is set when Path no longer names the file that is mapped.
	Deleted bool
	// Device and Inode together tell a file from all others. They are 0 where they are not known.
	Device, Inode uint64
}

// Thread is one kernel thread.
type Thread struct {
	// ID is the thread's id as the process itself knows it, inside its pid namespace.
	ID int
	// Registers is nil for a thread that is running or could not be stopped.
	Registers *Registers
}

// Registers is a thread's general-purpose registers.
type Registers struct {
	PC, SP, FP Address
	// Words is the whole set, in the order of an ELF NT_PRSTATUS note.
	Words []uint64
	// Vectors is the low words of the vector registers that are not 0, in no order. Compiled code spills to them.
	// It may be empty for a thread in a system call.
	Vectors []uint64
}

// NewRegisters names the registers in an NT_PRSTATUS register set. It returns nil if
// the set is too short for the architecture.
func NewRegisters(arch Arch, words []uint64) *Registers {
	at, ok := registerPositions[arch]
	if !ok || len(words) <= max(at.pc, at.sp, at.fp) {
		return nil
	}
	return &Registers{PC: Address(words[at.pc]), SP: Address(words[at.sp]), FP: Address(words[at.fp]), Words: words}
}

var registerPositions = map[Arch]struct{ pc, sp, fp int }{
	AMD64: {pc: 16, sp: 19, fp: 4},
	ARM64: {pc: 32, sp: 31, fp: 29},
	I386:  {pc: 12, sp: 15, fp: 5},
}
