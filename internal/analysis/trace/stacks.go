package trace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/native"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
)

// stackBytes is how much of a stack is copied: some 300 interpreted frames.
const stackBytes target.Size = 32 << 10

// Frame is a Java method, or else a native function, a stub, or a mark in brackets.
type Frame struct {
	Class    string `json:"class,omitempty"`
	Method   string `json:"method,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Function string `json:"function,omitempty"`
	Library  string `json:"library,omitempty"`
}

func (f Frame) String() string {
	switch {
	case f.Line == hotspot.NativeLine:
		return fmt.Sprintf("at %s.%s(Native Method)", f.Class, f.Method)
	case f.Line > 0:
		return fmt.Sprintf("at %s.%s(%s:%d)", f.Class, f.Method, f.File, f.Line)
	case f.Method != "":
		return fmt.Sprintf("at %s.%s(%s)", f.Class, f.Method, cmp.Or(f.File, "Unknown Source"))
	case f.Library != "":
		return fmt.Sprintf("%s (%s)", f.Function, f.Library)
	}
	return f.Function
}

func framesOf(stack []stackfile.Frame) []Frame {
	frames := make([]Frame, len(stack))
	for i, f := range stack {
		frames[i] = Frame{Function: f.Function, Library: f.File}
		if dot := strings.LastIndexByte(f.Function, '.'); f.Kind == stackfile.Java && dot >= 0 {
			frames[i] = Frame{Class: f.Function[:dot], Method: f.Function[dot+1:], File: f.File, Line: f.Line}
		}
	}
	return frames
}

// stacks decodes the stacks of events, and groups them.
type stacks struct {
	decoder *native.Decoder
	groups  map[string]*stackGroup
	unread  int
}

type stackGroup struct {
	allocated
	// class is set for allocations.
	class  string
	frames []stackfile.Frame
	// threads has the bytes of each thread, by its key in threadNames.
	threads map[int]float64
}

// unreadMark ends a stack that could not be walked.
const unreadMark = "[not read]"

func newStacks(s *Session) *stacks {
	st := &stacks{decoder: native.NewDecoder(s.process, nil), groups: map[string]*stackGroup{}}
	s.onTick(func() error {
		st.decoder.NextBatch()
		return nil
	})
	return st
}

func (st *stacks) decode(e uprobe.Event, withNative bool) []stackfile.Frame {
	registers, bytes := e.Stack()
	// The copy starts below the stack pointer, by less than a page.
	const page = 4096
	full := target.Size(len(bytes))+page > stackBytes
	c := hotspot.StackCopy{Thread: hotspot.Thread{State: hotspot.ThreadInNative}, Registers: registers, Start: registers.SP, Bytes: bytes}
	frames, err := st.decoder.Frames(c, full, withNative)
	if err != nil {
		st.unread++
		return append(frames, stackfile.Frame{Function: unreadMark, Kind: stackfile.Mark})
	}
	return frames
}

func (st *stacks) group(class string, frames []stackfile.Frame) *stackGroup {
	key := fmt.Sprint(class, frames)
	if st.groups[key] == nil && len(st.groups) >= maxNames {
		key, class, frames = "", otherNames, []stackfile.Frame{{Function: otherNames}}
	}
	if st.groups[key] == nil {
		st.groups[key] = &stackGroup{class: class, frames: frames, threads: map[int]float64{}}
	}
	return st.groups[key]
}

// finishEstimate is finish for sampled allocations. A JVM that exits takes its last stacks with it, and a few spoil no estimate.
func (st *stacks) finishEstimate(s *Session, total target.Size) []*stackGroup {
	var unread target.Size
	for _, g := range st.groups {
		if n := len(g.frames); n > 0 && g.frames[n-1].Function == unreadMark {
			unread += g.bytes
		}
	}
	if unread > total/10 {
		return st.finish(s.incomplete)
	}
	return st.finish(s.warn)
}

// finish returns the groups, the largest first. If some stacks could not be walked, it passes a message to say.
func (st *stacks) finish(say func(string)) (groups []*stackGroup) {
	if st.unread > 0 {
		say(fmt.Sprintf("%d stacks end in %s: the JVM exited, or replaced their code, before they were decoded", st.unread, unreadMark))
	}
	for _, key := range slices.Sorted(maps.Keys(st.groups)) {
		groups = append(groups, st.groups[key])
	}
	slices.SortStableFunc(groups, func(a, b *stackGroup) int { return b.compare(a.allocated) })
	return groups
}
