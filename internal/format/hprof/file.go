package hprof

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// ErrUnreadable means that a file starts like a heap dump, but is none that can be read.
var ErrUnreadable = errors.New("not a heap dump that can be read")

// ErrCutShort is an ErrUnreadable for a file that has lost too much of its end.
var ErrCutShort = target.Errorf(ErrUnreadable, "the heap dump is cut short before its first object, so nothing can be read")

// ID names an object, a class, a string or a frame.
type ID = target.Address

// File is the top-level records of a dump. It refers to the bytes that it was parsed from.
type File struct {
	Data   []byte
	IDSize int
	Time   time.Time
	// ClassNames is keyed by a class's id, and ClassBySerial gives that id.
	ClassNames    map[ID]ID
	ClassBySerial map[uint32]ID
	Frames        map[ID]Frame
	// Traces is in the order of the file.
	Traces []Trace
	// Segments is where the objects, classes and roots lie.
	Segments []Span
	// CutShort is set if the file lacks its end.
	CutShort bool

	strings map[ID]Span
}

// Span is a part of the file.
type Span struct{ Start, End int }

// Frame is a place in a method. Its names are the ids of strings.
type Frame struct {
	Method, Signature, File ID
	ClassSerial             uint32
	Line                    int32
}

// Trace is a stack, innermost frame first.
type Trace struct {
	Serial, Thread uint32
	Frames         []ID
}

// Text returns a string, in modified UTF-8. One that the file lacks is empty.
func (f *File) Text(id ID) []byte { return f.Data[f.strings[id].Start:f.strings[id].End] }

// IDIn decodes the id that starts p.
func (f *File) IDIn(p []byte) ID {
	if f.IDSize == 4 {
		return ID(binary.BigEndian.Uint32(p))
	}
	return ID(binary.BigEndian.Uint64(p))
}

// SizeOf returns the bytes that a value takes in the file, and 0 for no type.
func (f *File) SizeOf(t heap.BasicType) int {
	if t == heap.Reference {
		return f.IDSize
	}
	return int(Types[t].Size)
}

// Parse reads the top-level records, and steps over the segments.
func Parse(data []byte) (*File, error) {
	const header = len(Magic+"1.0.2\x00") + 4 + 8
	if len(data) < header {
		return nil, ErrCutShort
	}
	f := &File{Data: data, ClassNames: map[ID]ID{}, ClassBySerial: map[uint32]ID{}, Frames: map[ID]Frame{}, strings: map[ID]Span{}}
	in := fields{File: f, rest: data[len(Magic):header]}
	switch version := string(in.take(len("1.0.2\x00"))); version {
	case "1.0.1\x00", "1.0.2\x00":
	case "1.0.3\x00":
		return nil, target.Errorf(ErrUnreadable, "this is a heap dump of Android, whose objects are not HotSpot's: Android Studio can open it")
	default:
		return nil, target.Errorf(ErrUnreadable, "this heap dump has the unknown version %q", strings.TrimRight(version, "\x00"))
	}
	if f.IDSize = int(in.u4()); f.IDSize != 4 && f.IDSize != 8 {
		return nil, target.Errorf(ErrUnreadable, "this heap dump is damaged: it says that an id has %d bytes", f.IDSize)
	}
	if millis := int64(binary.BigEndian.Uint64(in.take(8))); millis > 0 && time.UnixMilli(millis).Year() < 10000 {
		f.Time = time.UnixMilli(millis)
	}
	f.CutShort = !f.readRecords(header)
	return f, nil
}

// readRecords reports whether it got to the end of a heap.
func (f *File) readRecords(at int) (ended bool) {
	for len(f.Data)-at >= RecordHeader {
		tag, length := f.Data[at], int(binary.BigEndian.Uint32(f.Data[at+RecordHeader-4:]))
		body := Span{at + RecordHeader, min(at+RecordHeader+length, len(f.Data))}
		whole := body.End-body.Start == length
		switch tag {
		case TagHeap, TagSegment:
			// Up to JDK 14 a segment's length is filled in when it ends, so a dump that never did has none.
			if length == 0 && body.End < len(f.Data) && f.Data[body.End] != TagSegment && f.Data[body.End] != TagEnd {
				body.End, whole = len(f.Data), false
			}
			if f.Segments = append(f.Segments, body); tag == TagHeap {
				return whole
			}
		case TagEnd:
			return true
		default:
			if whole {
				f.readTable(tag, body)
			}
		}
		at = body.End
	}
	return false
}

func (f *File) readTable(tag Tag, body Span) {
	in := fields{File: f, rest: f.Data[body.Start:body.End]}
	switch tag {
	case TagString:
		// A longer one is no symbol of a JVM.
		if id := in.id(); !in.overrun && len(in.rest) <= math.MaxUint16 {
			f.strings[id] = Span{body.Start + f.IDSize, body.End}
		}
	case TagLoadClass:
		if serial, class, _, name := in.u4(), in.id(), in.u4(), in.id(); !in.overrun {
			f.ClassNames[class], f.ClassBySerial[serial] = name, class
		}
	case TagFrame:
		if id, frame := in.id(), (Frame{in.id(), in.id(), in.id(), in.u4(), int32(in.u4())}); !in.overrun {
			f.Frames[id] = frame
		}
	case TagTrace:
		trace := Trace{Serial: in.u4(), Thread: in.u4()}
		for range min(int(in.u4()), len(in.rest)/f.IDSize) {
			trace.Frames = append(trace.Frames, in.id())
		}
		f.Traces = append(f.Traces, trace)
	}
}

// fields reads the parts of a record. Past its end it gives zeros.
type fields struct {
	*File
	rest    []byte
	overrun bool
}

// take is for up to 8 bytes.
func (in *fields) take(n int) (p []byte) {
	if n > len(in.rest) {
		in.rest, in.overrun = nil, true
		return make([]byte, 8)
	}
	p, in.rest = in.rest[:n], in.rest[n:]
	return p
}

func (in *fields) u2() int    { return int(binary.BigEndian.Uint16(in.take(2))) }
func (in *fields) u4() uint32 { return binary.BigEndian.Uint32(in.take(4)) }
func (in *fields) id() ID     { return in.IDIn(in.take(in.IDSize)) }

func (in *fields) basicType() heap.BasicType {
	t := typeOfCode[in.take(1)[0]]
	in.overrun = in.overrun || t == 0
	return t
}
