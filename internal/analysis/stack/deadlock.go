package stack

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// Relate finds who holds each awaited lock, and the deadlocks. It reads nothing, so call it after the stop.
func (d *Dump) Relate() {
	threads := d.withMounted()
	holders, byObject, byRecord := map[target.Address]*Thread{}, d.byObject(), map[uint64]*Thread{}
	for _, t := range threads {
		byRecord[uint64(t.VM.Address)] = cmp.Or(t.Mounted, t)
		// A monitor's owner is a JavaThread or an id. The ids up to 2 have other meanings there.
		if t.ID > 2 {
			byRecord[uint64(t.ID)] = t
		}
		for _, f := range t.Frames {
			for _, m := range f.Monitors {
				if awaited := t.Awaits != nil && (t.Awaits.Kind == OnMonitor || t.Awaits.Kind == InWait) && t.Awaits.Address == m.Address; m.State == Locked && !awaited {
					holders[m.Address] = t
				}
			}
		}
	}
	delete(byRecord, 0)
	for _, t := range threads {
		w := t.Awaits
		switch {
		case w == nil:
			continue
		case w.Kind == Parked:
			w.Owner = byObject[w.ownerObject]
		case w.Kind == ClassInit:
			w.Owner = byRecord[uint64(w.initializer)]
		case holders[w.Address] != nil:
			w.Owner = holders[w.Address]
		case byRecord[w.Monitor.Owner] != t:
			// No frame lists what JNI or a synchronized native method has locked. And a thread
			// that has just got its monitor still names it as awaited.
			w.Owner = byRecord[w.Monitor.Owner]
		}
		if w.Owner != nil {
			w.OwnerName, w.OwnerID = w.Owner.Label(), w.Owner.ID
		}
	}
	d.findCycles(threads)
}

// withMounted lists each thread once, with the virtual ones that only their carriers name.
func (d *Dump) withMounted() []*Thread {
	all := slices.Clone(d.Threads)
	for _, t := range d.Threads {
		if t.Mounted != nil && !d.WithVirtual {
			all = append(all, t.Mounted)
		}
	}
	return all
}

func (d *Dump) byObject() map[target.Address]*Thread {
	threads := map[target.Address]*Thread{}
	for _, t := range d.withMounted() {
		threads[t.Object] = t
	}
	delete(threads, 0)
	return threads
}

func (d *Dump) findCycles(threads []*Thread) {
	next := func(t *Thread) *Thread {
		if t.Awaits == nil || t.Awaits.Kind == InWait {
			return nil
		}
		return t.Awaits.Owner
	}
	seen := map[*Thread]bool{}
	for _, start := range threads {
		var chain []*Thread
		t := start
		for ; t != nil && !seen[t]; t = next(t) {
			chain, seen[t] = append(chain, t), true
		}
		if i := slices.Index(chain, t); i >= 0 {
			var names, ids []string
			for _, member := range chain[i:] {
				names, ids = append(names, member.Label()), append(ids, member.idText())
			}
			d.Deadlocks = append(d.Deadlocks, chain[i:])
			d.DeadlockNames, d.DeadlockIDs = append(d.DeadlockNames, names), append(d.DeadlockIDs, ids)
		}
	}
}
