package dump

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// tracesOf gives the frames of platform threads and of mounted virtual threads.
func tracesOf(threads stack.Dump, ix *heap.Index) map[target.Address][]*Frame {
	held := heldByFrames(ix)
	traces, shared := map[target.Address][]*Frame{}, sharedFrames{}
	for _, t := range threads.Threads {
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
			trace[i].Line = hprof.LineNative
		}
	}
	return trace
}

// recordedTraces gives the stacks that a heap's own source has.
func recordedTraces(ix *heap.Index) map[target.Address][]*Frame {
	held, traces, shared := heldByFrames(ix), map[target.Address][]*Frame{}, map[*heap.Frame]*Frame{}
	for _, s := range ix.Stacks() {
		for _, f := range s.Frames {
			if shared[f] == nil {
				shared[f] = &Frame{Class: f.Class.Address, Method: f.Method, Signature: f.Signature, SourceFile: f.File, Line: f.Line}
				if f.Native {
					shared[f].Line = hprof.LineNative
				}
			}
			frame := shared[f]
			if holds := held[place{s.ID, f.ID}]; holds != nil {
				frame = new(*frame)
				frame.Holds = holds
				delete(held, place{s.ID, f.ID})
			}
			traces[s.Thread] = append(traces[s.Thread], frame)
		}
	}
	return traces
}

type place struct{ thread, method target.Address }

func heldByFrames(ix *heap.Index) map[place][]target.Address {
	held := map[place][]target.Address{}
	for _, root := range ix.Roots() {
		if root.Method != 0 {
			at := place{root.Thread, root.Method}
			held[at] = append(held[at], root.Address)
		}
	}
	return held
}
