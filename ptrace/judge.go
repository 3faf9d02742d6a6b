package ptrace

import (
	"errors"
	"time"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// subject is a thread of which it must be decided whether it may be interrupted.
type subject struct {
	care *Care
	procfs.Task
	// id is the one by which the process knows it.
	id  int
	mem threadMemory
}

// verdict is what to do with a thread. It holds for some microseconds.
type verdict int

const (
	interrupt verdict = iota
	leaveAsleep
	// lookAgain is for a thread that runs in a write, or between two.
	lookAgain
	// stranger is for an id that is not, or no longer, one of the process.
	stranger
)

func (s subject) activity() Activity {
	if s.care.Advice == nil {
		return Unknown
	}
	return s.care.Advice(s.mem, s.id)
}

func (s subject) habit() *habit {
	c := s.care
	if c.habits == nil {
		c.habits = map[procfs.PID]*habit{}
	}
	if c.habits[s.Thread] == nil {
		c.habits[s.Thread] = &habit{}
	}
	return c.habits[s.Thread]
}

// blocks reports whether the thread has been seen asleep in a call that must not be cut.
func (s subject) blocks() bool {
	h := s.care.habits[s.Thread]
	return h != nil && h.blocks
}

// judge gives the sleeper too, if the thread is to be left asleep. wary is for a thread that was in a write just now.
func (s subject) judge(wary bool) (verdict, *sleeper) {
	if activity := s.activity(); activity != Harmless {
		return s.examine(activity)
	}
	if (wary || s.blocks()) && !s.calm() {
		return lookAgain, nil
	}
	return interrupt, nil
}

// calm reports whether a thread stays out of writes for a while. An interrupt takes about as long to
// arrive as one check, and a thread that goes straight from one write to the next would be in the next by then.
func (s subject) calm() bool {
	// Interpreted code takes about as long between two writes as the shorter watch.
	const shortWatch, longWatch = 32, 256
	checks := shortWatch
	if s.blocks() {
		checks = longWatch
	}
	for range checks {
		if s.activity() != Harmless {
			s.habit().gaps++
			return false
		}
	}
	return true
}

// examine asks the kernel. It gives a sleeper for any thread that was seen to sleep.
func (s subject) examine(activity Activity) (verdict, *sleeper) {
	call, waits, err := s.Call()
	kind, effect := otherCall, restarted
	switch {
	case errors.Is(err, target.ErrNotFound) && !s.mem.process.owns(newTask(s.Thread)):
		return stranger, nil
	case err != nil:
		status, _ := procfs.Status(s.Thread)
		if waits, effect = status.State != procfs.Running, cut; !activity.minds() {
			effect = harmIn(s.WaitChannel())
		}
	case waits:
		kind = kindOf(s.mem.process.arch, call.Number)
		effect = kind.harm(s.Task, call.Args)
	}
	if !waits {
		return s.running(activity), nil
	}
	asleep := &sleeper{task: s.Task, call: call}
	if effect == restarted {
		return interrupt, asleep
	}
	status, err := procfs.Status(s.Thread)
	if err != nil || !status.State.Asleep() && status.State != procfs.Running {
		// It has ended, or a signal has stopped it already.
		return interrupt, asleep
	}
	mayFail := effect == failed || activity == Resuming
	if h := s.habit(); !mayFail {
		h.blocks, h.blocked = true, call
	}
	switch stamped := asleep.stamp(status, kind); {
	case mayFail && s.restless(asleep.switches):
		return interrupt, asleep
	case !stamped:
		return lookAgain, nil
	}
	return leaveAsleep, asleep
}

// restless reports whether it is time to give up on leaving a thread asleep whose call loses nothing by an interrupt.
func (s subject) restless(switches int) bool {
	// Where many threads each wake seldom, every stop would be spoiled by another.
	const spoiledByAny = 3
	h := s.habit()
	if h.switches == 0 {
		h.switches = switches
	}
	return s.care.spoiled >= spoiledByAny || s.care.spoiled > 0 && switches != h.switches
}

// So many writes, and so long without a sleep, show that the writes go to a file or do not block.
const sleeplessWrites, sleeplessTime = 3, 100 * time.Millisecond

// A large send fills its socket's buffer again and again, and mostly finds room before it sleeps. It is cut there all the same.
const smallSend = 16 << 10

// running judges a thread that is on a CPU or waits for one. An interrupt cuts a write only if that has to wait for room.
func (s subject) running(activity Activity) verdict {
	if s.blocks() && activity != Resuming {
		return lookAgain
	}
	if !activity.minds() {
		return interrupt
	}
	h := s.habit()
	writes, bytes, counted := s.Writes()
	if !counted {
		writes = h.gaps
	}
	status, err := procfs.Status(s.Thread)
	if err != nil {
		return interrupt
	}
	if h.awake.IsZero() || status.Sleeps != h.sleeps {
		h.awake, h.sleeps, h.writes, h.bytes = time.Now(), status.Sleeps, writes, bytes
	}
	if activity == Sending && bytes-h.bytes > smallSend*(writes-h.writes) {
		return lookAgain
	}
	if writes-h.writes >= sleeplessWrites && time.Since(h.awake) >= sleeplessTime {
		return interrupt
	}
	return lookAgain
}
