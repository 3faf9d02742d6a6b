package hprof

import (
	"encoding/binary"

	"github.com/jsa-tools/jsa/heap"
)

// Record is one record of a segment.
type Record struct {
	Tag Tag
	// Element and Length are set for an array.
	Element heap.BasicType
	Length  int
	// ID is the object or class, or what a root holds.
	ID ID
	// Class is that of an instance or of an array of objects.
	Class ID
	// Data is the values of an instance or an array, and for any other record what follows its ID.
	Data []byte
}

// IsObject reports whether the record is an instance or an array.
func (r *Record) IsObject() bool { return r.Tag >= TagInstance && r.Tag <= TagPrimitiveArray }

// Next decodes the record that starts p, and returns its size. That is 0 for one that is cut short or makes no sense.
func (f *File) Next(p []byte, r *Record) (size int) {
	id := f.IDSize
	if len(p) < 1+id {
		return 0
	}
	r.Tag, r.ID = p[0], f.IDIn(p[1:])
	// An object's id is followed by the serial number of a trace, which nothing uses.
	at, n := 1+id+4, 0
	switch r.Tag {
	case TagInstance:
		if len(p) < at+id+4 {
			return 0
		}
		r.Element, r.Length, r.Class, n = 0, 0, f.IDIn(p[at:]), int(binary.BigEndian.Uint32(p[at+id:]))
		at += id + 4
	case TagObjectArray:
		if len(p) < at+4+id {
			return 0
		}
		r.Element, r.Length, r.Class = heap.Reference, int(binary.BigEndian.Uint32(p[at:])), f.IDIn(p[at+4:])
		at, n = at+4+id, r.Length*id
	case TagPrimitiveArray:
		if len(p) < at+4+1 || Types[typeOfCode[p[at+4]]].Size == 0 {
			return 0
		}
		r.Element, r.Length, r.Class = typeOfCode[p[at+4]], int(binary.BigEndian.Uint32(p[at:])), 0
		at, n = at+4+1, r.Length*int(Types[r.Element].Size)
	default:
		if at, n = 1+id, f.sizeAfterID(r.Tag, p[1+id:]); n < 0 {
			return 0
		}
	}
	if n > len(p)-at {
		return 0
	}
	r.Data = p[at : at+n]
	return at + n
}

// sizeAfterID is for what is no object. It is negative for an unknown tag.
func (f *File) sizeAfterID(tag Tag, p []byte) int {
	switch tag {
	case TagRootUnknown, TagRootClass, TagRootMonitor:
		return 0
	case TagRootJNIGlobal:
		return f.IDSize
	case TagRootNativeStack, TagRootThreadBlock:
		return 4
	case TagRootJNILocal, TagRootFrame, TagRootThread:
		return 4 + 4
	case TagClass:
		in := fields{File: f, rest: p}
		if in.class(); !in.overrun {
			return len(p) - len(in.rest)
		}
	}
	return -1
}

// Thread returns the serial number of a root's thread, or 0, and the number of its frame, or NoFrame.
// The root of a Thread object has the serial number of its trace instead.
func (r *Record) Thread() (serial, frame uint32) {
	switch r.Tag {
	case TagRootJNILocal, TagRootFrame, TagRootThread:
		return binary.BigEndian.Uint32(r.Data), binary.BigEndian.Uint32(r.Data[4:])
	case TagRootNativeStack, TagRootThreadBlock:
		return binary.BigEndian.Uint32(r.Data), NoFrame
	}
	return 0, NoFrame
}

// Class is what a class's record says.
type Class struct {
	Super, Loader, Signers, ProtectionDomain ID
	// Fields is in the order of an instance's values, which go on with those of the superclass.
	Statics, Fields []Field
}

// Field has a Value if it is static.
type Field struct {
	Name  ID
	Type  heap.BasicType
	Value []byte
}

// ClassIn decodes the Data of a record with TagClass.
func (f *File) ClassIn(data []byte) Class {
	in := fields{File: f, rest: data}
	return in.class()
}

func (in *fields) class() (c Class) {
	_, c.Super, c.Loader, c.Signers, c.ProtectionDomain = in.u4(), in.id(), in.id(), in.id(), in.id()
	// Two reserved ids, and the size of an instance's record.
	_, _, _ = in.id(), in.id(), in.u4()
	for constants := in.u2(); constants > 0 && !in.overrun; constants-- {
		in.u2()
		in.take(in.SizeOf(in.basicType()))
	}
	for n := in.u2(); len(c.Statics) < n && !in.overrun; {
		f := Field{Name: in.id(), Type: in.basicType()}
		f.Value = in.take(in.SizeOf(f.Type))
		c.Statics = append(c.Statics, f)
	}
	for n := in.u2(); len(c.Fields) < n && !in.overrun; {
		c.Fields = append(c.Fields, Field{Name: in.id(), Type: in.basicType()})
	}
	return c
}
