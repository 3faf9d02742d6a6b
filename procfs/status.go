package procfs

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// State is the scheduler's letter for what a thread is doing.
type State byte

// The states of proc_pid_status(5).
const (
	Running         State = 'R'
	Sleeping        State = 'S'
	Uninterruptible State = 'D'
	Stopped         State = 'T'
	TracingStop     State = 't'
	Zombie          State = 'Z'
	Dead            State = 'X'
)

func (s State) String() string { return string(rune(s)) }

// Exited reports whether the thread will never run again.
func (s State) Exited() bool { return s == Zombie || s == Dead }

// Asleep reports whether the thread waits in the kernel for something other than a CPU, a signal to go on or a tracer.
func (s State) Asleep() bool { return s == Sleeping || s == Uninterruptible }

// ProcessStatus is what /proc/PID/status says about a process or one of its threads.
type ProcessStatus struct {
	// Name is the thread's short name, at first that of the executable.
	Name  string
	State State
	// Process is the process that the thread belongs to.
	Process PID
	Parent  PID
	// Tracer is the thread that traces this one. It is 0 if there is none, and also if
	// the tracer is outside the caller's pid namespace.
	Tracer PID
	// UID and GID are the effective ids.
	UID, GID int
	Threads  int
	// NamespaceIDs is the thread's id in each nested pid namespace, from the caller's to
	// the thread's own. It is empty before Linux 4.1.
	NamespaceIDs []int
	// HasMemory is false for a kernel thread, and for any thread from early in its exit.
	HasMemory    bool
	KernelThread bool
	// Sleeps and Preemptions count the times that the thread has left a CPU.
	Sleeps, Preemptions int
}

// kthreadd is the parent of all other kernel threads.
const kthreadd PID = 2

// Status returns the status of a process or thread.
func Status(pid PID) (ProcessStatus, error) {
	text, err := os.ReadFile(pid.Path("status"))
	if err != nil {
		return ProcessStatus{}, classify(pid, err)
	}
	s := parseStatus(string(text))
	if s.State == 0 {
		return ProcessStatus{}, fmt.Errorf("%s gives no state", pid.Path("status"))
	}
	return s, nil
}

func parseStatus(text string) ProcessStatus {
	var s ProcessStatus
	saysKthread := false
	for line := range strings.SplitSeq(text, "\n") {
		key, value, _ := strings.Cut(line, ":\t")
		if value == "" {
			continue
		}
		switch key {
		case "Name":
			s.Name = value
		case "State":
			s.State = State(value[0])
		case "Tgid":
			s.Process = PID(number(value))
		case "PPid":
			s.Parent = PID(number(value))
		case "TracerPid":
			s.Tracer = PID(number(value))
		case "Uid":
			s.UID = effectiveID(value)
		case "Gid":
			s.GID = effectiveID(value)
		case "Threads":
			s.Threads = number(value)
		case "NSpid":
			for id := range strings.FieldsSeq(value) {
				s.NamespaceIDs = append(s.NamespaceIDs, number(id))
			}
		case "VmSize":
			s.HasMemory = true
		case "voluntary_ctxt_switches":
			s.Sleeps = number(value)
		case "nonvoluntary_ctxt_switches":
			s.Preemptions = number(value)
		case "Kthread":
			saysKthread, s.KernelThread = true, value == "1"
		}
	}
	if !saysKthread { // before Linux 6.4
		s.KernelThread = !s.HasMemory && !s.State.Exited() && (s.Process == kthreadd || s.Parent == kthreadd)
	}
	return s
}

// effectiveID picks from the real, effective, saved and file-system ids.
func effectiveID(ids string) int {
	_, rest, _ := strings.Cut(ids, "\t")
	effective, _, _ := strings.Cut(rest, "\t")
	return number(effective)
}

// number parses digits that the kernel wrote.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// Ancestors returns the parent of a process, its parent and so on, as far as they are in sight.
func Ancestors(pid PID) (ancestors []PID) {
	const maxGenerations = 64
	for range maxGenerations {
		status, err := Status(pid)
		if pid = status.Parent; err != nil || pid == 0 {
			break
		}
		ancestors = append(ancestors, pid)
	}
	return ancestors
}
