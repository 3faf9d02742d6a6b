package stack

import (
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
		owners := dump.byObject()
		for _, extent := range census.Listed {
			o := v.Heap.At(extent.Address)
			// In garbage the field may be stale, so it is compared and never followed.
			owner, err := o.As(ownableSynchronizer).Field(ownerField)
			if err != nil {
				if !v.LastTry {
					return Dump{}, err
				}
				v.Incomplete("a synchronizer could not be read: " + err.Error())
			} else if t := owners[owner.Address()]; t != nil {
				t.Synchronizers = append(t.Synchronizers, Lock{Address: o.Address, Class: o.Class.Name})
			}
		}
		return dump, nil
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
		if err == nil {
			err = dump.traceSynchronizers(ctx, ix)
		}
		return dump, err
	})
}

// traceSynchronizers finds in an index those that each thread owns.
func (d *Dump) traceSynchronizers(ctx context.Context, ix *heap.Index) error {
	census, err := ix.Census(ctx, listSynchronizers)
	owners := d.byObject()
	for _, extent := range census.Listed {
		owner, err := ix.At(extent.Address).As(ownableSynchronizer).Field(ownerField)
		if err != nil {
			return err
		}
		if t := owners[owner.Address()]; t != nil {
			t.Synchronizers = append(t.Synchronizers, Lock{Address: extent.Address, Class: extent.Class.Name})
		}
	}
	return err
}
