package stack

import (
	"slices"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
)

// narrow keeps the threads that a pattern picks, and the deadlocks that they are part of. Call it after Relate.
func (d *Dump) narrow(pattern readout.Pattern) error {
	if pattern == "" {
		return nil
	}
	fits := pattern.Matcher()
	picked := func(t *Thread) bool {
		// A mounted thread that has no entry of its own is shown with its carrier.
		return fits(t.Label()) || t.Mounted != nil && !d.WithVirtual && fits(t.Mounted.Label())
	}
	d.Threads = slices.DeleteFunc(d.Threads, func(t *Thread) bool { return !picked(t) })
	d.VMThreads = slices.DeleteFunc(d.VMThreads, func(t *VMThread) bool { return !fits(t.Name) })
	for i, cycle := range slices.Backward(d.Deadlocks) {
		if !slices.ContainsFunc(cycle, picked) {
			d.Deadlocks, d.DeadlockNames, d.DeadlockIDs = slices.Delete(d.Deadlocks, i, i+1), slices.Delete(d.DeadlockNames, i, i+1), slices.Delete(d.DeadlockIDs, i, i+1)
		}
	}
	what := "thread"
	if d.Virtual != (VirtualCount{}) {
		what = "platform or mounted thread"
	}
	return pattern.Check(len(d.Threads)+len(d.VMThreads), what)
}
