package stack

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa"
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// reader holds what the threads of one stop share.
type reader struct {
	*jsa.View
	unwinder *hotspot.Unwinder
	modules  map[*hotspot.Class]string
	calls    []hotspot.Activation
}

// Read reads the platform threads of a stopped JVM. If one cannot be read it asks for another
// attempt; where none will come, it gives what there is and marks the answer as partial.
func Read(v *jsa.View) (Dump, error) {
	threads, err := v.VM.Threads()
	if err != nil {
		return Dump{}, err
	}
	registers, err := v.VM.Registers(threads)
	if err != nil {
		return Dump{}, err
	}
	r := &reader{View: v, modules: map[*hotspot.Class]string{}}
	if r.unwinder, err = v.VM.Unwinder(); err != nil {
		return Dump{}, err
	}
	var dump Dump
	for i, record := range threads {
		t := &Thread{VM: record, NativeID: record.ID}
		if err := errors.Join(r.describe(t), r.walk(t, registers[i]), r.readWait(t)); err != nil {
			if !v.LastTry || !errors.Is(err, vmstructs.ErrCorrupt) && !errors.Is(err, target.ErrUnreadable) {
				return Dump{}, err
			}
			t.Unreadable = err.Error()
			v.Incomplete(fmt.Sprintf("thread %d (%s) is incomplete: %v", t.NativeID, t.Name, err))
		}
		dump.Threads = append(dump.Threads, t)
	}
	return dump, nil
}

func (r *reader) walk(t *Thread, registers *target.Registers) error {
	top, err := r.unwinder.Top(t.VM, registers)
	if err != nil {
		return err
	}
	r.calls, _, err = r.unwinder.Walk(r.calls[:0], top, t.VM.Stack)
	if top.Interrupted && len(r.calls) > 0 {
		// The frame may have made room for a monitor and not yet filled it.
		r.calls[0].Monitors = slices.DeleteFunc(r.calls[0].Monitors, func(m hotspot.FrameMonitor) bool { return r.Heap.Locked(m).Err() != nil })
	}
	frames, framesErr := r.frames(r.calls)
	if t.Frames = frames; top.Interrupted && len(frames) > 0 {
		frames[0].Uncertain = true
	}
	return errors.Join(err, framesErr)
}

func (r *reader) frames(calls []hotspot.Activation) (frames []Frame, err error) {
	frames = make([]Frame, len(calls))
	for i, call := range calls {
		m := call.Method
		module, known := r.modules[m.Class]
		if !known {
			module = r.Heap.ModuleOf(m.Class)
			r.modules[m.Class] = module
		}
		f := Frame{Class: m.Class.Name, Method: m.Name, Line: m.Line(call.BCI), File: m.SourceFile, Module: module, Kind: "interpreted"}
		if call.Inlined {
			f.Kind = "inlined"
		} else if call.Compiled {
			f.Kind = "compiled"
		}
		for _, held := range call.Monitors {
			lock, lockErr := lockOf(r.Heap.Locked(held))
			monitor := Monitor{lock, Locked}
			if err = errors.Join(err, lockErr); held.Eliminated {
				monitor.State = Eliminated
			}
			f.Monitors = append(f.Monitors, monitor)
		}
		frames[i] = f
	}
	return frames, err
}

func lockOf(o heap.Object) (Lock, error) {
	if o.IsNull() || o.Err() != nil {
		return Lock{}, o.Err()
	}
	lock := Lock{Address: o.Address, Class: o.Class.Name}
	mirrored, err := o.Mirrored()
	if mirrored != nil {
		lock.MirrorOf = mirrored.Name
	}
	return lock, err
}
