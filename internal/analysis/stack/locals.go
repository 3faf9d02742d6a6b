package stack

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/inspect"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// localReader gives frames their locals.
type localReader struct {
	*heap.Caveats
	picks func(name string) bool
	// frames is nil for a heap dump.
	frames *hotspot.LocalReader
	values *inspect.Locals
	// latest has the last frame with locals that was made of each without, since the next thread's is often the same.
	latest map[*Frame]*Frame
}

func (q Query) newLocalReader(v *attach.HeapView) *localReader {
	return &localReader{Caveats: v.Caveats, picks: q.Thread.Matcher(), values: inspect.NewLocals(v.Heap, q.Show), latest: map[*Frame]*Frame{}}
}

// localReader returns nil unless locals are asked for.
func (q Query) localReader(v *attach.View, u *hotspot.Unwinder) (l *localReader, err error) {
	if !q.Locals {
		return nil, nil
	}
	l = q.newLocalReader(&v.HeapView)
	if l.frames, err = u.LocalReader(); err != nil {
		return nil, err
	}
	if copied, ok := v.VM.Target.(withCode); ok {
		l.frames.Still = stillCode{copied, v.VM}
	}
	return l, nil
}

// stillCode reads a constant that a capture lacks from the running JVM, for as long as no object has moved there.
type stillCode struct {
	withCode
	vm *hotspot.VM
}

func (c stillCode) Read(p []byte, a target.Address) error {
	missing := c.Target.Read(p, a)
	if missing == nil || !gc.Walkable(c.vm.Collector) || c.running.Read(p, a) != nil {
		return missing
	}
	then, thenErr := gc.Collections(c.vm, c.Target)
	if now, err := gc.Collections(c.vm, c.running); thenErr != nil || err != nil || now != then {
		return missing
	}
	return nil
}

// localsIn estimates the bytes of stack whose locals will be read. A pattern is taken to pick few.
func (q Query) localsIn(s stacks, virtual int) target.Size {
	const virtualStack = 1280
	if !q.Locals || q.Thread != "" {
		return 0
	}
	return target.TotalSize(s.used) + target.Size(virtual)*virtualStack
}

// addLocals takes the calls of a thread's frames, and the JavaThread that runs it, or 0.
func (r *reader) addLocals(t *Thread, calls []hotspot.Activation, record target.Address) error {
	if r.locals == nil {
		return nil
	}
	referent := r.GC.Referent(record)
	if r.Collecting {
		// A frame may already name the place that an object will have, where another still lies.
		referent = func(uint64, bool) heap.Object { return heap.Failed(hotspot.ErrMoving) }
	}
	return r.locals.add(t, func(depth int) ([]heap.Local, error) { return r.locals.frames.Locals(calls[depth], referent) })
}

func (l *localReader) add(t *Thread, localsAt func(depth int) ([]heap.Local, error)) (first error) {
	if !l.picks(t.Label()) {
		return nil
	}
	for depth, shared := range t.Frames {
		locals, err := localsAt(depth)
		values := make([]*inspect.Value, len(locals))
		first = cmp.Or(first, err)
		for i, local := range locals {
			values[i], err = l.values.Read(local)
			first = cmp.Or(first, err)
		}
		if f := l.latest[shared]; f == nil || !slices.Equal(f.Locals, values) {
			f = new(*shared)
			f.Locals, l.latest[shared] = values, f
		}
		t.Frames[depth] = l.latest[shared]
	}
	if l.values.Shortfall() != "" {
		l.Incomplete(l.values.Shortfall())
	}
	return first
}
