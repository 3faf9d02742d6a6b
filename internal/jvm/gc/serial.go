package gc

import (
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// generations is the Serial collector, and CMS, which differs only in its old generation.
type generations struct {
	plainReferences
	generationEntries
	old func(r *vmstructs.Reader, generation target.Address) []span
}

type generationEntries struct {
	Heap collectedHeap
	// JDK 8 has an array of two instead of Old.
	Young    vmstructs.Field `vm:"SerialHeap::_young_gen|GenCollectedHeap::_young_gen|GenCollectedHeap::_gens" kind:"pointer"`
	Old      vmstructs.Field `vm:"SerialHeap::_old_gen|GenCollectedHeap::_old_gen,optional" kind:"pointer"`
	Eden     vmstructs.Field `vm:"DefNewGeneration::_eden_space" kind:"pointer"`
	From     vmstructs.Field `vm:"DefNewGeneration::_from_space" kind:"pointer"`
	To       vmstructs.Field `vm:"DefNewGeneration::_to_space" kind:"pointer"`
	OldSpace vmstructs.Field `vm:"TenuredGeneration::_the_space" kind:"pointer"`
	Space    contiguousSpace
}

func bindGenerations(vm *hotspot.VM, r *vmstructs.Reader) collector {
	e := bind[generationEntries](vm.Tables, r)
	if !e.Old.Exists() {
		e.Old = vmstructs.Field{Offset: e.Young.Offset + wordSize, Width: wordSize}
	}
	g := &generations{generationEntries: e, old: func(r *vmstructs.Reader, generation target.Address) []span {
		return []span{{Range: e.Space.used(r, r.Pointer(generation, e.OldSpace))}}
	}}
	if vm.Collector == hotspot.CMS {
		chunks := bind[freeListEntries](vm.Tables, r)
		cms := &freeListSpace{chunks, vm.Format.Oops.Enabled, chunks.ChunkSize.AlignUp(vm.Format.Alignment)}
		g.old = func(r *vmstructs.Reader, generation target.Address) []span {
			return cms.withoutLargeChunks(vm, r.Pointer(generation, cms.Space), cms.span(r, generation))
		}
	}
	return g
}

func (g *generations) eden(r *vmstructs.Reader) span {
	young := r.Pointer(r.StaticPointer(g.Heap.Instance), g.Young)
	return span{Range: g.Space.used(r, r.Pointer(young, g.Eden)), fresh: true}
}

func (g *generations) spans(r *vmstructs.Reader) []span {
	heap := r.StaticPointer(g.Heap.Instance)
	young := r.Pointer(heap, g.Young)
	return append([]span{
		g.eden(r),
		{Range: g.Space.used(r, r.Pointer(young, g.From))},
		{Range: g.Space.used(r, r.Pointer(young, g.To))},
	}, g.old(r, r.Pointer(heap, g.Old))...)
}
