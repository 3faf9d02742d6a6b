// Package dump writes a heap as an HPROF 1.0.2 file, the format of jcmd GC.heap_dump.
package dump

import (
	"cmp"
	"encoding/binary"
	"math"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/target"
)

const (
	magic  = hprof.Magic + "1.0.2\x00"
	idSize = 8
)

// The sizes of what comes before a record's contents.
const (
	instanceHeader       = 1 + idSize + 4 + idSize + 4
	objectArrayHeader    = 1 + idSize + 4 + 4 + idSize
	primitiveArrayHeader = 1 + idSize + 4 + 4 + 1
)

const (
	// maxSegment is what a record's length can say. No object may span two segments.
	maxSegment = math.MaxUint32
	// noTrace is the serial number of an empty stack trace, which stands for every allocation site.
	noTrace = 1
)

// sizeOf returns the bytes that a value takes in the file.
func sizeOf(t heap.BasicType) int { return int(cmp.Or(hprof.Types[t].Size, idSize)) }

// buffer appends big-endian numbers.
type buffer []byte

func (b buffer) u1(v uint8) buffer          { return append(b, v) }
func (b buffer) u2(v uint16) buffer         { return binary.BigEndian.AppendUint16(b, v) }
func (b buffer) u4(v uint32) buffer         { return binary.BigEndian.AppendUint32(b, v) }
func (b buffer) u8(v uint64) buffer         { return binary.BigEndian.AppendUint64(b, v) }
func (b buffer) id(a target.Address) buffer { return b.u8(uint64(a)) }

// record starts a top-level record. The zero is its time, in microseconds after the file's.
func (b buffer) record(tag uint8, length int) buffer { return b.u1(tag).u4(0).u4(uint32(length)) }

func fileHeader(taken time.Time) buffer {
	return buffer(magic).u4(idSize).u8(uint64(max(0, taken.UnixMilli())))
}

// segments packs records into heap dump segments.
type segments struct {
	buffer
	limit int
	// body is where the open segment's contents start, or 0 if none is open.
	body int
}

// reserve makes sure of an open segment with room for a record of this size.
func (s *segments) reserve(size int) {
	if s.body == 0 || len(s.buffer)-s.body+size > s.limit {
		s.close()
		s.buffer = s.record(hprof.TagSegment, 0)
		s.body = len(s.buffer)
	}
}

func (s *segments) add(record buffer) {
	s.reserve(len(record))
	s.buffer = append(s.buffer, record...)
}

func (s *segments) close() {
	if s.body != 0 {
		binary.BigEndian.PutUint32(s.buffer[s.body-4:], uint32(len(s.buffer)-s.body))
		s.body = 0
	}
}
