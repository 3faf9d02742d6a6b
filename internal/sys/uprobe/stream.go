package uprobe

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/ringbuf"
	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/target"
)

// Point is a site, and what to record there.
type Point struct {
	Site   Site
	Values []Operand
	Texts  []Text
}

// Text is a string to copy. Its address and its length are among the point's values, at these indexes.
type Text struct{ Address, Length int }

// Terminated is the Length of a C string.
const Terminated = -1

// Options adjusts a stream. The zero value is fine.
type Options struct {
	// Stack is how much of the stack to copy, along with the registers.
	Stack target.Size
	// Buffer is the size of the ring, a power of two. The default is 8 MB, or 64 MB with a stack.
	Buffer target.Size
	// Filter runs first, and drops the event by jumping to the label Drop. It must leave the context in R6.
	Filter asm.Instructions
}

// Drop is the label at which a stream's program ends.
const Drop = "uprobe.drop"

// Stream is the events of some points, in the order in which they began.
type Stream struct {
	// Lost counts the events for which the ring had no room.
	Lost Counter

	points []Point
	layout layout
	reader *ringbuf.Reader
	last   ringbuf.Record
}

// Listen attaches a program that records each firing of the points.
func (t *Tracer) Listen(file *File, points []Point, options Options) (s *Stream, err error) {
	s = &Stream{points: points}
	if s.layout, err = layoutOf(points, options); err != nil {
		return nil, err
	}
	if options.Buffer == 0 {
		if options.Buffer = 8 << 20; options.Stack > 0 {
			options.Buffer = 64 << 20
		}
	}
	ring, err := t.NewMap(&ebpf.MapSpec{Type: ebpf.RingBuf, MaxEntries: uint32(options.Buffer)})
	if err != nil {
		return nil, err
	}
	if s.Lost, err = t.NewCounter(); err != nil {
		return nil, err
	}
	if s.reader, err = ringbuf.NewReader(ring); err != nil {
		return nil, explain("map a ring buffer", err)
	}
	t.owned = append(t.owned, s.reader)
	s.reader.SetDeadline(time.Now())
	sites := make([]Site, len(points))
	for i, p := range points {
		sites[i] = p.Site
	}
	return s, t.Attach(file, sites, slices.Concat(options.Filter, s.program(t, ring)))
}

func (s *Stream) program(t *Tracer, ring *ebpf.Map) asm.Instructions {
	const reserved = "uprobe.reserved"
	return slices.Concat(
		asm.Instructions{
			asm.LoadMapPtr(asm.R1, ring.FD()), asm.Mov.Imm(asm.R2, s.layout.size), asm.Mov.Imm(asm.R3, 0),
			asm.FnRingbufReserve.Call(), asm.JNE.Imm(asm.R0, 0, reserved),
		},
		s.Lost.Increment(),
		asm.Instructions{
			asm.Ja.Label(Drop),
			asm.Mov.Reg(record, asm.R0).WithSymbol(reserved),
			asm.FnKtimeGetNs.Call(), asm.StoreMem(record, atTime, asm.R0, asm.DWord),
		},
		t.threadID(asm.R0), asm.Instructions{asm.StoreMem(record, atThread, asm.R0, asm.Word)},
		into(atName), asm.Instructions{asm.Mov.Imm(asm.R2, nameSize), asm.FnGetCurrentComm.Call()},
		s.layout.copyStack(),
		PerSite("uprobe.point", len(s.points), func(i int) asm.Instructions { return s.layout.capture(i, s.points[i]) }),
		// To wake the reader would double the cost to the traced thread.
		asm.Instructions{asm.Mov.Reg(asm.R1, record), asm.Mov.Imm(asm.R2, unix.BPF_RB_NO_WAKEUP), asm.FnRingbufSubmit.Call()},
		Exit(Drop))
}

// Drain passes on the events that are waiting, and returns how many there were. It does not wait for more.
func (s *Stream) Drain(handle func(Event)) (n int, err error) {
	for waiting := s.reader.AvailableBytes() / (int(s.layout.size) + unix.BPF_RINGBUF_HDR_SZ); n < waiting; {
		// The reader reports its deadline each time that it has come to the end of the ring.
		if err := s.reader.ReadInto(&s.last); errors.Is(err, os.ErrDeadlineExceeded) {
			continue
		} else if err != nil {
			return n, err
		}
		e := Event{stream: s, raw: s.last.RawSample}
		e.Point, e.Time, e.Thread = int(e.half(atPoint)), time.Duration(e.word(atTime)), int(e.half(atThread))
		handle(e)
		n++
	}
	return n, nil
}
