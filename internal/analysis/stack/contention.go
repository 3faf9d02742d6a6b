package stack

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/target"
)

// Contention is a lock that some threads cannot get, and the thread that has it.
type Contention struct {
	Lock
	// Names and IDs are those of the threads that wait. HeldUp also counts those that wait for one of them, and so on.
	Names  []string `json:"threads"`
	IDs    []string `json:"ids"`
	HeldUp int      `json:"held_up"`
	// Owner is nil if none is known. OwnerMissing is then set if the lock names a thread that the dump lacks.
	Owner        *Thread `json:"-"`
	OwnerName    string  `json:"owner,omitempty"`
	OwnerID      int64   `json:"owner_id,omitempty,string"`
	OwnerMissing bool    `json:"owner_missing,omitzero"`
	// OwnerAt is the owner's Place, and LockedAt the frame in which it took a monitor. Either may be nil.
	OwnerAt  *Frame `json:"owner_at,omitempty"`
	LockedAt *Frame `json:"locked_at,omitempty"`

	waiters []*Thread
}

// Contends reports whether a thread waits for a lock, rather than for work or a signal. w may be nil.
func (w *Wait) Contends() bool {
	switch {
	case w == nil || w.Kind == InWait:
		return false
	case w.Kind == Parked:
		const locks = "java.util.concurrent.locks."
		return w.ownerObject != 0 || strings.HasPrefix(w.Class, locks+"Reentrant") || w.Class == locks+"StampedLock"
	}
	return true
}

// Place returns the innermost frame that is not the JDK's, or else the innermost Java frame, or nil.
func (t *Thread) Place() (place *Frame) {
	for _, f := range t.Frames {
		if f.Native != nil {
			continue
		}
		if !classname.InJDK(f.Class) {
			return f
		}
		place = cmp.Or(place, f)
	}
	return place
}

// lockedAt returns the outermost frame that holds a monitor, or nil.
func (t *Thread) lockedAt(a target.Address) *Frame {
	for _, f := range slices.Backward(t.Frames) {
		if slices.ContainsFunc(f.Monitors, func(m Monitor) bool { return m.State == Locked && m.Address == a }) {
			return f
		}
	}
	return nil
}

// findContention puts first the lock that holds up the most threads, which is the head of a chain.
func (d *Dump) findContention() {
	// One object can be awaited as a monitor and as a synchronizer.
	type key struct {
		lock  target.Address
		owner *Thread
	}
	known, owned := map[key]*Contention{}, map[*Thread][]*Contention{}
	d.Contended, d.awaited = []*Contention{}, map[target.Address]bool{}
	for _, t := range d.withMounted() {
		w := t.Awaits
		if !w.Contends() {
			continue
		}
		c := known[key{w.Address, w.Owner}]
		if c == nil {
			c = newContention(w)
			known[key{w.Address, w.Owner}], owned[w.Owner] = c, append(owned[w.Owner], c)
			d.Contended, d.awaited[w.Address] = append(d.Contended, c), true
		}
		c.waiters, c.Names, c.IDs = append(c.waiters, t), append(c.Names, t.Label()), append(c.IDs, t.idText())
	}
	for _, c := range d.Contended {
		c.countHeldUp(owned)
	}
	// Each lock of a deadlock holds up all that the others do.
	for _, cycle := range d.Deadlocks {
		var locks []*Contention
		most := 0
		for _, t := range cycle {
			c := known[key{t.Awaits.Address, t.Awaits.Owner}]
			if c != nil {
				locks, most = append(locks, c), max(most, c.HeldUp)
			}
		}
		for _, c := range locks {
			c.HeldUp = most
		}
	}
	slices.SortStableFunc(d.Contended, func(a, b *Contention) int {
		return cmp.Or(cmp.Compare(b.HeldUp, a.HeldUp), cmp.Compare(len(b.waiters), len(a.waiters)))
	})
}

func newContention(w *Wait) *Contention {
	c := &Contention{Lock: w.Lock, Owner: w.Owner, OwnerName: w.OwnerName, OwnerID: w.OwnerID, OwnerMissing: w.Owner == nil && w.ownerObject != 0}
	if w.Owner != nil {
		c.OwnerAt, c.LockedAt = w.Owner.Place(), w.Owner.lockedAt(w.Address)
	}
	return c
}

// countHeldUp counts each lock once. A thread waits for one lock, so only in a deadlock is one met while it is being counted.
func (c *Contention) countHeldUp(owned map[*Thread][]*Contention) int {
	if c.HeldUp == 0 {
		c.HeldUp = beingCounted
		sum := len(c.waiters)
		for _, t := range c.waiters {
			for _, behind := range owned[t] {
				sum += max(behind.countHeldUp(owned), 0)
			}
		}
		c.HeldUp = sum
	}
	return c.HeldUp
}

const beingCounted = -1
