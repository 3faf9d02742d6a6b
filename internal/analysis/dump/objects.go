package dump

import (
	"context"
	"encoding/binary"
	"io"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/target"
)

// plan is how the objects of one class are encoded.
type plan struct {
	id target.Address
	// fields is an instance's in the order of the file: the class's own, then each superclass's.
	fields []slot
	// element is 0 unless the class is an array's. Then stride is an element's size in the heap.
	element      heap.BasicType
	base, stride int
	// header and unit are the sizes in the file of a record's start, and of an element or all fields.
	header, unit         int
	maxLength            int
	virtualThread, chunk bool
}

// slot is where a value lies in an object.
type slot struct {
	offset uint32
	// size is 0 for a reference.
	size uint8
}

func slotOf(f heap.Field) slot {
	if t := f.Type.Basic(); t != heap.Reference {
		return slot{uint32(f.Offset), hprof.Types[t].Size}
	}
	return slot{offset: uint32(f.Offset)}
}

func (d *dump) planFor(c *class) plan {
	p := plan{id: c.id, element: c.Element}
	if c.IsArray() {
		p.base, p.stride = int(c.ArrayBase), int(d.index.Format.SizeOf(c.Element))
		if p.header, p.unit = primitiveArrayHeader, sizeOf(c.Element); c.Element == heap.Reference {
			p.header = objectArrayHeader
		}
		p.maxLength = (d.SegmentLimit - p.header) / p.unit
		return p
	}
	p.header, p.unit = instanceHeader, c.fieldBytes
	p.virtualThread, p.chunk = c.Name == "java.lang.VirtualThread", c.Name == heap.ChunkClass
	for ; c != nil; c = c.super {
		for _, f := range c.instanceFields {
			p.fields = append(p.fields, slotOf(f))
		}
	}
	return p
}

// length is how many of an array's elements go into the file.
func (d *dump) length(n heap.Object) int { return min(n.Length, d.plans[n.Class.Number()].maxLength) }

func (d *dump) recordSize(n heap.Object) int {
	p := &d.plans[n.Class.Number()]
	if p.element == 0 {
		return p.header + p.unit
	}
	return p.header + p.unit*d.length(n)
}

// batch is the encoded objects of a part, and the arrays that are too large to be buffered.
type batch struct {
	segments
	large []heap.Object
}

func (d *dump) encode(part heap.Part, b *batch) {
	b.buffer, b.limit, b.large = b.buffer[:0], d.SegmentLimit, b.large[:0]
	for n := range d.index.Objects(part) {
		switch p, size := &d.plans[n.Class.Number()], d.recordSize(n); {
		case n.Mirrors() != 0:
			// The class's record stands for it.
		case p.element == 0:
			b.reserve(size)
			out := b.u1(hprof.TagInstance).id(n.Address).u4(noTrace).id(p.id).u4(uint32(p.unit))
			b.buffer = d.values(out, n.Bytes(), p.fields...)
		case size > 2*partSize:
			b.large = append(b.large, n)
		default:
			b.reserve(size)
			b.buffer = d.elements(d.arrayHeader(b.buffer, n), n, 0, d.length(n))
		}
	}
	b.close()
}

func (d *dump) values(out buffer, object []byte, slots ...slot) buffer {
	var zeros [8]byte
	for _, s := range slots {
		p := object[s.offset:]
		if d.Redact && s.size != 0 {
			p = zeros[:]
		}
		switch s.size {
		case 0:
			out = out.id(d.index.Reference(p))
		case 1:
			out = out.u1(p[0])
		case 2:
			out = out.u2(binary.LittleEndian.Uint16(p))
		case 4:
			out = out.u4(binary.LittleEndian.Uint32(p))
		default:
			out = out.u8(binary.LittleEndian.Uint64(p))
		}
	}
	return out
}

func (d *dump) arrayHeader(out buffer, n heap.Object) buffer {
	p, length := &d.plans[n.Class.Number()], uint32(d.length(n))
	if p.element == heap.Reference {
		return out.u1(hprof.TagObjectArray).id(n.Address).u4(noTrace).u4(length).id(p.id)
	}
	return out.u1(hprof.TagPrimitiveArray).id(n.Address).u4(noTrace).u4(length).u1(hprof.Types[p.element].Code)
}

// elements appends an array's elements from first up to end.
func (d *dump) elements(out buffer, n heap.Object, first, end int) buffer {
	p := &d.plans[n.Class.Number()]
	from, size := n.Bytes()[p.base+first*p.stride:p.base+end*p.stride], (end-first)*p.unit
	out = slices.Grow(out, size)[:len(out)+size]
	to := out[len(out)-size:]
	switch {
	case p.element == heap.Reference:
		for i := range end - first {
			binary.BigEndian.PutUint64(to[i*idSize:], uint64(d.index.Reference(from[i*p.stride:])))
		}
	case d.Redact:
		clear(to)
	default:
		hprof.SwapBytes(to, from, p.unit)
	}
	return out
}

// stream writes a large array as a segment of its own, a piece at a time.
func (d *dump) stream(ctx context.Context, w io.Writer, n heap.Object) error {
	out := d.arrayHeader(buffer{}.record(hprof.TagSegment, d.recordSize(n)), n)
	length, step := d.length(n), partSize/d.plans[n.Class.Number()].unit
	for first := 0; first < length; first, out = first+step, out[:0] {
		if ctx.Err() != nil {
			return heap.GaveUp(ctx)
		}
		out = d.elements(out, n, first, min(first+step, length))
		if _, err := w.Write(out); err != nil {
			return err
		}
	}
	return nil
}
