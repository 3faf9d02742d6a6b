//go:build !filesonly

package procfs

import (
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// ThreadUsage returns the usage of a process's threads, by the ids that they have in its own pid
// namespace. A thread that exits meanwhile is left out.
func ThreadUsage(pid PID) (map[int]Usage, error) {
	process, err := Status(pid)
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
		id := int(thread)
		if len(process.NamespaceIDs) > 1 {
			status, err := Status(thread)
			if err != nil || len(status.NamespaceIDs) == 0 {
				continue
			}
			id = status.NamespaceIDs[len(status.NamespaceIDs)-1]
		}
		if usage, ok := usageIn(pid.Path("task/"+thread.String()), time.Duration(now.Nano())); ok {
			all[id] = usage
		}
	}
	return all, nil
}

func usageIn(dir string, sinceBoot time.Duration) (Usage, bool) {
	// The fields of stat, counted from the one after the name. Times there are in ticks of USER_HZ.
	const user, system, nice, start, tick = 11, 12, 16, 19, 10 * time.Millisecond
	stat, _ := os.ReadFile(dir + "/stat")
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= start {
		return Usage{}, false
	}
	ticks := func(field int) time.Duration { return time.Duration(number(fields[field])) * tick }
	usage := Usage{CPU: ticks(user) + ticks(system), Age: sinceBoot - ticks(start), Nice: number(fields[nice])}
	// Most kernels also keep the time in nanoseconds.
	schedstat, _ := os.ReadFile(dir + "/schedstat")
	first, _, _ := strings.Cut(string(schedstat), " ")
	if exact, _ := strconv.ParseInt(first, 10, 64); exact > 0 {
		usage.CPU = time.Duration(exact)
	}
	return usage, true
}
