package profile

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/cputime"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/procfs"
)

// A thread works in bursts if it has slept burstSleeps times in judgedTime of its CPU time.
const burstSleeps, judgedTime = 5, 50 * time.Millisecond

// notCaught is the stack of the time that a thread has run outside the kernel, if no stop has found it there.
var notCaught = []stackfile.Frame{{Function: "[not caught at work]", Kind: stackfile.Mark}}

// debt is the CPU time of a thread that no sample stands for yet. A thread is stopped only when it owes a
// period or more, so one that is ready to run but gets no CPU is not sampled again at the same place.
//
// One that works in bursts is found where it waits for a CPU, mostly in a system call, however little it runs there.
// So its stacks in calls pay only for its time in the kernel, and the others only for the rest.
type debt struct {
	// These are readings of the thread's clock: at the start of the profile, the latest, and up to where it has been sampled.
	began, seen, paid time.Duration
	// These are the same for its time in the kernel.
	systemSeen, systemPaid time.Duration
	// ran is when the clock was last seen to have moved.
	ran time.Time

	bursts bool
	// judged is the clock when bursts was last settled, and sleeps the kernel's count then, plus the stops since.
	judged time.Duration
	sleeps int

	last, lastInCall []stackfile.Frame
}

// newDebt starts at a random part of a period, so that a thread which runs for less has its chance.
func newDebt(start procfs.Usage, period time.Duration) *debt {
	return &debt{began: start.CPU, seen: start.CPU, paid: start.CPU - rand.N(period), systemSeen: start.System, systemPaid: start.System}
}

// pay returns how many periods a stack stands for.
func (d *debt) pay(period time.Duration, inCall bool) int {
	owed := d.seen - d.paid
	if system := d.systemSeen - d.systemPaid; d.bursts && inCall {
		owed = min(owed, system)
	} else if d.bursts {
		owed -= system
	}
	owed = max(0, owed).Truncate(period)
	if d.paid += owed; d.bursts && inCall {
		d.systemPaid += owed
	}
	return int(owed / period)
}

func (s *stopper) openDebts() error {
	usage, err := procfs.ThreadUsage(s.pid)
	s.debts = map[int]*debt{}
	for id, u := range usage {
		s.debts[id] = newDebt(u, s.period())
	}
	if err == nil {
		s.clockAtStart, err = s.clocks.Process()
	}
	return err
}

func (s *stopper) isDue(t hotspot.Thread) bool {
	task := s.threads.Task(t.ID)
	clock, err := s.clocks.Thread(task)
	if err != nil {
		return false
	}
	d := s.debts[t.ID]
	// A clock that has gone back is that of a new thread with an old id.
	if d == nil || clock < d.seen {
		d = newDebt(procfs.Usage{}, s.period())
		s.debts[t.ID] = d
	}
	moved := clock != d.seen
	if moved {
		d.seen, d.ran = clock, time.Now()
	}
	// One that runs little must be caught early, to have a stack for what it owes at the end.
	if d.seen-d.paid < s.period() && (!moved || d.last != nil) {
		return false
	}
	if stale := d.judged == 0 || clock-d.judged >= judgedTime; stale || t.State != hotspot.ThreadInJava {
		// The JVM takes a thread that sleeps in a native call to be running.
		status, err := procfs.Status(task)
		if err != nil || status.State != procfs.Running {
			return false
		}
		if stale {
			d.bursts = time.Duration(status.Sleeps-d.sleeps)*judgedTime >= burstSleeps*max(clock-d.judged, judgedTime)
			// A young thread is judged again each time.
			if clock >= judgedTime {
				d.judged, d.sleeps = clock, status.Sleeps
			}
			if !d.bursts {
				d.systemPaid = s.clocks.System(task)
			}
		}
	}
	if d.sleeps++; d.bursts {
		d.systemSeen = s.clocks.System(task)
	}
	return true
}

// lately counts the threads that have run in the last second.
func (s *stopper) lately() (n int) {
	since := time.Now().Add(-time.Second)
	for _, d := range s.debts {
		if d.ran.After(since) {
			n++
		}
	}
	return n
}

// reconcile puts what each thread still owes down to its last stacks.
func (s *stopper) reconcile(account Account) {
	if s.Wall {
		return
	}
	usage, _ := procfs.ThreadUsage(s.pid) // one that has ended keeps its last reading
	var all, uncaught time.Duration
	for _, t := range account.Threads {
		cpu, d := time.Duration(t.CPUSeconds*float64(time.Second)), s.debts[t.NativeID]
		if s.shows(t.Kind) {
			all += cpu
		}
		if d == nil {
			d = newDebt(procfs.Usage{}, s.period())
		}
		d.seen, d.systemSeen = d.began+cpu, max(d.systemSeen, usage[t.NativeID].System)
		_, alive := usage[t.NativeID]
		switch {
		case d.last != nil || d.lastInCall != nil:
			s.settle(t.Name, d)
		case alive && s.shows(t.Kind):
			// What is short of a period is carried over to the next thread.
			uncaught += cpu
			weight := int(uncaught / s.period())
			s.add(t.Name, notCaught, weight)
			uncaught, s.rough = uncaught%s.period(), s.rough+weight
		}
	}
	if s.Thread == "" {
		all = max(all, time.Duration(account.Shares[cputime.Java]*account.CPUSeconds*float64(time.Second)))
	}
	s.missed(all-time.Duration(s.result.Samples+s.result.Lost)*s.period(), all, s.view.Incomplete, "since its threads ended before they could be stopped")
	const fewest = 10
	if s.rough >= fewest && float64(s.rough) > toleratedUnsampled*float64(s.result.Samples) {
		s.view.Warn(fmt.Sprintf("%d of %d samples are of threads that work in short bursts, which ptrace seldom catches at work: "+
			"the shares of their methods are rough, those of system calls most of all. Perf events have no such bias", s.rough, s.result.Samples))
	}
}

func (s *stopper) settle(thread string, d *debt) {
	inCall, other := d.lastInCall, d.last
	if inCall == nil {
		inCall = inKernel
	}
	if other == nil {
		other = notCaught
	}
	before := s.result.Samples
	if d.bursts {
		s.add(thread, inCall, d.pay(s.period(), true))
	}
	if s.add(thread, other, d.pay(s.period(), false)); d.bursts {
		s.rough += s.result.Samples - before
	}
}
