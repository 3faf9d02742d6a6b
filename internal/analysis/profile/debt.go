package profile

import (
	"math/rand/v2"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/cputime"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/ptrace"
)

// debt is the CPU time of a thread that no sample stands for yet. A thread is stopped only when it owes a
// period or more, so one that is ready to run but gets no CPU is not sampled again at the same place.
type debt struct {
	// These are readings of the thread's clock: at the start of the profile, the latest, and up to where it has been sampled.
	began, seen, paid time.Duration
	// ran is when the clock was last seen to have moved.
	ran time.Time
	// sleeps is the kernel's count, and slept is set if it has grown by more than a stop since the last look.
	sleeps int
	slept  bool
	last   []stackfile.Frame
}

// newDebt starts at a random part of a period, so that a thread which runs for less has its chance.
func newDebt(clock, period time.Duration) *debt {
	return &debt{began: clock, seen: clock, paid: clock - rand.N(period)}
}

// pay returns how many periods are owed.
func (d *debt) pay(period time.Duration) int {
	owed := max(0, d.seen-d.paid) / period
	d.paid += owed * period
	return int(owed)
}

func (s *stopper) openDebts() error {
	usage, err := procfs.ThreadUsage(s.pid)
	s.debts = map[int]*debt{}
	for id, u := range usage {
		s.debts[id] = newDebt(u.CPU, s.period())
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
		d = newDebt(0, s.period())
		s.debts[t.ID] = d
	}
	if clock != d.seen {
		d.seen, d.ran = clock, time.Now()
	}
	if d.seen-d.paid < s.period() {
		return false
	} else if t.State == hotspot.ThreadInJava {
		return true
	}
	// The JVM takes a thread that sleeps in a native call to be running.
	status, err := procfs.Status(task)
	d.sleeps, d.slept = status.Sleeps, status.Sleeps > d.sleeps+1
	return err == nil && status.State == procfs.Running
}

// wasWorking is false for a thread that was asleep. One that sleeps often also waits for a CPU in its system calls, far longer than it runs there.
func (s *stopper) wasWorking(t hotspot.Thread, sample ptrace.Sample) bool {
	return !sample.Asleep && (!sample.QueuedInCall || !s.debts[t.ID].slept)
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

// reconcile puts what each thread still owes down to its last stack. One that was never caught at work has none.
func (s *stopper) reconcile(account Account) {
	if s.Wall {
		return
	}
	var all time.Duration
	for _, t := range account.Threads {
		cpu := time.Duration(t.CPUSeconds * float64(time.Second))
		if s.shows(t.Kind) {
			all += cpu
		}
		if d := s.debts[t.NativeID]; d != nil && d.last != nil {
			d.seen = d.began + cpu
			s.add(t.Name, d.last, d.pay(s.period()))
		}
	}
	if s.Thread == "" {
		all = max(all, time.Duration(account.Shares[cputime.Java]*account.CPUSeconds*float64(time.Second)))
	}
	s.missed(all-time.Duration(s.result.Samples+s.result.Lost)*s.period(), all, "since its threads were never at work when they could be stopped")
}
