package stack

import (
	"context"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/heap"
	"github.com/jsa-tools/jsa/internal/hotspot"
	"github.com/jsa-tools/jsa/internal/target"
)

const ownerField = "exclusiveOwnerThread"

var listSynchronizers = heap.CensusOptions{List: func(c *hotspot.Class) bool { return c.Extends(ownableSynchronizer) }}

// takeWithLocks searches the heap, as a thread does not know which synchronizers it owns.
func (q Query) takeWithLocks(ctx context.Context, jvm *attach.JVM) (Dump, error) {
	if !heap.Walkable(jvm.Collector()) {
		return q.traceLocks(ctx, jvm)
	}
	return attach.Hold(ctx, jvm, attach.WholeHeap, func(v *attach.View) (Dump, error) {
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

func (q Query) traceLocks(ctx context.Context, jvm *attach.JVM) (Dump, error) {
	var dump Dump
	var owner hotspot.Field
	return attach.Capture(ctx, jvm, attach.CaptureJob[Dump]{
		Weak: true,
		Gather: func(v *attach.View) error {
			classes, err := bootClasses(v, ownableSynchronizer)
			if class := classes[ownableSynchronizer]; class != nil {
				owner, err = v.VM.FindField(class, ownerField)
			}
			if err == nil {
				dump, err = q.Read(v)
			}
			return err
		},
		Analyse: func(v *attach.View, graph *heap.Graph) (Dump, error) {
			reachable, err := v.Trace(graph)
			if err != nil {
				return Dump{}, err
			}
			owners := dump.byObject()
			for _, extent := range reachable.Census(listSynchronizers).Listed {
				n, found := reachable.Node(extent.Address)
				if !found || owner.Offset+v.VM.Format.Oops.Size > target.Size(len(n.Data)) {
					continue
				}
				if t := owners[reachable.Reference(n.Data[owner.Offset:])]; t != nil {
					t.Synchronizers = append(t.Synchronizers, Lock{Address: n.Address, Class: n.Class().Name})
				}
			}
			return dump, nil
		},
	})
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
