package ptrace

import (
	"encoding/binary"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Cut is a blocking write that returned early because its thread was stopped.
type Cut struct {
	// Thread is the id by which the process knows it.
	Thread         int
	Written, Asked uint64
}

// TakeCuts returns the writes that were cut since it was last called.
func (c *Care) TakeCuts() []Cut {
	cuts := c.cuts
	c.cuts = nil
	return cuts
}

// The positions in an NT_PRSTATUS register set of a system call's number, result and arguments.
const (
	amd64Number, amd64Result = 15, 10
	arm64Number, arm64Result = 8, 0
)

var amd64Args = [6]int{14, 13, 12, 7, 9, 8}

// returning gives the call from which a stopped thread was about to return, and its result.
// arm64 keeps neither the first argument nor a sign of the call, so there it must be one that was seen to block.
func (c *Care) returning(arch target.Arch, tid procfs.PID, r *registerSet) (call procfs.Call, result int64, ok bool) {
	switch h := c.habits[tid]; {
	case r.size == 0:
	case arch == target.AMD64:
		call.Number = int(int64(r.word(amd64Number)))
		for i, at := range amd64Args {
			call.Args[i] = r.word(at)
		}
		return call, int64(r.word(amd64Result)), true
	case arch == target.ARM64 && h != nil && h.blocks:
		call = h.blocked
		for i := 1; i < len(call.Args); i++ {
			call.Args[i] = r.word(i)
		}
		return call, int64(r.word(arm64Result)), r.decode(arch).PC == call.PC && int(r.word(arm64Number)) == call.Number
	}
	return call, 0, false
}

// wasAsleep reports whether the stop broke into a system call. On arm64 the kernel has rewound the call by then, and left no sign.
func (r *registerSet) wasAsleep(arch target.Arch) bool {
	const firstRestart, lastRestart = 512, 516
	if arch != target.AMD64 || int64(r.word(amd64Number)) < 0 {
		return false
	}
	errno := -r.word(amd64Result)
	return errno == uint64(unix.EINTR) || firstRestart <= errno && errno <= lastRestart
}

// inCall reports whether the thread stopped on its way out of a system call.
func (r *registerSet) inCall(arch target.Arch, mem target.Memory) bool {
	const svc = "\x01\x00\x00\xd4"
	if arch != target.ARM64 {
		return arch == target.AMD64 && int64(r.word(amd64Number)) >= 0
	}
	before := make([]byte, len(svc))
	return mem.Read(before, r.decode(arch).PC-target.Address(len(svc))) == nil && string(before) == svc
}

// noteCut looks for a cut write in the registers of a thread that has stopped.
func (c *Care) noteCut(p *Process, h *heldThread) {
	call, result, ok := c.returning(p.arch, h.tid, &h.registers)
	if !ok || result <= 0 {
		return
	}
	kind := kindOf(p.arch, call.Number)
	var asked uint64
	switch {
	case kind == writeCall, kind == sendCall && call.Args[3]&unix.MSG_DONTWAIT == 0:
		asked = call.Args[2]
	case kind == writevCall:
		asked = vectorSize(threadMemory{p, h.tid}, target.Address(call.Args[1]), call.Args[2])
	}
	if uint64(result) >= asked {
		return
	}
	s := c.subject(p, h.tid)
	if s.NonBlocking(int(int32(call.Args[0]))) || kind.harm(s.Task, call.Args) != cut {
		return
	}
	if activity := s.activity(); activity == Harmless || activity == Resuming || stoppedForJobControl(h.tid) {
		return
	}
	s.habit().blocks = true
	c.cuts = append(c.cuts, Cut{Thread: s.id, Written: uint64(result), Asked: asked})
}

func stoppedForJobControl(tid procfs.PID) bool {
	event, signal := stopReason(tid)
	return event == unix.PTRACE_EVENT_STOP && signal != unix.SIGTRAP
}

// vectorSize sums the lengths in an array of struct iovec.
func vectorSize(mem target.Memory, at target.Address, count uint64) (size uint64) {
	const maxCount, entry, length = 1024, 16, 8
	vector := make([]byte, min(count, maxCount)*entry)
	if mem.Read(vector, at) != nil {
		return 0
	}
	for ; len(vector) > 0; vector = vector[entry:] {
		size += binary.LittleEndian.Uint64(vector[length:])
	}
	return size
}
