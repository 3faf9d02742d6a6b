package gc

import (
	"encoding/binary"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// maxRegions bounds the region tables of G1 and Shenandoah: 4 TB at their smallest usual size.
const maxRegions = 1 << 22

type g1 struct {
	plainReferences
	g1Entries
	source *Source
	vm     *hotspot.VM
}

type g1Entries struct {
	Heap        collectedHeap
	HeapSize    target.Size      `vm:"G1CollectedHeap"`
	Manager     vmstructs.Field  `vm:"G1CollectedHeap::_hrm" kind:"struct|pointer"`
	Table       vmstructs.Field  `vm:"G1HeapRegionManager::_regions|HeapRegionManager::_regions" kind:"struct"`
	TableBase   vmstructs.Field  `vm:"G1HeapRegionTable::_base" kind:"pointer"`
	TableLength vmstructs.Field  `vm:"G1HeapRegionTable::_length" kind:"integer"`
	Grain       vmstructs.Static `vm:"G1HeapRegion::GrainBytes|HeapRegion::GrainBytes" kind:"integer"`
	RegionSize  target.Size      `vm:"G1HeapRegion|HeapRegion"`
	Bottom      vmstructs.Field  `vm:"G1HeapRegion::_bottom|HeapRegion::_bottom" kind:"pointer"`
	End         vmstructs.Field  `vm:"G1HeapRegion::_end|HeapRegion::_end" kind:"pointer"`
	Top         vmstructs.Field  `vm:"G1HeapRegion::_top|HeapRegion::_top" kind:"pointer"`
	// JDK 8 and 9 export no region types.
	Type      vmstructs.Field    `vm:"G1HeapRegion::_type|HeapRegion::_type,optional" kind:"struct"`
	Eden      vmstructs.Constant `vm:"G1HeapRegionType::EdenTag|HeapRegionType::EdenTag,optional"`
	Humongous vmstructs.Constant `vm:"G1HeapRegionType::StartsHumongousTag|HeapRegionType::StartsHumongousTag,optional"`
	Continues vmstructs.Constant `vm:"G1HeapRegionType::ContinuesHumongousTag|HeapRegionType::ContinuesHumongousTag,optional"`
	Archive   vmstructs.Constant `vm:"HeapRegionType::ArchiveMask,optional"`
}

// rawStruct is the bytes of a C++ object, read whole: to search it, or because there are thousands.
type rawStruct []byte

func (g rawStruct) word(at target.Size) target.Address {
	var word [wordSize]byte
	copy(word[:], g[min(at, target.Size(len(g))):])
	return target.Address(binary.LittleEndian.Uint64(word[:]))
}

func (g *g1) regions(r *vmstructs.Reader) (regions []rawStruct) {
	const maxRegionStruct = 1024
	manager := g.Manager.In(r.StaticPointer(g.Heap.Instance))
	if g.Manager.Kind == vmstructs.Pointer {
		// JDK 12 to 15 choose between two managers, and so cannot embed one.
		manager = r.PointerAt(manager)
	}
	table := g.Table.In(manager)
	base := r.Pointer(table, g.TableBase)
	for i := range r.Limit("G1 regions", r.Int(table, g.TableLength), maxRegions) {
		if at := r.Element(base, i); at != 0 {
			region := rawStruct(r.Bytes(at, min(g.RegionSize, maxRegionStruct)))
			if region.word(g.Top.Offset) != region.word(g.Bottom.Offset) {
				regions = append(regions, region)
			}
		}
	}
	return regions
}

// tag returns a region's type, or -1 where there is none.
func (g *g1) tag(region rawStruct) int64 {
	if !g.Type.Exists() || !g.Humongous.Exists() {
		return -1
	}
	return int64(uint32(region.word(g.Type.Offset)))
}

func (g *g1) spans(r *vmstructs.Reader) (spans []span) {
	regions, grain := g.regions(r), target.Size(r.StaticUint(g.Grain))
	marking := g.findMarking(r, regions)
	var covered target.Address
	for _, region := range regions {
		used := target.Range{Start: region.word(g.Bottom.Offset), End: region.word(g.Top.Offset)}
		tag := g.tag(region)
		if used.Start < covered || tag == g.Continues.Value {
			continue
		}
		fresh := tag == g.Eden.Value
		if tag == -1 || tag == g.Humongous.Value {
			switch first := g.firstObject(used.Start); {
			case first.Size > grain/2:
				// Only a filler follows it in its last region.
				used.End = used.Start.Add(first.Size)
				covered = used.End
			case first.IsNull() && tag != -1:
				// G1 sets the class last, after it has cleared the memory: there is no object yet.
				continue
			}
		}
		if marked := marking.limit(region); marked > used.Start && !g.neverMarked(tag) {
			marked = min(marked, used.End)
			if covered == used.End {
				marked = covered
			}
			spans = append(spans, span{Range: target.Range{Start: used.Start, End: marked}, marks: marking.bitmap})
			used.Start = marked
		}
		spans = append(spans, span{Range: used, fresh: fresh})
	}
	return spans
}

// firstObject returns null where the header has no class, and an error value where it is not valid.
func (g *g1) firstObject(bottom target.Address) heap.Object {
	place := g.vm.Format.ClassWordPlace()
	r := g.vm.Reader()
	if place.Extract(r.UintAt(bottom.Add(place.Offset), wordSize)) == 0 && r.Err() == nil {
		return heap.Object{}
	}
	return g.source.Heap.At(bottom)
}

// neverMarked reports whether a region holds CDS objects that stay alive without marks: every
// archive region on JDK 11, only the closed ones, whose tag is even, after that.
func (g *g1) neverMarked(tag int64) bool {
	return tag > 0 && tag&g.Archive.Value != 0 && (tag%2 == 0 || g.vm.Version.Feature <= 11)
}
