package gc

import (
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Usage gives the sizes of the heap's spaces as the collector counts them, whole TLABs included.
// It reads no object, so it works inside a collection, and while the JVM runs.
func (src *Source) Usage() ([]hotspot.Usage, error) {
	c, err := src.collector()
	if err != nil {
		return nil, err
	}
	r := src.Reader()
	spaces := c.usage(src.VM, r)
	return spaces, r.Err()
}

func sizeIn(r *vmstructs.Reader, base target.Address, f vmstructs.Field) target.Size {
	return target.Size(r.Uint(base, f))
}

// less subtracts sizes that a running JVM may have changed between two reads.
func less(a, b target.Size) target.Size { return a - min(a, b) }

// boundedSpace is a contiguous space with its committed end.
type boundedSpace struct{ bottom, top, end vmstructs.Field }

func (s boundedSpace) usage(r *vmstructs.Reader, name string, space target.Address) hotspot.Usage {
	bottom := sizeIn(r, space, s.bottom)
	return hotspot.Usage{Name: name, Used: less(sizeIn(r, space, s.top), bottom), Committed: less(sizeIn(r, space, s.end), bottom)}
}

func (e contiguousSpace) bounded(vm *hotspot.VM, r *vmstructs.Reader) boundedSpace {
	return boundedSpace{e.Bottom, e.Top, bind[struct {
		End vmstructs.Field `vm:"ContiguousSpace::_end" kind:"pointer"`
	}](vm.Tables, r).End}
}

// From this release on, Serial gives the whole young generation as the limit of eden.
const sinceUnboundedEden = 26

func (g *generations) usage(vm *hotspot.VM, r *vmstructs.Reader) []hotspot.Usage {
	e := bind[struct {
		Reserved vmstructs.Field    `vm:"Generation::_reserved" kind:"struct"`
		Words    vmstructs.Field    `vm:"MemRegion::_word_size" kind:"integer"`
		Grain    vmstructs.Constant `vm:"Generation::GenGrain"`
	}](vm.Tables, r)
	reserved := func(generation target.Address) target.Size {
		return sizeIn(r, e.Reserved.In(generation), e.Words) * wordSize
	}
	space, heap := g.Space.bounded(vm, r), r.StaticPointer(g.Heap.Instance)
	young, tenured := r.Pointer(heap, g.Young), r.Pointer(heap, g.Old)
	eden, from, to := space.usage(r, "eden", r.Pointer(young, g.Eden)), space.usage(r, "from", r.Pointer(young, g.From)), space.usage(r, "to", r.Pointer(young, g.To))
	grain := target.Size(e.Grain.Value)
	from.Max = max(grain, reserved(young)/max(1, target.Size(vm.UintFlag("SurvivorRatio")+2))&^(grain-1))
	to.Max, eden.Max = from.Max, reserved(young)
	if vm.Version.Feature < sinceUnboundedEden {
		eden.Max = less(eden.Max, 2*from.Max)
	}
	var old hotspot.Usage
	if vm.Collector == hotspot.CMS {
		old = freeListUsage(vm, r, tenured)
	} else {
		old = space.usage(r, "old", r.Pointer(tenured, g.OldSpace))
	}
	old.Max = reserved(tenured)
	return []hotspot.Usage{eden, from, to, old}
}

// freeListUsage takes CMS's three kinds of free memory from the size of its old generation.
func freeListUsage(vm *hotspot.VM, r *vmstructs.Reader, generation target.Address) hotspot.Usage {
	e := bind[struct {
		Space       freeListEntries
		Tree        vmstructs.Field `vm:"CompactibleFreeListSpace::_dictionary" kind:"pointer"`
		TreeWords   vmstructs.Field `vm:"AFLBinaryTreeDictionary::_total_size" kind:"integer"`
		Linear      vmstructs.Field `vm:"CompactibleFreeListSpace::_smallLinearAllocBlock" kind:"struct"`
		LinearWords vmstructs.Field `vm:"LinearAllocBlock::_word_size" kind:"integer"`
		Lists       vmstructs.Field `vm:"CompactibleFreeListSpace::_indexedFreeList[0]" kind:"struct"`
		ListSize    target.Size     `vm:"AdaptiveFreeList<FreeChunk>"`
		Chunks      vmstructs.Field `vm:"AdaptiveFreeList<FreeChunk>::_count" kind:"integer"`
	}](vm.Tables, r)
	space := r.Pointer(generation, e.Space.Space)
	free := sizeIn(r, r.Pointer(space, e.Tree), e.TreeWords) + sizeIn(r, e.Linear.In(space), e.LinearWords)
	// There is a list for each small size in words.
	const lists = 257
	for words := range target.Size(lists) {
		free += words * sizeIn(r, e.Lists.In(space).Add(words*e.ListSize), e.Chunks)
	}
	committed := less(sizeIn(r, space, e.Space.End), sizeIn(r, space, e.Space.Bottom))
	return hotspot.Usage{Name: "old", Used: less(committed, free*wordSize), Committed: committed}
}

func (p *parallel) usage(vm *hotspot.VM, r *vmstructs.Reader) []hotspot.Usage {
	e := bind[struct {
		End vmstructs.Field `vm:"MutableSpace::_end" kind:"pointer"`
	}](vm.Tables, r)
	space, young, tenured := boundedSpace{p.Bottom, p.Top, e.End}, r.PointerAt(p.youngAt), r.PointerAt(p.oldAt)
	eden, from, to := space.usage(r, "eden", r.Pointer(young, p.Eden)), space.usage(r, "from", r.Pointer(young, p.From)), space.usage(r, "to", r.Pointer(young, p.To))
	old := space.usage(r, "old", r.Pointer(tenured, p.OldSpace))
	// The borders within the young generation move. Like the JVM, this takes them as they are now.
	youngMax, oldMax := generationLimits(vm, r, young, tenured)
	from.Max, to.Max, old.Max = from.Committed, to.Committed, oldMax
	eden.Max = less(youngMax, from.Max+to.Max)
	return []hotspot.Usage{eden, from, to, old}
}

func generationLimits(vm *hotspot.VM, r *vmstructs.Reader, young, old target.Address) (youngMax, oldMax target.Size) {
	// From JDK 28 on the border between the generations moves too, and the old one can take the whole heap.
	if vm.Tables.Field("PSHeapVirtualSpace::_gen_boundary").Exists() {
		return target.Size(vm.UintFlag("MaxNewSize")), maxHeap(vm)
	}
	e := bind[struct {
		Young vmstructs.Field `vm:"PSYoungGen::_max_gen_size" kind:"integer"`
		Old   vmstructs.Field `vm:"PSOldGen::_max_gen_size" kind:"integer"`
	}](vm.Tables, r)
	return sizeIn(r, young, e.Young), sizeIn(r, old, e.Old)
}

func maxHeap(vm *hotspot.VM) target.Size { return target.Size(vm.UintFlag("MaxHeapSize")) }

func (e *epsilon) usage(vm *hotspot.VM, r *vmstructs.Reader) []hotspot.Usage {
	whole := e.Space.bounded(vm, r).usage(r, "heap", r.Pointer(r.StaticPointer(e.Heap.Instance), e.TheSpace))
	whole.Max = maxHeap(vm)
	return []hotspot.Usage{whole}
}

func (g *g1) usage(vm *hotspot.VM, r *vmstructs.Reader) []hotspot.Usage {
	e := bind[struct {
		Monitor           vmstructs.Field    `vm:"G1CollectedHeap::_monitoring_support|G1CollectedHeap::_g1mm" kind:"pointer"`
		EdenCommitted     vmstructs.Field    `vm:"G1MonitoringSupport::_eden_space_committed|G1MonitoringSupport::_eden_committed" kind:"integer"`
		SurvivorCommitted vmstructs.Field    `vm:"G1MonitoringSupport::_survivor_space_committed|G1MonitoringSupport::_survivor_committed" kind:"integer"`
		OldCommitted      vmstructs.Field    `vm:"G1MonitoringSupport::_old_gen_committed|G1MonitoringSupport::_old_committed" kind:"integer"`
		SurvivorUsed      vmstructs.Field    `vm:"G1MonitoringSupport::_survivor_space_used|G1MonitoringSupport::_survivor_used" kind:"integer"`
		OldUsed           vmstructs.Field    `vm:"G1MonitoringSupport::_old_gen_used|G1MonitoringSupport::_old_used" kind:"integer"`
		Survivor          vmstructs.Constant `vm:"G1HeapRegionType::SurvTag|HeapRegionType::SurvTag,optional"`
	}](vm.Tables, r)
	monitor, grain := r.Pointer(r.StaticPointer(g.Heap.Instance), e.Monitor), target.Size(r.StaticUint(g.Grain))
	eden := hotspot.Usage{Name: "eden", Committed: sizeIn(r, monitor, e.EdenCommitted)}
	survivor := hotspot.Usage{Name: "survivor", Committed: sizeIn(r, monitor, e.SurvivorCommitted)}
	old := hotspot.Usage{Name: "old", Committed: sizeIn(r, monitor, e.OldCommitted), Max: maxHeap(vm)}
	typed := g.Type.Exists() && g.Eden.Exists() && e.Survivor.Exists()
	for _, region := range g.regions(r) {
		// On JDK 8 the first region of a humongous object has the top of the last.
		used := min(grain, region.word(g.Top.Offset).Sub(region.word(g.Bottom.Offset)))
		switch tag := g.tag(region); {
		case !typed || tag == g.Eden.Value:
			eden.Used += used
		case tag == e.Survivor.Value:
			survivor.Used += used
		default:
			old.Used += used
		}
	}
	if !typed {
		// Only eden grows without the monitor being told.
		survivor.Used, old.Used = sizeIn(r, monitor, e.SurvivorUsed), sizeIn(r, monitor, e.OldUsed)
		old.Used = min(old.Used, eden.Used)
		survivor.Used = min(survivor.Used, eden.Used-old.Used)
		eden.Used -= survivor.Used + old.Used
	}
	// The monitor shares out the committed regions only now and then, and gives eden the benefit.
	lag := min(less(old.Used, old.Committed), less(eden.Committed, eden.Used))
	eden.Committed, old.Committed = eden.Committed-lag, old.Committed+lag
	return []hotspot.Usage{eden, survivor, old}
}

func (s *shenandoah) usage(vm *hotspot.VM, r *vmstructs.Reader) []hotspot.Usage {
	e := bind[struct {
		Committed vmstructs.Field `vm:"ShenandoahHeap::_committed" kind:"integer"`
		Used      vmstructs.Field `vm:"ShenandoahFreeSet::_total_global_used|ShenandoahGeneration::_used|ShenandoahHeap::_used" kind:"integer"`
		// The heap counts for itself up to JDK 23. Then its global generation does, and from 26 its free set.
		Counter vmstructs.Field `vm:"ShenandoahHeap::_free_set|ShenandoahHeap::_global_generation,optional" kind:"pointer"`
	}](vm.Tables, r)
	heap := r.StaticPointer(s.Heap.Instance)
	counted := heap
	if e.Counter.Exists() {
		counted = r.Pointer(heap, e.Counter)
	}
	return []hotspot.Usage{{Name: "heap", Used: sizeIn(r, counted, e.Used), Committed: sizeIn(r, heap, e.Committed), Max: maxHeap(vm)}}
}

func (z *zHeap) usage(vm *hotspot.VM, r *vmstructs.Reader) []hotspot.Usage {
	tables := vm.Tables
	if vm.Collector == hotspot.ZGC && tables.SizeOf("XHeap") != 0 {
		tables = tables.Renamed("X", "Z")
	}
	e := bind[struct {
		Allocator vmstructs.Field `vm:"ZHeap::_page_allocator" kind:"struct"`
		Used      vmstructs.Field `vm:"ZPartition::_used|ZPageAllocator::_used" kind:"integer"`
		Capacity  vmstructs.Field `vm:"ZPartition::_capacity|ZPageAllocator::_capacity|ZPhysicalMemoryManager::_capacity" kind:"integer"`
		// JDK 11 keeps the capacity one level down, and JDK 25 has a partition for each NUMA node.
		Physical   vmstructs.Field  `vm:"ZPageAllocator::_physical,optional" kind:"struct"`
		Partitions vmstructs.Field  `vm:"ZPageAllocator::_partitions,optional" kind:"struct"`
		Nodes      vmstructs.Static `vm:"ZNUMA::_count,optional" kind:"integer"`
	}](tables, r)
	allocator, whole := e.Allocator.In(z.address), hotspot.Usage{Name: "heap", Max: maxHeap(vm)}
	if !e.Partitions.Exists() {
		whole.Used, whole.Committed = sizeIn(r, allocator, e.Used), sizeIn(r, e.Physical.In(allocator), e.Capacity)
		return []hotspot.Usage{whole}
	}
	const partitionStride, maxNodes = 4096, 1024
	for node := range target.Size(r.Limit("NUMA nodes", r.StaticInt(e.Nodes), maxNodes)) {
		partition := r.PointerAt(e.Partitions.In(allocator)).Add(node * partitionStride)
		whole.Used += sizeIn(r, partition, e.Used)
		whole.Committed += sizeIn(r, partition, e.Capacity)
	}
	return []hotspot.Usage{whole}
}
