package stack

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Group is threads in one state, with the same frames and the same kinds of locks.
type Group struct {
	Count int `json:"count"`
	// Names holds each thread's Label.
	Names []string `json:"threads"`
	IDs   []string `json:"ids"`
	// Owners is the threads that hold the locks for which these wait.
	Owners []*Thread `json:"-"`
	// Sample is a copy of the first thread. A lock that is not the same object in all has Varies set.
	Sample *Thread `json:"-"`
}

// Fold fills in Groups, the largest first, and Contended. Call it after Relate.
func (d *Dump) Fold() {
	d.findContention()
	type ownerIn struct {
		group int
		owner *Thread
	}
	index, listed, names := map[string]int{}, map[ownerIn]bool{}, numbering{}
	for _, t := range d.Threads {
		key := t.shape(names)
		i, known := index[key]
		if !known {
			i, index[key] = len(d.Groups), len(d.Groups)
			d.Groups = append(d.Groups, Group{Sample: t.withOwnLocks()})
		}
		g := &d.Groups[i]
		g.Count, g.Names, g.IDs = g.Count+1, append(g.Names, t.Label()), append(g.IDs, t.idText())
		if w := t.Awaits; w.Contends() && w.Owner != nil && !listed[ownerIn{i, w.Owner}] {
			g.Owners, listed[ownerIn{i, w.Owner}] = append(g.Owners, w.Owner), true
		}
		theirs := t.locks()
		for n, lock := range g.Sample.locks() {
			lock.Varies = lock.Varies || lock.Address != theirs[n].Address
		}
	}
	slices.SortStableFunc(d.Groups, func(a, b Group) int { return cmp.Compare(b.Count, a.Count) })
}

// numbering keeps a name out of the keys, which would hold it once for each frame, however long it is.
type numbering map[string]int

func (n numbering) of(name string) int {
	if n[name] == 0 {
		n[name] = len(n) + 1
	}
	return n[name]
}

// shape is equal for the threads that can be shown as one.
func (t *Thread) shape(names numbering) string {
	var key strings.Builder
	if t.Mounted != nil || t.Unreadable != "" || len(t.Synchronizers) > 0 {
		return fmt.Sprintf("%p", t)
	}
	fmt.Fprintf(&key, "%t %s %s", t.Virtual, t.State, t.Detail)
	if w := t.Awaits; w != nil {
		fmt.Fprintf(&key, " %s %q %q", w.Kind, w.Class, w.MirrorOf)
	}
	for _, f := range t.Frames {
		fmt.Fprintf(&key, "\n%d %d %d %t", names.of(f.Class), names.of(f.Method), f.Line, f.Uncertain)
		if f.Native != nil {
			key.WriteString(f.Native.PC.String())
		}
		for _, m := range f.Monitors {
			fmt.Fprintf(&key, " %s %d %d", m.State, names.of(m.Class), names.of(m.MirrorOf))
		}
	}
	return key.String()
}

func (t *Thread) withOwnLocks() *Thread {
	c := *t
	if c.Frames = slices.Clone(t.Frames); t.Awaits != nil {
		c.Awaits = new(*t.Awaits)
	}
	for i, f := range c.Frames {
		if len(f.Monitors) > 0 {
			c.Frames[i] = new(*f)
			c.Frames[i].Monitors = slices.Clone(f.Monitors)
		}
	}
	return &c
}

func (t *Thread) locks() (locks []*Lock) {
	if t.Awaits != nil {
		locks = append(locks, &t.Awaits.Lock)
	}
	for _, f := range t.Frames {
		for i := range f.Monitors {
			locks = append(locks, &f.Monitors[i].Lock)
		}
	}
	return locks
}
