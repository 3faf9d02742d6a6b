package cputime

import (
	"cmp"
	"errors"
	"time"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Meter reads one interval after another. It does not use the Session once it is made, so it may have a goroutine of its own.
type Meter struct {
	pid    procfs.PID
	vm     *hotspot.VM
	clocks procfs.Clocks

	threads map[procfs.PID]*tracked
	// reads counts the readings, and last is the time of the latest.
	reads int
	last  time.Time
	// accounted is the process's time at the start, and all that has been reported since.
	accounted time.Duration
	activity  activity
	// stacksHidden is set once the mappings have failed to show the stacks of the JVM's own threads.
	stacksHidden bool
}

// tracked is what is remembered of a thread.
type tracked struct {
	Thread
	clock procfs.ThreadClock
	// listed is the last reading at which the kernel listed it, and seen the last that read its clock.
	listed, seen int
	// named is set once Name is the JVM's own word, and placed once it is known whether the JVM has a record of the thread.
	named, placed bool
}

// New begins the first interval. It fails with attach.ErrNotLive for a file.
func New(jvm *attach.Session) (*Meter, error) {
	if !jvm.IsLive() {
		return nil, attach.ErrNotLive
	}
	return attach.Peek(jvm, func(v *attach.View) (_ *Meter, err error) {
		m := &Meter{pid: jvm.PID(), vm: v.VM, threads: map[procfs.PID]*tracked{}}
		if m.clocks, err = procfs.OpenClocks(m.pid); err != nil {
			return nil, err
		}
		// The first reading learns the names, which takes too long to be the start of an interval.
		for range 2 {
			if _, err = m.Read(); err != nil {
				return nil, err
			}
		}
		m.accounted, err = m.clocks.Process()
		return m, err
	})
}

// Read ends an interval and begins the next. It fails with target.ErrNotFound once the JVM has exited.
func (m *Meter) Read() (Interval, error) {
	// The process is read before its threads, so that no time of a live thread can pass for that of one that has ended.
	total, err := m.clocks.Process()
	if err != nil {
		return Interval{}, err
	}
	now := time.Now()
	alive, err := m.readClocks()
	if err != nil {
		return Interval{}, err
	}
	vm, alive, err := m.identify(alive)
	if err != nil {
		return Interval{}, err
	}
	before := m.activity
	m.activity = readActivity(vm)
	in := Interval{Elapsed: now.Sub(m.last), Threads: make([]Thread, len(alive)), ByKind: map[Kind]time.Duration{}, VM: vm}
	for i, t := range alive {
		in.Threads[i] = t.Thread
		in.Total += t.CPU
		var collecting time.Duration
		if t.Kind == VM && t.Name == hotspot.VMThreadName {
			if collecting = m.activity.collectingSince(before, t.CPU); collecting > t.CPU/2 {
				in.Threads[i].Kind = GC
			}
		}
		in.ByKind[GC] += collecting
		in.ByKind[t.Kind] += t.CPU - collecting
	}
	in.Ended = max(0, total-m.accounted-in.Total)
	in.ByKind[m.forgetEnded(m.activity.startedThreadsSince(before))] += in.Ended
	in.Total += in.Ended
	m.accounted, m.last = m.accounted+in.Total, now
	return in, nil
}

func (m *Meter) readClocks() ([]*tracked, error) {
	tasks, err := procfs.Threads(m.pid)
	if err != nil {
		return nil, err
	}
	// The list can miss a thread while others end, and one that was forgotten would come back with all of its time.
	for _, task := range tasks {
		if t := m.threads[task]; t != nil {
			t.listed = m.reads + 1
		}
	}
	m.reads++
	for task, t := range m.threads {
		if t.listed != m.reads {
			tasks = append(tasks, task)
		}
	}
	alive := make([]*tracked, 0, len(tasks))
	for _, task := range tasks {
		t, known := m.threads[task]
		if !known {
			t = &tracked{clock: m.clocks.Follow(task)}
			m.threads[task] = t
		}
		lifetime, err := t.clock.Read()
		// A clock that has gone back is that of a new thread with an old id.
		if err == nil && (!known || lifetime < t.Lifetime) {
			*t = tracked{Thread: Thread{Task: task}, clock: t.clock}
			t.NativeID, err = m.clocks.InnerID(task)
		}
		if errors.Is(err, target.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		t.CPU, t.Lifetime, t.seen = lifetime-t.Lifetime, lifetime, m.reads
		alive = append(alive, t)
	}
	return alive, nil
}

// forgetEnded returns the kind to which the last moments of ended threads are put down, since the kernel keeps only their sum.
// That is the kind of the one that was busiest when last seen, unless Java has started threads, which may never have been seen.
func (m *Meter) forgetEnded(javaStarted bool) Kind {
	var busiest Thread
	for task, t := range m.threads {
		if t.seen == m.reads {
			continue
		}
		t.clock.Close()
		if delete(m.threads, task); t.Kind != "" && t.CPU >= busiest.CPU {
			busiest = t.Thread
		}
	}
	if javaStarted {
		return Java
	}
	return cmp.Or(busiest.Kind, Native)
}
