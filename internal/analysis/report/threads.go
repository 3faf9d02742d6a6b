package report

import (
	"errors"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/target"
)

// threadReader takes the threads from the stop in which the heap is copied.
type threadReader struct {
	jvm *attach.Session
	// decode is nil for a heap dump, which has no stop.
	decode func() (stack.Dump, error)
}

func (t *threadReader) inStop(v *attach.View) (err error) {
	if t.jvm.Release() < 8 {
		err = target.Errorf(target.ErrUnsupported, "reading stacks needs JDK 8 or later")
	} else {
		t.decode, err = stack.Defer(t.jvm, v)
	}
	if !isLasting(err) {
		return err
	}
	t.decode = func() (stack.Dump, error) { return stack.Dump{}, err }
	return nil
}

// read gives no threads, and a warning, where they cannot be had. The heap is still worth a page.
func (t *threadReader) read(ix *heap.Index) (stack.Dump, error) {
	if t.decode == nil {
		return stack.Recorded(ix.Heap)
	}
	dump, err := t.decode()
	if isLasting(err) {
		ix.Warn("the threads are left out: " + err.Error())
		return stack.Dump{}, nil
	}
	dump.Release = t.jvm.Release()
	return dump, err
}

// group names the locks' classes as the rest of the page does, and then finds who waits for whom.
func group(dump *stack.Dump) {
	for _, t := range dump.Threads {
		for ; t != nil; t = t.Mounted {
			if t.Awaits != nil {
				t.Awaits.Class = heap.SourceName(t.Awaits.Class)
			}
			for _, f := range t.Frames {
				for i, m := range f.Monitors {
					f.Monitors[i].Class = heap.SourceName(m.Class)
				}
			}
		}
	}
	dump.Relate()
	dump.Fold()
}

// isLasting reports whether another stop would fail in the same way.
func isLasting(err error) bool {
	return errors.Is(err, target.ErrUnsupported) || errors.Is(err, target.ErrNotFound) || errors.Is(err, capture.ErrNoRoom)
}
