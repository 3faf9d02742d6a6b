package gc

import (
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// freeListSpace is the old generation of CMS: objects and free chunks, from bottom to end.
type freeListSpace struct {
	freeListEntries
	// sizeInMark is set with compressed oops, where a free chunk is flagged in its first word.
	sizeInMark bool
	// minBlock is the least room that any object or chunk takes.
	minBlock target.Size
}

type freeListEntries struct {
	Space     vmstructs.Field    `vm:"ConcurrentMarkSweepGeneration::_cmsSpace" kind:"pointer"`
	Bottom    vmstructs.Field    `vm:"Space::_bottom" kind:"pointer"`
	End       vmstructs.Field    `vm:"Space::_end" kind:"pointer"`
	ChunkSize target.Size        `vm:"FreeChunk"`
	FreeShift vmstructs.Constant `vm:"markOopDesc::cms_shift"`
	SizeShift vmstructs.Constant `vm:"markOopDesc::size_shift"`
}

func (f *freeListSpace) span(r *vmstructs.Reader, generation target.Address) span {
	space := r.Pointer(generation, f.Space)
	return span{Range: target.Range{Start: r.Pointer(space, f.Bottom), End: r.Pointer(space, f.End)}, freeList: f}
}

// freeChunk tells a free chunk, and its size, from the first two words of a block.
func (f *freeListSpace) freeChunk(first, second uint64) (size target.Size, free bool) {
	if !f.sizeInMark {
		return target.Size(first) * wordSize, second&1 != 0
	}
	const lowBits, unlockedAndUnbiased = 7, 1
	free = first&lowBits == unlockedAndUnbiased && first>>uint64(f.FreeShift.Value)&1 != 0
	return target.Size(first>>uint64(f.SizeShift.Value)) * wordSize, free
}
