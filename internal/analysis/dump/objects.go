package dump

import (
	"encoding/binary"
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
	// fixed and unit are the sizes in the file of a record without its elements, and of one element.
	fixed, unit                  int
	maxLength                    int
	mirror, virtualThread, chunk bool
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
		if p.fixed, p.unit = primitiveArrayHeader, sizeOf(c.Element); c.Element == heap.Reference {
			p.fixed = objectArrayHeader
		}
		p.maxLength = (d.SegmentLimit - p.fixed) / p.unit
		return p
	}
	p.fixed = instanceHeader + c.fieldBytes
	p.mirror, p.virtualThread, p.chunk = c.Name == heap.MirrorClass, c.Name == "java.lang.VirtualThread", c.Name == heap.ChunkClass
	for ; c != nil; c = c.super {
		for _, f := range c.instanceFields {
			p.fields = append(p.fields, slotOf(f))
		}
	}
	return p
}

// length is how many of an array's elements go into the file.
func (d *dump) length(n heap.Object) int { return min(n.Length, d.plans[n.Class.Number()].maxLength) }

// recordSize takes the length of an array, and 0 for an instance.
func (p *plan) recordSize(length int) int { return p.fixed + p.unit*min(length, p.maxLength) }

// largeArray is the size of a record beyond which an array is a segment of its own.
const largeArray = 2 * partSize

// task is what a goroutine encodes at a time: a part without its large arrays, or the elements from first up to end of one of those.
type task struct {
	part       heap.Part
	array      *heap.Object
	first, end int
}

func (d *dump) addPieces(array *heap.Object) {
	length, step := d.length(*array), partSize/d.plans[array.Class.Number()].unit
	for first := 0; first < length; first += step {
		d.tasks = append(d.tasks, task{array: array, first: first, end: min(first+step, length)})
	}
}

func (d *dump) encode(t task, s *segments) {
	s.buffer, s.limit = s.buffer[:0], d.SegmentLimit
	if t.array == nil {
		d.encodePart(t.part, s)
		return
	}
	p := &d.plans[t.array.Class.Number()]
	if t.first == 0 {
		s.buffer = p.arrayHeader(s.record(hprof.TagSegment, p.recordSize(t.array.Length)), t.array.Address, d.length(*t.array))
	}
	s.buffer = d.elements(s.buffer, p, t.array.Bytes(), t.first, t.end)
}

func (d *dump) encodePart(part heap.Part, s *segments) {
	for n := range d.index.Objects(part) {
		p := &d.plans[n.Class.Number()]
		switch size := p.recordSize(n.Length); {
		case p.mirror && n.Mirrors() != 0:
			// The class's record stands for it.
		case p.element == 0:
			s.reserve(size)
			out := s.u1(hprof.TagInstance).id(n.Address).u4(noTrace).id(p.id).u4(uint32(size - instanceHeader))
			s.buffer = d.values(out, n.Bytes(), p.fields...)
		case size <= largeArray:
			s.reserve(size)
			length := min(n.Length, p.maxLength)
			s.buffer = d.elements(p.arrayHeader(s.buffer, n.Address, length), p, n.Bytes(), 0, length)
		}
	}
	s.close()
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

func (p *plan) arrayHeader(out buffer, a target.Address, length int) buffer {
	if p.element == heap.Reference {
		return out.u1(hprof.TagObjectArray).id(a).u4(noTrace).u4(uint32(length)).id(p.id)
	}
	return out.u1(hprof.TagPrimitiveArray).id(a).u4(noTrace).u4(uint32(length)).u1(hprof.Types[p.element].Code)
}

// elements appends an array's elements from first up to end.
func (d *dump) elements(out buffer, p *plan, array []byte, first, end int) buffer {
	from, size := array[p.base+first*p.stride:p.base+end*p.stride], (end-first)*p.unit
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
