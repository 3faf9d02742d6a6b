package hotspot

import (
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// CodeCache is the memory that holds generated code: compiled methods, stubs and the interpreter.
type CodeCache struct {
	vm    *VM
	e     codeCacheEntries
	heaps []codeHeap
}

// codeHeap is divided into segments. Its map has one byte for each: how far back to step
// towards the start of the block, 0 at the start, or freeSegment.
type codeHeap struct {
	target.Range
	segmentMap   target.Address
	segmentShift uint
}

const (
	freeSegment  = 0xFF
	maxCodeHeaps = 16
)

type codeCacheEntries struct {
	// JDK 8 has one heap, later releases a GrowableArray of them.
	Only         vmstructs.Static `vm:"CodeCache::_heap,optional" kind:"pointer"`
	Heaps        vmstructs.Static `vm:"CodeCache::_heaps|CodeCache::_heap" kind:"pointer"`
	Count        vmstructs.Field  `vm:"GrowableArrayBase::_len|GenericGrowableArray::_len" kind:"integer"`
	Items        vmstructs.Field  `vm:"GrowableArray<int>::_data" kind:"pointer"`
	Memory       vmstructs.Field  `vm:"CodeHeap::_memory" kind:"struct"`
	SegmentMap   vmstructs.Field  `vm:"CodeHeap::_segmap" kind:"struct"`
	SegmentShift vmstructs.Field  `vm:"CodeHeap::_log2_segment_size" kind:"integer"`
	Low          vmstructs.Field  `vm:"VirtualSpace::_low" kind:"pointer"`
	High         vmstructs.Field  `vm:"VirtualSpace::_high" kind:"pointer"`
	BlockHeader  target.Size      `vm:"HeapBlock"`
	BlockUsed    vmstructs.Field  `vm:"HeapBlock::Header::_used" kind:"integer"`
	Name         vmstructs.Field  `vm:"CodeBlob::_name" kind:"pointer"`
	Size         vmstructs.Field  `vm:"CodeBlob::_size" kind:"integer"`
	Data         vmstructs.Field  `vm:"CodeBlob::_data_offset" kind:"integer"`
	// The oops come first in the data. The metadata that follows them moved out of the blob in JDK 25.
	Metadata vmstructs.Field `vm:"nmethod::_metadata_offset,optional" kind:"integer"`
	Oops     vmstructs.Field `vm:"nmethod::_oops_offset,optional" kind:"integer"`
}

// Blob is one piece of generated code, with its header.
type Blob struct {
	Address target.Address
	Size    target.Size
	// Name is "nmethod" or "native nmethod" for a method, and otherwise names the stub.
	Name string
}

// IsMethod reports whether the blob is a compiled method or the wrapper of a native one.
func (b Blob) IsMethod() bool { return b.Name == "nmethod" || b.Name == "native nmethod" }

// CodeCache reads the bounds of the generated code.
func (vm *VM) CodeCache() (*CodeCache, error) {
	r := vm.Reader()
	c := &CodeCache{vm: vm, e: bind[codeCacheEntries](vm, r)}
	e, list := c.e, r.StaticPointer(c.e.Heaps)
	heaps := []target.Address{list}
	if !e.Only.Exists() {
		heaps = make([]target.Address, r.Limit("code heaps", r.Int(list, e.Count), maxCodeHeaps))
		for i := range heaps {
			heaps[i] = r.Element(r.Pointer(list, e.Items), i)
		}
	}
	for _, heap := range heaps {
		c.heaps = append(c.heaps, codeHeap{
			Range:        target.Range{Start: r.Pointer(e.Memory.In(heap), e.Low), End: r.Pointer(e.Memory.In(heap), e.High)},
			segmentMap:   r.Pointer(e.SegmentMap.In(heap), e.Low),
			segmentShift: uint(r.Limit("segment bits", r.Int(heap, e.SegmentShift), 16)),
		})
	}
	return c, r.Err()
}

func (c *CodeCache) heapOf(a target.Address) int {
	return slices.IndexFunc(c.heaps, func(h codeHeap) bool { return h.Contains(a) })
}

// Contains reports whether an address lies in the code cache.
func (c *CodeCache) Contains(a target.Address) bool { return c.heapOf(a) >= 0 }

// Ranges returns the committed memory of the heaps and of their maps.
func (c *CodeCache) Ranges() (ranges []target.Range) {
	for _, h := range c.heaps {
		ranges = append(ranges, h.Range, target.Range{Start: h.segmentMap, End: h.segmentMap.Add(h.Size() >> h.segmentShift)})
	}
	return ranges
}

// bounds covers all the heaps, and any gaps between them.
func (c *CodeCache) bounds() (all target.Range) {
	for i, heap := range c.heaps {
		if i == 0 {
			all = heap.Range
		}
		all = target.Range{Start: min(all.Start, heap.Start), End: max(all.End, heap.End)}
	}
	return all
}

// BlobAt returns the blob that holds an address, or an ErrNoSuch.
func (c *CodeCache) BlobAt(a target.Address) (Blob, error) {
	r := c.vm.Reader()
	if i := c.heapOf(a); i >= 0 {
		heap := c.heaps[i]
		segment := a.Sub(heap.Start) >> heap.segmentShift
		back := target.Size(r.UintAt(heap.segmentMap.Add(segment), 1))
		for ; back != 0 && back != freeSegment && back <= segment; back = target.Size(r.UintAt(heap.segmentMap.Add(segment), 1)) {
			segment -= back
		}
		if block := heap.Start.Add(segment << heap.segmentShift); back == 0 && r.Uint(block, c.e.BlockUsed) != 0 {
			at := block.Add(c.e.BlockHeader)
			blob := Blob{Address: at, Size: target.Size(r.Uint(at, c.e.Size)), Name: r.CString(r.Pointer(at, c.e.Name))}
			if r.Err() == nil && a.Sub(at) < blob.Size {
				return blob, nil
			}
		}
	}
	r.Fail(target.Errorf(heap.ErrNoSuch, "%v is not in generated code", a))
	return Blob{}, r.Err()
}

// constants returns the references that a compiled method has built in.
func (c *CodeCache) constants(r *vmstructs.Reader, method Blob) []uint64 {
	e, at := c.e, method.Address
	start, end := r.Uint(at, e.Data), uint64(method.Size)
	switch {
	case e.Oops.Exists():
		start, end = r.Uint(at, e.Oops), r.Uint(at, e.Metadata)
	case e.Metadata.Exists():
		end = start + r.Uint(at, e.Metadata)
	}
	const maxConstants = 1 << 16
	return r.Words(at.Add(target.Size(start)), r.Limit("constants", (int64(end)-int64(start))/8, maxConstants))
}
