package stack

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
)

// mayAwaitClass reports whether a thread waits inside the JVM while Java takes it to be running.
func mayAwaitClass(t *Thread, record hotspot.Thread) bool {
	return t.State == "RUNNABLE" && record.State == hotspot.ThreadBlocked && len(t.Frames) > 0
}

// readInitLock turns a wait on the hidden array that guards a class's initialization into a wait for that class.
func (r *reader) readInitLock(t *Thread) error {
	all, err := r.initializations()
	for _, running := range all {
		mirror := r.Heap.InHandle(running.Class.Mirror)
		// Where the mirror has no field for the lock, it lies in one that only array classes need.
		for _, field := range []string{"<init_lock>", "init_lock", "componentType"} {
			if mirror.Ref(field).Address == t.Awaits.Address {
				return t.awaitClass(mirror, running)
			}
		}
	}
	return err
}

// readNotedClass is for the releases in which that lock is no object.
func (r *reader) readNotedClass(t *Thread, record hotspot.Thread) error {
	running, found, err := r.VM.NotedInitialization(record)
	if !found {
		return err
	}
	return t.awaitClass(r.Heap.InHandle(running.Class.Mirror), running)
}

func (t *Thread) awaitClass(mirror heap.Object, running hotspot.Initialization) error {
	lock, err := lockOf(mirror)
	t.Awaits = &Wait{Lock: lock, Kind: ClassInit, initializer: running.Thread}
	return err
}
