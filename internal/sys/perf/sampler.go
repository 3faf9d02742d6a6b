// Package perf has the kernel copy the registers and the stack of a process's threads, once in each period of
// their CPU time. No thread is stopped or sent a signal. All of it ends when this process does.
package perf

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

const (
	// inheritThread keeps events from passing to child processes. It came in Linux 5.13.
	inheritThread = 1 << 35
	inherit       = unix.PerfBitInherit | inheritThread

	// An event takes a descriptor, and about 2 KB of the kernel's memory.
	maxEvents, spareDescriptors = 1 << 16, 64
	// shortestPeriod bounds the cost of an event's first period, which a thread that inherits it keeps.
	shortestPeriod = time.Millisecond
)

// ErrFull means that there is no room for the events of another thread.
var ErrFull = errors.New("there are too few descriptors for so many threads and processors")

// Sampler owns an event for each watched thread on each processor that the process may use. A ring for each
// thread would not fit in the memory that a user may lock, and new threads could not inherit such events.
type Sampler struct {
	pid     procfs.PID
	period  time.Duration
	machine machine
	attr    unix.PerfEventAttr
	rings   []*ring
	events  map[uint64]*event
	room    int
	// sources gives, for each thread, the one whose events count for it. It may have inherited others as well.
	sources map[procfs.PID]procfs.PID
	names   map[procfs.PID]string

	interval time.Duration
	// Of the records that were read, kept were passed on. For missed there was no room.
	read, kept, missed int
}

type event struct {
	fd     int
	thread procfs.PID
	phase  phase
}

// phase is how far an event is past its first period. That is of random length: otherwise a thread that spreads
// a little work over many processors would never be sampled.
type phase int

const (
	waiting phase = iota
	fired
	steady
)

// Open prepares to sample a process, but watches no thread yet. An error says why the kernel will not.
func Open(pid procfs.PID, period time.Duration) (*Sampler, error) {
	s := &Sampler{pid: pid, period: period, machine: machines[target.Arch(runtime.GOARCH)], interval: shortestInterval,
		events: map[uint64]*event{}, sources: map[procfs.PID]procfs.PID{}, names: map[procfs.PID]string{}}
	// To the kernel, 0 is this process and -1 is every process.
	if pid <= 0 {
		return nil, target.Errorf(target.ErrNotFound, "no process has pid %d", pid)
	}
	cpus, err := processorsOf(pid)
	if err != nil {
		return nil, err
	}
	var files unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &files); err != nil {
		return nil, err
	}
	s.room = int(min(files.Cur, maxEvents)) - spareDescriptors - len(cpus)
	thread := procfs.LiveThread(pid)
	if err := s.negotiate(thread, cpus[0]); err != nil {
		return nil, explain(err)
	}
	if err := s.mapRings(thread, cpus); err != nil {
		return nil, err
	}
	return s, nil
}

func processorsOf(pid procfs.PID) (cpus []int, err error) {
	threads, err := procfs.Threads(pid)
	var all, allowed unix.CPUSet
	for _, thread := range threads {
		if unix.SchedGetaffinity(int(thread), &allowed) == nil {
			for i := range all {
				all[i] |= allowed[i]
			}
		}
	}
	for cpu := 0; len(cpus) < all.Count(); cpu++ {
		if all.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	if err == nil && len(cpus) == 0 {
		err = errors.New("the kernel does not say which processors the process may use")
	}
	return cpus, err
}

// negotiate finds the most that this kernel allows.
func (s *Sampler) negotiate(thread procfs.PID, cpu int) error {
	s.attr = unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CPU_CLOCK, Size: uint32(unsafe.Sizeof(s.attr)),
		Sample: uint64(s.period), Sample_type: sampleType, Sample_regs_user: s.machine.mask, Sample_stack_user: smallStack,
		Bits: unix.PerfBitDisabled | unix.PerfBitComm | inherit,
	}
	for {
		fd, err := open(s.attr, thread, cpu)
		switch {
		case err == nil:
			return unix.Close(fd)
		case errors.Is(err, unix.EINVAL) && s.attr.Bits&inherit != 0:
			s.attr.Bits &^= inherit
		case errors.Is(err, unix.EACCES) && s.SeesKernel():
			s.attr.Bits |= unix.PerfBitExcludeKernel
		default:
			return err
		}
	}
}

