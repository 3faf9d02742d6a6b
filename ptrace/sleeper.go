package ptrace

import (
	"errors"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// ErrWoke means that a thread which was not stopped, so as not to harm its system call, may have run while memory was read.
var ErrWoke = errors.New("a thread that was left asleep has woken")

// sleeper is a thread that is left in its system call, with what will prove that it has stayed there.
type sleeper struct {
	task procfs.Task
	// call is zero where it may not be read.
	call procfs.Call
	// switches is how often the thread had left a CPU. Linux never gives 0 for one that sleeps.
	switches int
	// writes is how many had returned before this one, if counted is set.
	writes  int
	counted bool
}

// stamp takes the counts. It is false if the thread is no longer where it was seen.
func (s *sleeper) stamp(status procfs.ProcessStatus, kind callKind) bool {
	s.switches = status.Sleeps + status.Preemptions
	if kind.counted() {
		s.writes, _, s.counted = s.task.Writes()
	}
	return status.State.Asleep() && s.inSameCall()
}

func (s *sleeper) inSameCall() bool {
	if s.call.PC == 0 {
		return true
	}
	call, waits, _ := s.task.Call()
	return waits && call == s.call
}

// stayed reports whether the thread is proved to have run no user code since its stamp.
func (s *sleeper) stayed() bool {
	if s.counted {
		// A write wakes whenever its reader makes room, and that does not matter until it returns.
		writes, _, known := s.task.Writes()
		return known && writes == s.writes
	}
	// The kernel tells the call only once the thread is off its CPU, and so once its last switch is counted.
	if !s.inSameCall() {
		return false
	}
	status, err := procfs.Status(s.task.Thread)
	return err == nil && status.State.Asleep() && s.switches != 0 && status.Sleeps+status.Preemptions == s.switches
}

// registers has only the stack pointer and the program counter. It is nil where the call may not be read.
func (s *sleeper) registers(arch target.Arch) *target.Registers {
	if s.call.PC == 0 {
		return nil
	}
	return target.RegistersAt(arch, s.call.PC, s.call.SP)
}

// sleeperMemory fails a read that the thread may have disturbed.
type sleeperMemory struct {
	target.Memory
	sleeper *sleeper
}

func (m sleeperMemory) Read(buf []byte, a target.Address) error {
	if err := m.Memory.Read(buf, a); err != nil || m.sleeper.stayed() {
		return err
	}
	return ErrWoke
}
