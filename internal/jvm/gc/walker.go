package gc

import (
	"cmp"
	"errors"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// walker is one goroutine's share of a census.
type walker struct {
	*survey
	table   *classTable
	listed  heap.Extents
	skipped target.Size
	damage  error
}

// run keeps up to n cursors on dense spans, and leaves them to the hot loop for as long as it can.
func (w *walker) run(n int) error {
	cursors := make([]*cursor, n)
	for i := range cursors {
		cursors[i] = new(cursor)
	}
	for len(cursors) > 0 && w.failure.Load() == nil {
		// A cursor with no span has the limit 0, so it stalls at once.
		i := w.table.countDense(cursors)
		c := cursors[i]
		if !c.done() {
			if err := w.step(c); err != nil {
				return err
			}
			continue
		}
		more, err := w.assign(c)
		if err != nil {
			return err
		}
		if !more {
			cursors = slices.Delete(cursors, i, i+1)
		}
	}
	return nil
}

// assign puts the cursor on the next dense span. It walks any other kind that it meets to its end.
func (w *walker) assign(c *cursor) (more bool, err error) {
	for w.failure.Load() == nil {
		i := int(w.next.Add(1)) - 1
		if i >= len(w.spans) {
			break
		}
		if c.start(w.spans[i]); c.isDense() {
			return true, nil
		}
		for !c.done() && w.failure.Load() == nil {
			if err := w.step(c); err != nil {
				return false, err
			}
			if c.marks != nil {
				w.table.countMarked(c)
			}
		}
	}
	return false, nil
}

// step counts one object by the slow path.
func (w *walker) step(c *cursor) error {
	o, err := c.step(w.table)
	switch {
	case errors.Is(err, errOverrun) && c.guessedEnd:
		return errBadSplit
	case errors.Is(err, heap.ErrUnsettled), heap.IsBadData(err):
		rest := c.End.Sub(c.position())
		c.start(span{})
		return w.skip(rest, err)
	case err != nil || o.address == 0:
		return err
	case o.forwarded && c.fresh && !w.collecting:
		// Memory that was just handed out still holds what the last collection left behind.
		return w.skip(o.size, target.Errorf(heap.ErrUnsettled, "the object at %v has no header of its own yet", o.address))
	}
	o.Instances++
	o.Bytes += o.size
	if o.watched {
		w.listed.Add(heap.Extent{Address: o.address, Size: o.size, Class: o.Class}, &w.CensusOptions)
	}
	return nil
}

func (w *walker) skip(n target.Size, why error) error {
	if !w.salvage {
		return why
	}
	w.skipped, w.damage = w.skipped+n, cmp.Or(w.damage, why)
	return nil
}
