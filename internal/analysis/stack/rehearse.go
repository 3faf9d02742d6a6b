package stack

import (
	"context"
	"errors"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// stackEnd is how much of each end of a deep stack is searched for locks in the stop.
const stackEnd = 32 << 10

// readRehearsed copies the stacks, and of the heap only the pages that decoding them is likely to need.
// If it needs another, the error is errNoCopy.
func (q Query) readRehearsed(ctx context.Context, jvm *attach.Session, w workload) (dump Dump, err error) {
	var kept stacks
	err = jvm.Copy(ctx, attach.CopyJob{
		Need: attach.Stacks, Size: w.deepStacks, MemoryPerByte: w.memoryPer(w.deepStacks),
		Gather: func(v *attach.View) (_ []target.Range, err error) {
			if v.Collecting {
				return nil, errNoCopy
			}
			if kept, err = q.retain(v); err == nil {
				err = q.rehearse(v, kept.deeperThan(deepStack))
			}
			return target.Merge(slices.Clone(kept.used)), err
		},
		Analyse: func(v *attach.View) (err error) {
			sparse := &sparseHeap{Target: v.VM.Target, heap: v.GC.Bounds()}
			v.VM = v.VM.On(sparse)
			if dump, err = q.readRetained(v, kept); sparse.missed {
				return errNoCopy
			}
			return err
		},
	})
	return dump, err
}

// rehearse reads, so that a capture has them, the objects that Read will ask for. A deep stack
// is a recursion, so what it has locked mostly shows at one of its ends.
func (q Query) rehearse(v *attach.View, deep []target.Range) error {
	_, heapErr := v.GC.Retain()
	// What is wrong here is just as wrong when Read comes to it, and is reported then.
	trial := *v
	trial.Caveats, trial.LastTry = &heap.Caveats{}, true
	_, _ = Query{Virtual: q.Virtual, rehearsal: true}.Read(&trial)
	for _, stack := range deep {
		words := v.VM.Reader().Words(stack.End-stackEnd, stackEnd/8)
		slices.Sort(words)
		for _, word := range slices.Compact(words) {
			if v.GC.Bounds().Contains(target.Address(word)) {
				_, _ = lockOf(v.GC.Locked(hotspot.FrameMonitor{Word: word}))
			}
		}
	}
	classes, err := v.Heap.Classes()
	for _, c := range classes {
		v.Heap.ModuleOf(c)
	}
	return errors.Join(heapErr, err)
}

// reach is the part of a stack in which frames are decoded.
func (r *reader) reach(stack target.Range, top hotspot.Frame) target.Range {
	if r.rehearsal && stack.End.Sub(top.SP) > deepStack {
		stack.End = top.SP + stackEnd
	}
	return stack
}

// sparseHeap is a capture that notes when it lacks a part of the heap, since a reader may take that for a null.
type sparseHeap struct {
	target.Target
	heap   target.Range
	missed bool
}

// View implements target.Viewer, so that no cache reads ahead.
func (s *sparseHeap) View(r target.Range) []byte { return s.Target.(target.Viewer).View(r) }

func (s *sparseHeap) Read(p []byte, a target.Address) error {
	err := s.Target.Read(p, a)
	if err != nil && s.heap.Contains(a) {
		s.missed = true
	}
	return err
}
