package heap

import "slices"

// Threader is a Source that has the JVM's list of threads.
type Threader interface {
	// ThreadObjects returns what refers to the java.lang.Thread of each.
	ThreadObjects() ([]Handle, error)
}

// Threads returns the java.lang.Thread of each thread that is a root. Virtual threads are that only in some heap dumps.
func (h *Heap) Threads() (threads []Object, err error) {
	if source, ok := h.source.(Threader); ok {
		var handles []Handle
		handles, err = source.ThreadObjects()
		for _, handle := range handles {
			threads = append(threads, h.InHandle(handle))
		}
	} else {
		for _, stack := range h.Stacks() {
			threads = append(threads, h.At(stack.Thread))
		}
	}
	// A thread that is attaching has no object yet.
	return slices.DeleteFunc(threads, func(o Object) bool { return o.Err() == nil && o.IsNull() }), err
}
