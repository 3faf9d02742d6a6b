package hprof

import (
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/heap"
	"github.com/jsa-tools/jsa/internal/hotspot"
	"github.com/jsa-tools/jsa/internal/stack"
	"github.com/jsa-tools/jsa/internal/target"
)

// ReadStacks is an Options.Stacks that gives the frames of platform threads and of mounted virtual threads.
func ReadStacks(v *attach.View) (func(*heap.Reachable) map[target.Address][]Frame, error) {
	dump, err := stack.Read(v)
	return func(set *heap.Reachable) map[target.Address][]Frame {
		type place struct{ thread, method target.Address }
		held := map[place][]target.Address{}
		for _, root := range set.Roots() {
			if root.Method != 0 {
				at := place{root.Thread, root.Method}
				held[at] = append(held[at], root.Address)
			}
		}
		traces := map[target.Address][]Frame{}
		for _, t := range dump.Threads {
			frames := t.Frames
			if t.Mounted != nil {
				traces[t.Mounted.Object] = traceOf(t.Mounted.Frames)
			}
			trace, calls := traceOf(frames), map[*hotspot.Method]int{}
			for _, f := range frames {
				calls[f.Code]++
			}
			// A root names a method, which tells the frame unless the method is on the stack twice.
			for i, f := range frames {
				if calls[f.Code] == 1 {
					trace[i].Holds = held[place{t.VM.Address, f.Code.Address}]
				}
			}
			traces[t.Object] = trace
		}
		return traces
	}, err
}

func traceOf(frames []*stack.Frame) []Frame {
	trace := make([]Frame, len(frames))
	for i, f := range frames {
		trace[i] = Frame{Class: f.Code.Class, Method: f.Method, Signature: f.Code.Signature, SourceFile: f.File, Line: max(f.Line, 0)}
		if f.Line == hotspot.NativeLine {
			trace[i].Line = LineNative
		}
	}
	return trace
}
