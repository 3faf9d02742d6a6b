// Package hprof is the format of the heap dumps that HotSpot writes: its tags, and a reader that trusts no count or length.
// An object's id is its address, and a class's is that of its mirror.
package hprof

import (
	"encoding/binary"
	"math"

	"github.com/jsa-tools/jsa/heap"
)

// Magic starts every file. The version follows it.
const Magic = "JAVA PROFILE "

// Tag says what a record is.
type Tag = uint8

// The tags of top-level records.
const (
	TagString    Tag = 0x01
	TagLoadClass Tag = 0x02
	TagFrame     Tag = 0x04
	TagTrace     Tag = 0x05
	// TagHeap is the one segment of version 1.0.1.
	TagHeap    Tag = 0x0C
	TagSegment Tag = 0x1C
	TagEnd     Tag = 0x2C
)

// The tags of the records inside a segment.
const (
	TagRootUnknown     Tag = 0xFF
	TagRootJNIGlobal   Tag = 0x01
	TagRootJNILocal    Tag = 0x02
	TagRootFrame       Tag = 0x03
	TagRootNativeStack Tag = 0x04
	TagRootClass       Tag = 0x05
	TagRootThreadBlock Tag = 0x06
	TagRootMonitor     Tag = 0x07
	TagRootThread      Tag = 0x08
	TagClass           Tag = 0x20
	TagInstance        Tag = 0x21
	TagObjectArray     Tag = 0x22
	TagPrimitiveArray  Tag = 0x23
)

const (
	// RecordHeader is a top-level record's tag, time and length.
	RecordHeader = 1 + 4 + 4
	// NoFrame is the frame number of a root whose frame is not known.
	NoFrame = math.MaxUint32
	// LineNative is the line number of a native method's frame.
	LineNative = -3
)

// Types gives each basic type's code, and the size of a primitive.
var Types = [256]struct{ Code, Size uint8 }{
	heap.Reference: {2, 0}, heap.Boolean: {4, 1}, heap.Char: {5, 2}, heap.Float: {6, 4}, heap.Double: {7, 8},
	heap.Byte: {8, 1}, heap.Short: {9, 2}, heap.Int: {10, 4}, heap.Long: {11, 8},
}

var typeOfCode = func() (types [256]heap.BasicType) {
	for t, known := range Types {
		if known.Code != 0 {
			types[known.Code] = heap.BasicType(t)
		}
	}
	return types
}()

// SwapBytes copies numbers of a width from one byte order to the other. The slices have one length.
func SwapBytes(to, from []byte, width int) {
	switch width {
	case 1:
		copy(to, from)
	case 2:
		for at := 0; at < len(to); at += 2 {
			binary.BigEndian.PutUint16(to[at:], binary.LittleEndian.Uint16(from[at:]))
		}
	case 4:
		for at := 0; at < len(to); at += 4 {
			binary.BigEndian.PutUint32(to[at:], binary.LittleEndian.Uint32(from[at:]))
		}
	default:
		for at := 0; at < len(to); at += 8 {
			binary.BigEndian.PutUint64(to[at:], binary.LittleEndian.Uint64(from[at:]))
		}
	}
}
