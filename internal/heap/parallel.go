package heap

import (
	"github.com/jsa-tools/jsa/internal/hotspot"
	"github.com/jsa-tools/jsa/internal/vmstructs"
)

type parallel struct {
	plainReferences
	parallelEntries
}

type parallelEntries struct {
	Young    vmstructs.Static `vm:"ParallelScavengeHeap::_young_gen"`
	Old      vmstructs.Static `vm:"ParallelScavengeHeap::_old_gen"`
	Eden     vmstructs.Field  `vm:"PSYoungGen::_eden_space"`
	From     vmstructs.Field  `vm:"PSYoungGen::_from_space"`
	To       vmstructs.Field  `vm:"PSYoungGen::_to_space"`
	OldSpace vmstructs.Field  `vm:"PSOldGen::_object_space"`
	Bottom   vmstructs.Field  `vm:"MutableSpace::_bottom"`
	Top      vmstructs.Field  `vm:"MutableSpace::_top"`
}

func bindParallel(vm *hotspot.VM) (collector, error) {
	e, err := vmstructs.Bind[parallelEntries](vm.Tables)
	return &parallel{parallelEntries: e}, err
}

func (p *parallel) eden(r *vmstructs.Reader) span {
	return span{Range: contiguousSpace{p.Bottom, p.Top}.used(r, r.Pointer(r.StaticPointer(p.Young), p.Eden)), fresh: true}
}

func (p *parallel) spans(r *vmstructs.Reader) []span {
	space, young := contiguousSpace{p.Bottom, p.Top}, r.StaticPointer(p.Young)
	return []span{
		p.eden(r),
		{Range: space.used(r, r.Pointer(young, p.From))},
		{Range: space.used(r, r.Pointer(young, p.To))},
		{Range: space.used(r, r.Pointer(r.StaticPointer(p.Old), p.OldSpace))},
	}
}
