package ptrace

import (
	"errors"
	"slices"
	"time"

	"github.com/jsa-tools/jsa/internal/procfs"
	"github.com/jsa-tools/jsa/internal/target"
)

// Activity is what a process's own records say that a thread is doing. The kernel says nothing
// of a thread that runs, and asking it about each one that sleeps would lengthen the pause by half.
type Activity int

const (
	// Unknown leaves it to the kernel's word.
	Unknown Activity = iota
	// Harmless code makes no system call that minds an interrupt.
	Harmless
	// Resuming code writes, and goes on after a short count.
	Resuming
	// Writing code writes, and may lose data by a short count.
	Writing
)

// Advice tells what a thread is doing at this instant. It is asked just before each interrupt,
// with the id by which the process knows the thread.
type Advice func(mem target.Memory, id int) Activity

// Care decides which threads may be interrupted, and learns from one stop for the next.
// The zero value goes by the kernel's word alone. It serves one stop or sampler at a time.
type Care struct {
	Advice Advice
	// LastTry keeps a stop going although a thread runs. [Stop.Loose] then names it.
	LastTry bool

	// ids holds the process's own ids, which differ from ours if it has a pid namespace.
	ids    map[procfs.PID]int
	habits map[procfs.PID]*habit
	// spoiled counts the stops that a thread has spoiled by running.
	spoiled int
	cuts    []Cut
}

// habit is what has been seen of a thread that writes, or that was left asleep.
type habit struct {
	// blocked is the last write in which it slept, and blocks is set if there was one.
	blocked procfs.Call
	blocks  bool
	// switches is the count at which it was first left asleep.
	switches int
	// gaps is how often it was seen between two writes.
	gaps int
	// It has not slept since awake, when it had these counts.
	awake          time.Time
	sleeps, writes int
}

func (c *Care) habit(tid procfs.PID) *habit {
	if c.habits == nil {
		c.habits = map[procfs.PID]*habit{}
	}
	if c.habits[tid] == nil {
		c.habits[tid] = &habit{}
	}
	return c.habits[tid]
}

// Study prepares a stop, so that the pause need not pay for it. It watches the suspects that are
// running for a moment, since only a thread that sleeps shows its call.
func (c *Care) Study(p *Process, suspects []int) { c.study(p, c.translate(p, suspects)) }

func (c *Care) study(p *Process, tids []procfs.PID) {
	const unknownTime, writingTime = 2 * time.Millisecond, 2 * sleeplessTime
	for began := time.Now(); ; nap(time.Since(began) / 8) {
		tids = slices.DeleteFunc(tids, func(tid procfs.PID) bool {
			switch activity := c.advise(p, tid); activity {
			case Harmless:
				return c.habits[tid] == nil || c.calm(p, tid)
			case Resuming:
				return true
			case Writing:
				verdict, _ := c.examine(p, tid, activity)
				return verdict != lookAgain || c.habit(tid).blocks
			default:
				_, seen := c.examine(p, tid, activity)
				return seen != nil || time.Since(began) > unknownTime
			}
		})
		if len(tids) == 0 || time.Since(began) > writingTime {
			return
		}
	}
}

// translate learns the ids of all threads, and returns ours for some of them.
func (c *Care) translate(p *Process, ids []int) (tids []procfs.PID) {
	all, _ := p.listThreads()
	known, outer := make(map[procfs.PID]int, len(all)), make(map[int]procfs.PID, len(all))
	for _, tid := range all {
		if id, err := c.ownID(p, tid); err == nil {
			known[tid], outer[id] = id, tid
		}
	}
	c.ids = known
	for _, id := range ids {
		// An id comes from the target's memory, and could name any process.
		if tid, found := outer[id]; found {
			tids = append(tids, tid)
		}
	}
	return tids
}

func (c *Care) ownID(p *Process, tid procfs.PID) (int, error) {
	if id, known := c.ids[tid]; known {
		return id, nil
	}
	return p.ownID(tid)
}

func (c *Care) advise(p *Process, tid procfs.PID) Activity {
	if c.Advice == nil {
		return Unknown
	}
	id, err := c.ownID(p, tid)
	if err != nil {
		return Unknown
	}
	return c.Advice(threadMemory{p, tid}, id)
}

