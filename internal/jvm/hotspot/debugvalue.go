package hotspot

import (
	"math/bits"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// valueTag says how the debug tables give a value. HotSpot does not export the numbers.
type valueTag uint32

const (
	tagLocation valueTag = iota
	tagInt
	tagConstant
	tagLong
	tagDouble
	// tagObject is an object that was never allocated, tagObjectID one that has been described before, and tagBox a box.
	tagObject
	tagObjectID
	tagBox
	tagMarker
	// tagMerge is one of several objects, by the way that the code has taken.
	tagMerge
)

// debugValue is a value as the compiler describes it.
type debugValue struct {
	tag valueTag
	// number is a location, a primitive's bits, or the index of a constant.
	number uint64
	// An object has a class, and parts. A merge has a selector, which picks among its parts, or is negative for the allocated one.
	class, selector, allocated *debugValue
	parts                      []*debugValue
}

// valueList is the locals of one scope.
type valueList struct {
	values    []*debugValue
	constants target.Address
}

type valueListKey struct {
	pc     target.Address
	offset uint32
}

// valueDecoder keeps the objects of one place in the code, by id.
type valueDecoder struct {
	varints
	release int
	objects map[uint32]*debugValue
	bad     bool
}

func (l *LocalReader) valuesOf(r *vmstructs.Reader, f Frame, s scope) *valueList {
	key := valueListKey{f.PC, s.locals}
	if known := l.lists[key]; known != nil {
		return known
	}
	tables := l.vm.scope(r).tables(r, f.Blob)
	d := valueDecoder{release: l.vm.Version.Feature, objects: map[uint32]*debugValue{}}
	// A list does not tell its size.
	decode := func(offset uint32) (values []*debugValue) {
		const usual, most = 1 << 8, 1 << 20
		for size := target.Size(usual); offset != 0 && r.Err() == nil; size *= 16 {
			d.varints, d.bad = l.scanner.debugStream(r, tables, offset, size), false
			if values = d.list(0); !d.overrun && !d.bad {
				break
			} else if !d.overrun || size == most {
				r.Corruptf("the compiler's record of the values at %v cannot be decoded", f.PC)
			}
		}
		return values
	}
	decode(s.objects)
	list := &valueList{decode(s.locals), tables.oops}
	if r.Err() == nil {
		l.lists[key] = list
	}
	return list
}

func (d *valueDecoder) list(depth int) (values []*debugValue) {
	for n := d.next(); n > 0 && !d.overrun && !d.bad; n-- {
		values = append(values, d.value(depth))
	}
	return values
}

func (d *valueDecoder) value(depth int) *debugValue {
	const maxNesting = 200
	v := &debugValue{tag: valueTag(d.next())}
	if d.bad = d.bad || depth > maxNesting; d.bad {
		return v
	}
	switch v.tag {
	case tagLocation, tagConstant:
		v.number = uint64(d.next())
	case tagInt:
		v.number = uint64(d.signed())
	case tagLong:
		low := uint32(d.signed())
		v.number = uint64(d.signed())<<32 | uint64(low)
	case tagDouble:
		// Reversed, the trailing zeros of a round number take no room.
		high := bits.Reverse32(d.next())
		v.number = uint64(high)<<32 | uint64(bits.Reverse32(d.next()))
	case tagObject, tagBox:
		if d.objects[d.next()] = v; d.release >= sinceObjectMerges {
			// Whether a variable refers to it.
			d.byte()
		}
		v.class = d.value(depth + 1)
		v.parts = d.list(depth + 1)
	case tagMerge:
		d.objects[d.next()] = v
		v.selector, v.allocated = d.value(depth+1), d.value(depth+1)
		v.parts = d.list(depth + 1)
	case tagObjectID:
		if known := d.objects[d.next()]; known != nil {
			return known
		}
		d.bad = true
	case tagMarker:
	default:
		d.bad = true
	}
	return v
}
