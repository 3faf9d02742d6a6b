package hprof

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// tracesOf gives the frames of platform threads and of mounted virtual threads.
func tracesOf(dump stack.Dump, set *heap.Index) map[target.Address][]*Frame {
	type place struct{ thread, method target.Address }
	held := map[place][]target.Address{}
	for _, root := range set.Roots() {
		if root.Method != 0 {
			at := place{root.Thread, root.Method}
			held[at] = append(held[at], root.Address)
		}
	}
	traces, shared := map[target.Address][]*Frame{}, sharedFrames{}
	for _, t := range dump.Threads {
		if t.Mounted != nil {
			traces[t.Mounted.Object] = shared.traceOf(t.Mounted.Frames)
		}
		trace, calls := shared.traceOf(t.Frames), map[*hotspot.Method]int{}
		for _, f := range t.Frames {
			calls[f.Code]++
		}
		// A root names a method, which tells the frame unless the method is on the stack twice.
		for i, f := range t.Frames {
			if calls[f.Code] != 1 {
				continue
			}
			if holds := held[place{t.VM.Address, f.Code.Address}]; len(holds) > 0 {
				trace[i] = new(*trace[i])
				trace[i].Holds = holds
			}
		}
		traces[t.Object] = trace
	}
	return traces
}

// sharedFrames keeps the calls of a recursion, which are one frame in a thread dump, one frame here too.
type sharedFrames map[*stack.Frame]*Frame

func (shared sharedFrames) traceOf(frames []*stack.Frame) []*Frame {
	trace := make([]*Frame, len(frames))
	for i, f := range frames {
		if trace[i] = shared[f]; trace[i] != nil {
			continue
		}
		trace[i] = &Frame{Class: f.Code.Class.Address, Method: f.Method, Signature: f.Code.Signature, SourceFile: f.File, Line: max(f.Line, 0)}
		if shared[f] = trace[i]; f.Line == hotspot.NativeLine {
			trace[i].Line = LineNative
		}
	}
	return trace
}
