package ptrace

import (
	"slices"
	"time"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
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
	// Sending is like Writing, to a socket.
	Sending
)

func (a Activity) minds() bool { return a == Writing || a == Sending }

// Advice tells what a thread is doing at this instant. It is asked just before each interrupt, with
// the id by which the process knows the thread. Unless mem holds a record of that thread, it must say Unknown.
type Advice func(mem target.Memory, id int) Activity

// Care decides which threads may be interrupted, and learns from one stop for the next.
// The zero value goes by the kernel's word alone. It serves one stop or sampler at a time.
type Care struct {
	Advice Advice
	// LastTry keeps a stop going although a thread runs. [Stop.Loose] then names it.
	LastTry bool

	// ids holds the process's own ids, if it has a pid namespace.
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
	awake                 time.Time
	sleeps, writes, bytes int
}

// Study prepares a stop, so that the pause need not pay for it. It watches the suspects that are
// running for a moment, since only a thread that sleeps shows its call.
func (c *Care) Study(p *Process, suspects []int) {
	outer := c.learnIDs(p)
	// An id comes from the target's memory and could name any process, so nothing is read through it.
	mem := threadMemory{p, p.witness.Load().tid}
	subjects := make([]subject, len(suspects))
	for i, id := range suspects {
		tid := procfs.PID(id)
		if p.nested {
			tid = outer[id]
		}
		subjects[i] = subject{c, procfs.Task{Process: p.pid, Thread: tid}, id, mem}
	}
	study(subjects...)
}

func study(subjects ...subject) {
	const unknownTime, writingTime = 2 * time.Millisecond, 2 * sleeplessTime
	for began := time.Now(); ; nap(time.Since(began) / 8) {
		subjects = slices.DeleteFunc(subjects, func(s subject) bool {
			switch activity := s.activity(); activity {
			case Harmless:
				return s.care.habits[s.Thread] == nil || s.calm()
			case Resuming:
				return true
			case Writing, Sending:
				verdict, _ := s.examine(activity)
				return verdict != lookAgain || s.blocks()
			default:
				_, seen := s.examine(activity)
				return seen != nil || time.Since(began) > unknownTime
			}
		})
		if len(subjects) == 0 || time.Since(began) > writingTime {
			return
		}
	}
}

// learnIDs returns our id for each of those that a process in a pid namespace uses.
func (c *Care) learnIDs(p *Process) map[int]procfs.PID {
	if !p.nested {
		return nil
	}
	tids, _ := p.listThreads()
	known, outer := make(map[procfs.PID]int, len(tids)), make(map[int]procfs.PID, len(tids))
	for _, tid := range tids {
		if id, err := c.ownID(p, tid); err == nil {
			known[tid], outer[id] = id, tid
		}
	}
	c.ids = known
	return outer
}

func (c *Care) ownID(p *Process, tid procfs.PID) (int, error) {
	if id, known := c.ids[tid]; known {
		return id, nil
	}
	return p.ownID(tid)
}

// subject is for a thread that is seized.
func (c *Care) subject(p *Process, tid procfs.PID) subject {
	id, _ := c.ownID(p, tid)
	return subject{c, procfs.Task{Process: p.pid, Thread: tid}, id, threadMemory{p, tid}}
}
