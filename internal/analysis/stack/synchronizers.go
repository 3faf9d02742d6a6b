package stack

import (
	"cmp"
	"context"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
)

const ownerField = "exclusiveOwnerThread"

var listSynchronizers = heap.CensusOptions{List: func(c *heap.Class) bool { return c.Extends(ownableSynchronizer) }}

// walkLocks searches the heap, as a thread does not know which synchronizers it owns. It gives up if check fails.
func (q Query) walkLocks(ctx context.Context, jvm *attach.Session, check func(*attach.View) error) (Dump, error) {
	return attach.Hold(ctx, jvm, attach.WholeHeap, func(v *attach.View) (Dump, error) {
		if err := check(v); err != nil {
			return Dump{}, err
		}
		census, err := v.Census(listSynchronizers)
		if err != nil {
			return Dump{}, err
		}
		dump, err := q.Read(v)
		if err != nil {
			return Dump{}, err
		}
		return dump, dump.addSynchronizers(v, census)
	})
}

// traceLocks is walkLocks on a capture, where the threads too are decoded after the release.
func (q Query) traceLocks(ctx context.Context, jvm *attach.Session, w workload) (Dump, error) {
	var kept stacks
	var view *attach.View
	want := attach.Want{Scope: heap.Weak, InStop: func(v *attach.View) (err error) {
		view = v
		if kept, err = q.retain(v); err == nil {
			kept.record(v)
		}
		return err
	}}
	if w.heap > 0 {
		want.MemoryPerByte = float64(w.memory()) / float64(w.heap)
	}
	return attach.Analyse(ctx, jvm, want, func(ix *heap.Index) (Dump, error) {
		dump, err := q.readRetained(view, kept)
		if err != nil {
			return Dump{}, err
		}
		census, err := ix.Census(ctx, listSynchronizers)
		return dump, cmp.Or(err, dump.addSynchronizers(view, census))
	})
}

// addSynchronizers gives each thread those of the listed objects that it owns.
func (d *Dump) addSynchronizers(v *attach.View, census heap.Census) error {
	owners := d.byObject()
	for _, extent := range census.Listed {
		// In garbage the field may be stale, so it is compared and never followed.
		owner, err := v.Heap.At(extent.Address).As(ownableSynchronizer).Field(ownerField)
		if err != nil && !v.LastTry {
			return err
		} else if err != nil {
			v.Incomplete("a synchronizer could not be read: " + err.Error())
		} else if t := owners[owner.Address()]; t != nil {
			t.Synchronizers = append(t.Synchronizers, Lock{Address: extent.Address, Class: extent.Class.Name})
		}
	}
	return nil
}
