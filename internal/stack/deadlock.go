package stack

import (
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// Relate finds who holds each awaited lock, and the deadlocks. It reads nothing, so call it after the stop.
func (d *Dump) Relate() {
	holders, byObject, byRecord := map[target.Address]*Thread{}, map[target.Address]*Thread{}, map[uint64]*Thread{}
	for _, t := range d.Threads {
		byObject[t.Object], byRecord[uint64(t.VM.Address)] = t, t
		// A monitor's owner is a JavaThread or an id. The ids up to 2 have other meanings there.
		if t.ID > 2 {
			byRecord[uint64(t.ID)] = t
		}
		for _, f := range t.Frames {
			for _, m := range f.Monitors {
				if awaited := t.Awaits != nil && t.Awaits.Kind != Parked && t.Awaits.Address == m.Address; m.State == Locked && !awaited {
					holders[m.Address] = t
				}
			}
		}
	}
	delete(byObject, 0)
	delete(byRecord, 0)
	for _, t := range d.Threads {
		w := t.Awaits
		switch {
		case w == nil:
			continue
		case w.Kind == Parked:
			w.Owner = byObject[w.ownerObject]
		case holders[w.Address] != nil:
			w.Owner = holders[w.Address]
		case byRecord[w.monitor.Owner] != t:
			// No frame lists what JNI or a synchronized native method has locked. And a thread
			// that has just got its monitor still names it as awaited.
			w.Owner = byRecord[w.monitor.Owner]
		}
		if w.Owner != nil {
			w.OwnerName = w.Owner.Name
		}
	}
	d.findCycles()
}

func (d *Dump) findCycles() {
	next := func(t *Thread) *Thread {
		if t.Awaits == nil || t.Awaits.Kind == InWait {
			return nil
		}
		return t.Awaits.Owner
	}
	seen := map[*Thread]bool{}
	for _, start := range d.Threads {
		var chain []*Thread
		t := start
		for ; t != nil && !seen[t]; t = next(t) {
			chain, seen[t] = append(chain, t), true
		}
		if i := slices.Index(chain, t); i >= 0 {
			var names []string
			for _, member := range chain[i:] {
				names = append(names, member.Name)
			}
			d.Deadlocks, d.DeadlockNames = append(d.Deadlocks, chain[i:]), append(d.DeadlockNames, names)
		}
	}
}
