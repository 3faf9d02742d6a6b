package stack

import (
	"context"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

const ownerField = "exclusiveOwnerThread"

var listSynchronizers = heap.CensusOptions{List: func(c *hotspot.Class) bool { return c.Extends(ownableSynchronizer) }}

// walkLocks searches the heap, as a thread does not know which synchronizers it owns. It gives up if check fails.
func (q Query) walkLocks(ctx context.Context, jvm *attach.JVM, check func(*attach.View) error) (Dump, error) {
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
			owner, err := as(o, ownableSynchronizer).Field(ownerField)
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
func (q Query) traceLocks(ctx context.Context, jvm *attach.JVM, w workload) (Dump, error) {
	var kept stacks
	job := attach.CaptureJob[Dump]{
		Weak: true,
		Gather: func(v *attach.View) (err error) {
			if kept, err = q.retain(v); err == nil {
				kept.record(v)
			}
			return err
		},
		Analyse: func(v *attach.View, graph *heap.Graph) (Dump, error) {
			dump, err := q.readRetained(v, kept)
			if err == nil {
				err = dump.traceSynchronizers(v, graph)
			}
			return dump, err
		},
	}
	if w.heap > 0 {
		job.MemoryPerByte = float64(w.memory()) / float64(w.heap)
	}
	return attach.Capture(ctx, jvm, job)
}

// traceSynchronizers finds in a capture those that each thread owns.
func (d *Dump) traceSynchronizers(v *attach.View, graph *heap.Graph) error {
	classes, err := bootClasses(v, ownableSynchronizer)
	if err != nil || classes[ownableSynchronizer] == nil {
		return err
	}
	owner, err := v.VM.FindField(classes[ownableSynchronizer], ownerField)
	if err != nil {
		return err
	}
	reachable, err := v.Trace(graph)
	if err != nil {
		return err
	}
	owners := d.byObject()
	for _, extent := range reachable.Census(listSynchronizers).Listed {
		n, found := reachable.Node(extent.Address)
		if !found || owner.Offset+v.VM.Format.Oops.Size > target.Size(len(n.Data)) {
			continue
		}
		if t := owners[reachable.Reference(n.Data[owner.Offset:])]; t != nil {
			t.Synchronizers = append(t.Synchronizers, Lock{Address: n.Address, Class: n.Class().Name})
		}
	}
	return nil
}

// bootClasses finds those of the named classes that the boot loader has loaded.
func bootClasses(v *attach.View, names ...string) (map[string]*hotspot.Class, error) {
	classes, err := v.VM.Classes()
	found := map[string]*hotspot.Class{}
	for _, c := range classes {
		for _, name := range names {
			if c.Name == name && v.Heap.InSlot(c.Loader).IsNull() {
				found[name] = c
			}
		}
	}
	return found, err
}
