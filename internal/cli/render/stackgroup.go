package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/stack"
)

func (d threadDump) group(g stack.Group) {
	const maxNames = 10
	if d.owners = g.Owners; g.Count == 1 {
		d.thread(g.Sample)
		return
	}
	d.names(Thousands(g.Count)+" threads: ", g.Names, maxNames)
	d.state(g.Sample)
	d.frames(g.Sample)
	d.Linef("")
}

// names lists as many threads as fit on a line. One is always whole, so that it can be searched for.
func (d threadDump) names(lead string, names []string, most int) {
	for most > 1 && width(lead+someOf(names, `"`, most)) > lineWidth {
		most--
	}
	d.Linef("%s%s", lead, someOf(names, `"`, most))
}

// someOf lists the first names, each between quotes, and counts the others.
func someOf(names []string, quote string, most int) string {
	shown, leftOut := Top(names, most)
	list := quote + strings.Join(shown, quote+", "+quote) + quote
	if leftOut > 0 {
		list += " and " + Thousands(leftOut) + " more"
	}
	return list
}

// fewNames fit on a line beside other words.
const fewNames = 3

// contention says who waits for whom.
func (d threadDump) contention() {
	const maxLocks = 10
	shown, leftOut := Top(d.Contended, maxLocks)
	for _, c := range shown {
		waiters, them, whom := "1 thread waits", "it", "a lock"
		if len(c.Names) > 1 {
			waiters, them = Thousands(len(c.Names))+" threads wait", "them"
		}
		if c.Owner != nil {
			whom = `"` + c.OwnerName + `"`
		}
		if behind := c.HeldUp - len(c.Names); behind > 0 {
			whom += ", and " + Thousands(behind) + " more behind " + them
		}
		d.Linef("%s for %s", waiters, whom)
		d.names("   waiting:  ", c.Names, fewNames)
		d.Linef("   lock:     %s", lockText(c.Lock))
		if c.LockedAt != nil {
			d.Linef("   taken in: %s", callText(c.LockedAt))
		}
		d.owner(c)
		d.Linef("")
	}
	if leftOut > 0 {
		d.Linef("... and %s more locks that threads wait for (--json has all)", Thousands(leftOut))
		d.Linef("")
	}
}

func (d threadDump) owner(c *stack.Contention) {
	switch {
	case c.OwnerMissing && d.Virtual != (stack.VirtualCount{}):
		d.Linef("   owner:    a virtual thread (--virtual shows it), or one that ended without unlocking")
	case c.OwnerMissing:
		d.Linef("   owner:    none of these threads: it may have ended without unlocking")
	case c.Owner == nil && strings.Contains(c.Class, "ReadWriteLock"):
		d.Linef("   owner:    not known: the lock does not name its readers")
	case c.Owner == nil:
		d.Linef("   owner:    not known")
	default:
		d.Linef("   owner:    %s", d.doing(c.Owner))
		if c.OwnerAt == nil {
			return
		}
		d.Linef("   now in:   %s", callText(c.OwnerAt))
		if top := c.Owner.Frames[firstJavaFrame(c.Owner)]; top != c.OwnerAt {
			d.Linef("   down in:  %s", callText(top))
		}
	}
}

func (d threadDump) doing(t *stack.Thread) string {
	text := stateText(t)
	switch {
	case t.Awaits.Contends() && t.Awaits.Owner != nil:
		text += `, and itself waits for "` + t.Awaits.OwnerName + `"`
	case t.Awaits.Contends():
		text += ", and itself waits for a lock"
	}
	if slices.ContainsFunc(d.Deadlocks, func(cycle []*stack.Thread) bool { return slices.Contains(cycle, t) }) {
		text += ": a deadlock"
	}
	return text
}

// heldBy follows the line that says what a group waits for.
func (d threadDump) heldBy() {
	shown, leftOut := Top(d.owners, fewNames)
	for _, owner := range shown {
		where := ""
		if f := owner.Place(); f != nil {
			where = ", which is in " + callText(f)
		}
		d.Linef("\t  held by \"%s\"%s", owner.Label(), where)
	}
	if leftOut > 0 {
		d.Linef("\t  and by %s more", Thousands(leftOut))
	}
}

func (d threadDump) recursion(r stack.Recursion) {
	monitors := ""
	if r.Monitors > 0 {
		monitors = fmt.Sprintf(" (monitors locked: %s)", Thousands(r.Monitors))
	}
	d.Linef("\t... %s more frames of recursion in %s%s", Thousands(r.End-r.First), someOf(r.Methods, "", fewNames), monitors)
}
