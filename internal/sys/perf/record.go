package perf

import (
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

const sampleType = unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_ID | unix.PERF_SAMPLE_STREAM_ID | unix.PERF_SAMPLE_PERIOD |
	unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER

// The start of a record of sampleType. The registers are followed by the stack's room, its bytes, and how many of those were copied.
const (
	atProcess, atThread = 0, 4
	// An inherited event has its ancestor's id, and a stream id of its own.
	atID, atStream = 8, 16
	atPeriod       = 24
	atABI          = 32
	atRegisters    = 40

	// These are in the records of a thread's new name, and of a loss.
	atName, atMissed = 8, 8

	wordSize = 8
)

const shortestInterval, longestInterval = 2 * time.Millisecond, 50 * time.Millisecond

var order = binary.NativeEndian

// machine says which registers to ask for, and the place of each in target.Registers.Words.
type machine struct {
	mask   uint64
	places []int
	words  int
}

var machines = map[target.Arch]machine{
	// ax, bx, cx, dx, si, di, bp, sp and ip; then r8 to r15.
	target.AMD64: {mask: 0xff01ff, places: []int{10, 5, 11, 12, 13, 14, 4, 19, 16, 9, 8, 7, 6, 3, 2, 1, 0}, words: 27},
	// x0 to x30, sp and pc.
	target.ARM64: {mask: 1<<33 - 1, words: 34, places: []int{
		0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32}},
}

// Sample stands for one period of a thread's CPU time.
type Sample struct {
	Thread procfs.PID
	// Name is one that the thread was given while it was sampled, if any. It has at most 15 bytes.
	Name      string
	Registers *target.Registers
	// Stack lay from the stack pointer up. It may end before the stack does, or after. It is valid only during the call that it is passed to.
	Stack []byte
}

// Drain passes on the samples that are waiting, and returns how soon it should be called again.
func (s *Sampler) Drain(handle func(Sample)) (next time.Duration) {
	var fullest float64
	for _, r := range s.rings {
		var unsettled []*event
		fullest = max(fullest, r.drain(func(kind uint32, body []byte) {
			switch kind {
			case unix.PERF_RECORD_LOST:
				s.missed += int(order.Uint64(body[atMissed:]))
			case unix.PERF_RECORD_COMM:
				s.names[procfs.PID(order.Uint32(body[atThread:]))] = unix.ByteSliceToString(body[atName:])
			case unix.PERF_RECORD_SAMPLE:
				s.read++
				if sample, first, counts := s.parse(body); counts {
					s.kept++
					handle(sample)
					if first != nil {
						unsettled = append(unsettled, first)
					}
				}
			}
		}))
		for _, e := range unsettled {
			s.settle(e)
		}
	}
	if fullest > 0.25 {
		s.interval = max(s.interval/2, shortestInterval)
	} else if fullest < 0.125 {
		s.interval = min(s.interval+s.interval/4, longestInterval)
	}
	return s.interval
}

// parse gives first if this is an event's first sample.
func (s *Sampler) parse(body []byte) (sample Sample, first *event, counts bool) {
	id, thread := order.Uint64(body[atID:]), procfs.PID(order.Uint32(body[atThread:]))
	e := s.events[id]
	// A thread that is ending has no registers.
	if e == nil || procfs.PID(order.Uint32(body[atProcess:])) != s.pid || order.Uint64(body[atABI:]) != unix.PERF_SAMPLE_REGS_ABI_64 {
		return Sample{}, nil, false
	}
	if !s.Covers(thread) {
		s.sources[thread] = e.thread
	}
	switch inherited := order.Uint64(body[atStream:]) != id; {
	case s.sources[thread] != e.thread:
		return Sample{}, nil, false
	case !inherited && e.phase == waiting:
		e.phase, first = fired, e
	case inherited, e.phase == fired:
		// These come too often.
		if rand.N(s.period) >= time.Duration(order.Uint64(body[atPeriod:])) {
			return Sample{}, nil, false
		}
	}
	words, rest := make([]uint64, s.machine.words), body[atRegisters:]
	for _, place := range s.machine.places {
		words[place], rest = order.Uint64(rest), rest[wordSize:]
	}
	sample = Sample{Thread: thread, Name: s.names[thread], Registers: target.NewRegisters(target.Arch(runtime.GOARCH), words)}
	if room := order.Uint64(rest); room > 0 {
		sample.Stack = rest[wordSize:][:order.Uint64(rest[wordSize+room:])]
	}
	return sample, first, true
}

// Lost estimates the samples for which a ring had no room.
func (s *Sampler) Lost() int { return s.missed * s.kept / max(s.read, 1) }
