//go:build !filesonly

package procfs

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// ThreadUsage returns the usage of a process's threads, by the ids that they have in its own pid
// namespace. A thread that exits meanwhile is left out.
func ThreadUsage(pid PID) (map[int]Usage, error) {
	clocks, err := OpenClocks(pid)
	if err != nil {
		return nil, err
	}
	threads, err := Threads(pid)
	if err != nil {
		return nil, err
	}
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &now); err != nil {
		return nil, err
	}
	all := make(map[int]Usage, len(threads))
	for _, thread := range threads {
		id, err := clocks.InnerID(thread)
		usage, found := Task{pid, thread}.usage(time.Duration(now.Nano()))
		if exact, gone := clocks.Thread(thread); found && err == nil && gone == nil {
			usage.CPU = exact
			all[id] = usage
		}
	}
	return all, nil
}

// usage has the CPU time in ticks.
func (t Task) usage(sinceBoot time.Duration) (Usage, bool) {
	// The fields of stat, counted from the one after the name. Times there are in ticks of USER_HZ.
	const user, system, nice, start, tick = 11, 12, 16, 19, 10 * time.Millisecond
	stat, _ := t.read("stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= start {
		return Usage{}, false
	}
	ticks := func(field int) time.Duration { return time.Duration(number(fields[field])) * tick }
	return Usage{CPU: ticks(user) + ticks(system), System: ticks(system), Age: sinceBoot - ticks(start), Nice: number(fields[nice])}, true
}

// Clocks reads the CPU time of a process and of its threads.
type Clocks struct {
	pid PID
	// exact is set where the kernel keeps a thread's time in nanoseconds, as most do.
	exact  bool
	nested bool
}

// OpenClocks holds nothing that must be closed.
func OpenClocks(pid PID) (Clocks, error) {
	status, err := Status(pid)
	// A kernel that does not keep the figures has no such file, or one of zeros.
	schedstat, _ := Task{pid, pid}.read("schedstat")
	return Clocks{pid: pid, exact: strings.Trim(schedstat, "0 \n") != "", nested: len(status.NamespaceIDs) > 1}, err
}

// Process returns the time of all threads, with those that have ended.
func (c Clocks) Process() (time.Duration, error) {
	// The clock's id is made as by clock_getcpuclockid(3).
	const kindBits, schedulerTime = 3, 2
	var now unix.Timespec
	if err := unix.ClockGettime(int32(^c.pid<<kindBits|schedulerTime), &now); errors.Is(err, unix.EINVAL) {
		return 0, classify(c.pid, unix.ESRCH)
	} else if err != nil {
		return 0, fmt.Errorf("cannot read the CPU time of process %d: %w", c.pid, err)
	}
	return time.Duration(now.Nano()), nil
}

// Thread returns the time of one thread. While it runs, that is up to a tick of the scheduler old.
func (c Clocks) Thread(thread PID) (time.Duration, error) {
	task := Task{c.pid, thread}
	if c.exact {
		schedstat, err := task.read("schedstat")
		nanoseconds, _, _ := strings.Cut(schedstat, " ")
		return time.Duration(number(nanoseconds)), err
	}
	usage, found := task.usage(0)
	if !found {
		return 0, classify(thread, unix.ESRCH)
	}
	return usage.CPU, nil
}

// System returns the part of a thread's time that was in the kernel, in whole ticks, or 0 if it has ended.
func (c Clocks) System(thread PID) time.Duration {
	usage, _ := Task{c.pid, thread}.usage(0)
	return usage.System
}

// InnerID returns the id that a thread has in the process's own pid namespace.
func (c Clocks) InnerID(thread PID) (int, error) {
	if !c.nested {
		return int(thread), nil
	}
	status, err := Status(thread)
	if n := len(status.NamespaceIDs); n > 0 {
		return status.NamespaceIDs[n-1], nil
	}
	return 0, cmp.Or(err, classify(thread, unix.ESRCH))
}
