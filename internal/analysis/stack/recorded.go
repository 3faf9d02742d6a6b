package stack

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/target"
)

// readRecorded gives the stacks that a heap dump has. It knows no locks, native frames or use of the processor.
func (q Query) readRecorded(v *attach.HeapView, gaps []string) (Dump, error) {
	if q.Locks || q.Mixed {
		return Dump{}, target.Errorf(target.ErrUnsupported, "a heap dump has neither locks nor native frames: a running JVM, a core or a snapshot does")
	}
	dump := Dump{VM: "from a heap dump, which has no locks", Release: v.Heap.Release, WithVirtual: q.Virtual, WithLocals: q.Locals}
	locals := q.newLocalReader(v)
	r, frames := reader{longNames: map[target.Address]string{}}, map[*heap.Frame]*Frame{}
	for _, s := range v.Heap.Stacks() {
		t := &Thread{Name: fmt.Sprintf("<thread %d, whose object is lost>", uint64(s.ID)), State: "UNKNOWN", OutOfMemory: s.ThrowsOutOfMemory()}
		if o := v.Heap.At(s.Thread); o.Class != nil {
			if err := r.describeRecorded(t, o); err != nil {
				t.Unreadable = err.Error()
				v.Incomplete(fmt.Sprintf("the thread at %v could not be read: %v", s.Thread, err))
			}
		}
		for _, f := range s.Frames {
			if frames[f] == nil {
				frames[f] = recordedFrame(f)
			}
			t.Frames = append(t.Frames, frames[f])
		}
		if q.Locals && (q.Virtual || !t.Virtual || t.OutOfMemory) {
			if err := locals.add(t, func(depth int) ([]heap.Local, error) { return s.Locals(depth), nil }); err != nil {
				v.Incomplete(fmt.Sprintf("the thread at %v holds what could not be read: %v", s.Thread, err))
			}
		}
		switch {
		case t.OutOfMemory:
			dump.Threads = slices.Insert(dump.Threads, 0, t)
		case !t.Virtual || q.Virtual:
			dump.Threads = append(dump.Threads, t)
		default:
			dump.Virtual.Count++
		}
	}
	for _, gap := range gaps {
		if q.Virtual {
			v.Incomplete(gap)
		} else {
			v.Note(gap)
		}
	}
	if dump.Virtual.Count > 0 {
		v.Note(fmt.Sprintf("the JVM had %v, which are left out: %v", dump.Virtual, remedy.ListVirtual))
	}
	return dump, nil
}

func recordedFrame(f *heap.Frame) *Frame {
	frame := &Frame{Class: f.Class.Name, Method: f.Method, File: f.File, Line: cmp.Or(f.Line, hotspot.UnknownLine), Kind: "unknown"}
	if f.Native {
		frame.Line, frame.Kind = hotspot.NativeLine, "native"
	}
	return frame
}

func (r *reader) describeRecorded(t *Thread, o heap.Object) error {
	if !o.Class.Extends(heap.VirtualThreadClass) {
		return r.describe(t, o.As(heap.ThreadClass))
	}
	virtual, err := r.newVirtual(o)
	status, statusErr := r.virtualStatus(o)
	virtual.State, virtual.Detail, virtual.OutOfMemory = statuses[status].state, statuses[status].detail, t.OutOfMemory
	*t = *virtual
	return cmp.Or(err, statusErr)
}
