package heap

import "github.com/jsa-tools/jsa/target"

// MirrorLayout holds the offsets of the fields that the JVM adds to java.lang.Class.
type MirrorLayout struct {
	// Words counts the object's size, in 32 bits.
	Words target.Size
	// Class is the address of the class that it stands for, or 0.
	Class target.Size
	// StaticReferences counts, in 32 bits, the references with which the static fields begin.
	StaticReferences target.Size
}

// MaxCountOffset bounds how far into an object the count that gives its size may lie.
const MaxCountOffset = 248

// Sizing is how the objects of one class are measured. The size of some depends on a 32-bit
// count in the object: an array's length, a mirror's size in words, a stack chunk's stack words.
type Sizing struct {
	Fixed, PerUnit, CountAt target.Size
	// bitsPerUnit is for the bitmap that follows the stack in a chunk.
	bitsPerUnit target.Size
}

// SizingOf returns the rule for a class.
func (h *Heap) SizingOf(c *Class) (Sizing, error) {
	switch {
	case c.IsArray():
		return Sizing{Fixed: c.ArrayBase, PerUnit: h.Format.ElementSize(c), CountAt: h.Format.HeaderSize}, nil
	case c.Name == MirrorClass:
		mirrors, err := h.source.Mirrors()
		return Sizing{PerUnit: wordSize, CountAt: mirrors.Words}, err
	case c.Name == ChunkClass:
		field, err := c.Field("size")
		return Sizing{Fixed: c.InstanceSize, PerUnit: wordSize, CountAt: min(field.Offset, MaxCountOffset), bitsPerUnit: wordSize / h.Format.Oops.Size}, err
	}
	return Sizing{Fixed: c.InstanceSize}, nil
}

// Size applies the rule. A count with its sign bit set gives a size that fits no space.
func (s Sizing) Size(count uint32, alignment target.Size) target.Size {
	const impossible = 1 << 56
	if s.PerUnit != 0 && int32(count) < 0 {
		return impossible
	}
	n := target.Size(count)
	bitmap := (n * s.bitsPerUnit).AlignUp(8*wordSize) / 8
	return (s.Fixed + n*s.PerUnit + bitmap).AlignUp(alignment)
}
