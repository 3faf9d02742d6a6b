package layout

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Gap is a run of bytes that holds nothing.
type Gap struct {
	Offset target.Size `json:"offset"`
	Size   target.Size `json:"size"`
	Cause  Cause       `json:"cause"`
}

// Cause is why there is a gap.
type Cause string

// A gap for Contended includes whatever alignment adds to the padding.
const (
	FieldAlignment  Cause = "field-alignment"
	ObjectAlignment Cause = "object-alignment"
	Contended       Cause = "contended"
)

// findGaps needs the fields in the order of their offsets. The JVM's tables do not reliably say
// which classes are @Contended, but no other gap is both as wide as the padding and too wide for alignment.
func (c *Class) findGaps(f heap.Format, padding target.Size) {
	end := c.HeaderSize
	skipTo := func(offset, alignment target.Size, cause Cause) target.Size {
		if offset <= end {
			return 0
		}
		size := offset - end
		if padding > 0 && size >= max(padding, alignment) {
			cause = Contended
		}
		c.Gaps, end = append(c.Gaps, Gap{end, size, cause}), offset
		return size
	}
	widestField := f.SizeOf(heap.Long)
	switch {
	case c.Static && len(c.Fields) > 0:
		end = c.Fields[0].Offset
	case c.Array != nil && !c.Static:
		end += heap.ArrayLengthSize
		c.InternalLoss = skipTo(c.Array.Base, widestField, FieldAlignment)
	}
	for _, field := range c.Fields {
		c.InternalLoss += skipTo(field.Offset, widestField, FieldAlignment)
		end = max(end, field.Offset+field.Size)
	}
	if !c.Static {
		c.ExternalLoss = skipTo(c.InstanceSize, f.Alignment, ObjectAlignment)
	}
}