func open(attr unix.PerfEventAttr, thread procfs.PID, cpu int) (fd int, err error) {
	return unix.PerfEventOpen(&attr, int(thread), cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
}

func explain(err error) error {
	setting, _ := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	paranoid := 0
	_, _ = fmt.Sscan(string(setting), &paranoid) // a kernel without perf events has no such file
	self, _ := procfs.CredentialsOf(procfs.PID(os.Getpid()))
	switch {
	case errors.Is(err, unix.EACCES) && paranoid > 2:
		return fmt.Errorf("kernel.perf_event_paranoid is %s, which keeps perf events for root", strings.TrimSpace(string(setting)))
	case self.Seccomp && (errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS)):
		return errors.New("a seccomp filter forbids perf_event_open, as a container's does without CAP_PERFMON")
	}
	return fmt.Errorf("the kernel refuses perf events (%w)", err)
}

// SeesKernel is false where a thread is not sampled while it runs in the kernel.
func (s *Sampler) SeesKernel() bool { return s.attr.Bits&unix.PerfBitExcludeKernel == 0 }

// Processors is how many events each thread takes.
func (s *Sampler) Processors() int { return len(s.rings) }

// Room is how many more threads can be watched.
func (s *Sampler) Room() int { return max(s.room-len(s.events), 0) / len(s.rings) }

// Covers reports whether a thread is watched, or has been seen to have inherited events.
func (s *Sampler) Covers(thread procfs.PID) bool { return s.sources[thread] != 0 }

// Covered lists those threads.
func (s *Sampler) Covered() []procfs.PID { return slices.Collect(maps.Keys(s.sources)) }

// Watch samples a thread of the process from now on and, from Linux 5.13 on, the threads that it starts. One that has ended is no error.
func (s *Sampler) Watch(thread procfs.PID) error {
	if s.Room() == 0 {
		return ErrFull
	}
	if _, err := os.Stat(s.pid.Path("task/" + thread.String())); err != nil {
		return nil //nolint:nilerr // It has ended, and its id may be another process's.
	}
	s.sources[thread] = thread
	for _, r := range s.rings {
		if err := s.watchOn(thread, r); errors.Is(err, unix.ESRCH) {
			return nil
		} else if err != nil {
			return explain(err)
		}
	}
	return nil
}

func (s *Sampler) watchOn(thread procfs.PID, r *ring) error {
	// Raising only the draws that are too short keeps the chance of a sample in step with the time run.
	attr := s.attr
	attr.Sample = uint64(max(rand.N(s.period), min(shortestPeriod, s.period)))
	// An event that starts disabled could be inherited so.
	attr.Bits &^= unix.PerfBitDisabled
	fd, err := open(attr, thread, r.cpu)
	if err != nil {
		return err
	}
	var id uint64
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.PERF_EVENT_IOC_ID, uintptr(unsafe.Pointer(&id))); errno != 0 {
		return errors.Join(errno, unix.Close(fd))
	}
	s.events[id] = &event{fd: fd, thread: thread}
	return unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_OUTPUT, r.fd)
}

// settle gives an event its lasting period. Each is a little off, so as not to fall in with a rhythm of the program.
func (s *Sampler) settle(e *event) {
	spread := s.period / 16
	period := uint64(s.period - spread/2 + rand.N(spread+1))
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(e.fd), unix.PERF_EVENT_IOC_PERIOD, uintptr(unsafe.Pointer(&period))); errno == 0 {
		e.phase = steady
	}
}

// Close removes the events, inherited ones too.
func (s *Sampler) Close() {
	for _, e := range s.events {
		_ = unix.Close(e.fd)
	}
	for _, r := range s.rings {
		r.close()
	}
	s.events, s.rings = nil, nil
}
