package stack

import (
	"cmp"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
)

// site is all that tells one frame from another, if neither has a monitor.
type site struct {
	method            *hotspot.Method
	bci               int
	compiled, inlined bool
}

// frames gives equal calls one Frame. A call with monitors gets its own.
func (r *reader) frames(calls []hotspot.Activation) (frames []*Frame, err error) {
	frames = make([]*Frame, len(calls))
	for i, call := range calls {
		if frames[i] = r.frameAt(site{call.Method, call.BCI, call.Compiled, call.Inlined}); len(call.Monitors) == 0 {
			continue
		}
		frames[i] = new(*frames[i])
		for _, held := range call.Monitors {
			lock, lockErr := lockOf(r.GC.Locked(held))
			monitor := Monitor{lock, Locked}
			if held.Eliminated {
				monitor.State = Eliminated
			}
			frames[i].Monitors, err = append(frames[i].Monitors, monitor), cmp.Or(err, lockErr)
		}
	}
	return frames, err
}

func (r *reader) frameAt(s site) *Frame {
	if f := r.shared[s]; f != nil {
		return f
	}
	m := s.method
	module, known := r.modules[m.Class]
	if !known {
		module = r.Heap.ModuleOf(m.Class)
		r.modules[m.Class] = module
	}
	f := &Frame{Class: m.Class.Name, Method: m.Name, Line: m.Line(s.bci), File: m.SourceFile, Module: module, Kind: "interpreted", Code: m}
	if s.inlined {
		f.Kind = "inlined"
	} else if s.compiled {
		f.Kind = "compiled"
	}
	r.shared[s] = f
	return f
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
