package heap

import "github.com/jsa-tools/jsa/target"

// Stack is the Java frames of a thread.
type Stack struct {
	// ID is the Thread of its roots. Thread is its Thread object, or 0 if that is lost.
	ID, Thread target.Address
	// Frames has the innermost first. Equal frames are equal pointers.
	Frames []*Frame
	// Held has the objects that each frame holds, by its depth.
	Held map[int][]target.Address
}

// Frame is a place in a method.
type Frame struct {
	// ID is the Method of its roots.
	ID                      target.Address
	Class                   *Class
	Method, Signature, File string
	// Line is 0 if it is not known.
	Line   int
	Native bool
}

// Stacker is a Source that has stacks with no JVM to decode them from.
type Stacker interface {
	Stacks() []Stack
}

// Stacks returns nil unless the source is a Stacker.
func (h *Heap) Stacks() []Stack {
	if stacker, has := h.source.(Stacker); has {
		return stacker.Stacks()
	}
	return nil
}

// ThrowsOutOfMemory reports whether this is the thread for which the JVM wrote a dump. The JVM marks it with a made-up frame.
func (s Stack) ThrowsOutOfMemory() bool {
	return len(s.Frames) > 0 && s.Frames[0].Class.Name == "java.lang.OutOfMemoryError" && s.Frames[0].Method == "<init>"
}