// verdict is what to do with a thread. It holds for some microseconds.
type verdict int

const (
	interrupt verdict = iota
	leaveAsleep
	// lookAgain is for a thread that runs in a write, or between two.
	lookAgain
)

// judge gives the sleeper too, if the thread is to be left asleep. wary is for a thread that was in a write just now.
func (c *Care) judge(p *Process, tid procfs.PID, wary bool) (verdict, *sleeper) {
	activity := c.advise(p, tid)
	if activity != Harmless {
		return c.examine(p, tid, activity)
	}
	if h := c.habits[tid]; (wary || h != nil && h.blocks) && !c.calm(p, tid) {
		return lookAgain, nil
	}
	return interrupt, nil
}

// calm reports whether a thread stays out of writes for a while. An interrupt takes about as long to
// arrive as one look, and a thread that goes straight from one write to the next would be in the next by then.
func (c *Care) calm(p *Process, tid procfs.PID) bool {
	const looks = 32
	for range looks {
		if c.advise(p, tid) != Harmless {
			c.habit(tid).gaps++
			return false
		}
	}
	return true
}

// examine asks the kernel. It gives a sleeper for any thread that was seen to sleep.
func (c *Care) examine(p *Process, tid procfs.PID, activity Activity) (verdict, *sleeper) {
	s := &sleeper{task: procfs.Task{Process: p.pid, Thread: tid}}
	call, waits, err := s.task.Call()
	kind, effect := otherCall, restarted
	switch {
	case errors.Is(err, target.ErrNotFound) && hasExited(tid):
		return interrupt, nil
	case err != nil:
		status, _ := procfs.Status(tid)
		if waits, effect = status.State != procfs.Running, cut; activity != Writing {
			effect = harmIn(s.task.WaitChannel())
		}
	case waits:
		s.call, kind = call, kindOf(p.arch, call.Number)
		effect = kind.harm(s.task, call.Args)
	}
	if !waits {
		return c.running(s.task, activity), nil
	}
	if effect == restarted {
		return interrupt, s
	}
	status, err := procfs.Status(tid)
	if err != nil || !status.State.Asleep() && status.State != procfs.Running {
		// It has ended, or a signal has stopped it already.
		return interrupt, s
	}
	h := c.habit(tid)
	mayFail := effect == failed || activity == Resuming
	if !mayFail {
		h.blocks, h.blocked = true, s.call
	}
	switch stamped := s.stamp(status, kind); {
	case mayFail && c.restless(h, s.switches):
		return interrupt, s
	case !stamped:
		return lookAgain, nil
	}
	return leaveAsleep, s
}

// restless reports whether it is time to give up on leaving a thread asleep whose call loses nothing by an interrupt.
func (c *Care) restless(h *habit, switches int) bool {
	// Where many threads each wake seldom, every stop would be spoiled by another.
	const spoiledByAny = 3
	if h.switches == 0 {
		h.switches = switches
	}
	return c.spoiled >= spoiledByAny || c.spoiled > 0 && switches != h.switches
}

// So many writes, and so long without a sleep, show that the writes go to a file or do not block.
const sleeplessWrites, sleeplessTime = 3, 100 * time.Millisecond

// running judges a thread that is on a CPU or waits for one. An interrupt cuts a write only if that goes on to sleep.
func (c *Care) running(task procfs.Task, activity Activity) verdict {
	if h := c.habits[task.Thread]; h != nil && h.blocks && activity != Resuming {
		return lookAgain
	}
	if activity != Writing {
		return interrupt
	}
	h := c.habit(task.Thread)
	writes, counted := task.Writes()
	if !counted {
		writes = h.gaps
	}
	status, err := procfs.Status(task.Thread)
	if err != nil {
		return interrupt
	}
	if h.awake.IsZero() || status.Sleeps != h.sleeps {
		h.awake, h.sleeps, h.writes = time.Now(), status.Sleeps, writes
	}
	if writes-h.writes >= sleeplessWrites && time.Since(h.awake) >= sleeplessTime {
		return interrupt
	}
	return lookAgain
}
