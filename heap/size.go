package heap

import (
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

const (
	wordSize target.Size = 8

	mirrorClassName = "java.lang.Class"
	chunkClassName  = "jdk.internal.vm.StackChunk"
)

// sizeRules holds the offsets of the fields that the JVM injects into java.lang.Class.
type sizeRules struct {
	mirrorWords, mirroredKlass, staticReferences target.Size
}

func (h *Heap) readSizeRules() (*sizeRules, error) {
	e, err := vmstructs.Bind[struct {
		Words  vmstructs.Static `vm:"java_lang_Class::_oop_size_offset" kind:"integer"`
		Klass  vmstructs.Static `vm:"java_lang_Class::_klass_offset" kind:"integer"`
		Static vmstructs.Static `vm:"java_lang_Class::_static_oop_field_count_offset" kind:"integer"`
	}](h.VM.Tables)
	if err != nil {
		return nil, err
	}
	r := h.VM.Reader()
	offset := func(s vmstructs.Static) target.Size {
		return target.Size(r.Limit("bytes before a field of Class", r.StaticInt(s), maxCountOffset))
	}
	return &sizeRules{mirrorWords: offset(e.Words), mirroredKlass: offset(e.Klass), staticReferences: offset(e.Static)}, r.Err()
}

// maxCountOffset bounds how far into an object the count that gives its size may lie.
const maxCountOffset = 248

// sizing is how the objects of one class are measured. The size of some depends on a 32-bit
// count in the object: an array's length, a mirror's size in words, a stack chunk's stack words.
type sizing struct {
	fixed, perUnit, countAt target.Size
	// bitsPerUnit is for the bitmap that follows the stack in a chunk.
	bitsPerUnit target.Size
}

func (h *Heap) sizingOf(c *hotspot.Class) (sizing, error) {
	format := h.VM.Format
	switch {
	case c.IsArray():
		return sizing{fixed: c.ArrayBase, perUnit: format.ElementSize(c), countAt: format.HeaderSize}, nil
	case c.Name == mirrorClassName:
		rules, err := h.sizes()
		if err != nil {
			return sizing{}, err
		}
		return sizing{perUnit: wordSize, countAt: rules.mirrorWords}, nil
	case c.Name == chunkClassName:
		field, err := h.VM.FindField(c, "size")
		return sizing{fixed: c.InstanceSize, perUnit: wordSize, countAt: min(field.Offset, maxCountOffset), bitsPerUnit: wordSize / format.Oops.Size}, err
	}
	return sizing{fixed: c.InstanceSize}, nil
}

// size applies the rule. A count with its sign bit set gives a size that fits no space.
func (s sizing) size(count uint32, alignment target.Size) target.Size {
	const impossible = 1 << 56
	if s.perUnit != 0 && int32(count) < 0 {
		return impossible
	}
	n := target.Size(count)
	bitmap := (n * s.bitsPerUnit).AlignUp(8*wordSize) / 8
	return (s.fixed + n*s.perUnit + bitmap).AlignUp(alignment)
}
