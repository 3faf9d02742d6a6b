package gc

import (
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

type parallel struct {
	plainReferences
	parallelEntries
	// youngAt and oldAt hold the pointers to the generations.
	youngAt, oldAt target.Address
}

type parallelEntries struct {
	Eden     vmstructs.Field `vm:"PSYoungGen::_eden_space" kind:"pointer"`
	From     vmstructs.Field `vm:"PSYoungGen::_from_space" kind:"pointer"`
	To       vmstructs.Field `vm:"PSYoungGen::_to_space" kind:"pointer"`
	OldSpace vmstructs.Field `vm:"PSOldGen::_object_space" kind:"pointer"`
	Bottom   vmstructs.Field `vm:"MutableSpace::_bottom" kind:"pointer"`
	Top      vmstructs.Field `vm:"MutableSpace::_top" kind:"pointer"`
}

func bindParallel(vm *hotspot.VM, r *vmstructs.Reader) collector {
	e := bind[parallelEntries](vm.Tables, r)
	// The generations are static up to JDK 26, and members of the heap after that.
	if vm.Tables.Static("ParallelScavengeHeap::_young_gen").Exists() {
		statics := bind[struct {
			Young vmstructs.Static `vm:"ParallelScavengeHeap::_young_gen" kind:"pointer"`
			Old   vmstructs.Static `vm:"ParallelScavengeHeap::_old_gen" kind:"pointer"`
		}](vm.Tables, r)
		return &parallel{parallelEntries: e, youngAt: statics.Young.Address, oldAt: statics.Old.Address}
	}
	members := bind[struct {
		Heap  collectedHeap
		Young vmstructs.Field `vm:"ParallelScavengeHeap::_young_gen" kind:"pointer"`
		Old   vmstructs.Field `vm:"ParallelScavengeHeap::_old_gen" kind:"pointer"`
	}](vm.Tables, r)
	heap := r.StaticPointer(members.Heap.Instance)
	return &parallel{parallelEntries: e, youngAt: members.Young.In(heap), oldAt: members.Old.In(heap)}
}

func (p *parallel) eden(r *vmstructs.Reader) span {
	return span{Range: contiguousSpace{p.Bottom, p.Top}.used(r, r.Pointer(r.PointerAt(p.youngAt), p.Eden)), fresh: true}
}

func (p *parallel) spans(r *vmstructs.Reader) []span {
	space, young := contiguousSpace{p.Bottom, p.Top}, r.PointerAt(p.youngAt)
	return []span{
		p.eden(r),
		{Range: space.used(r, r.Pointer(young, p.From))},
		{Range: space.used(r, r.Pointer(young, p.To))},
		{Range: space.used(r, r.Pointer(r.PointerAt(p.oldAt), p.OldSpace))},
	}
}
