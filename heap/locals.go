package heap

import (
	"slices"
	"strconv"

	"github.com/jsa-tools/jsa/target"
)

// NoSlot is the Slot of what is not known to be a variable.
const NoSlot = -1

// Local is an argument or a local variable of a frame, or a part of a Replaced object.
type Local struct {
	// Name is the source's where the class has it. Otherwise it is this, arg0 or local3, and held0 in a heap dump.
	Name     string
	Slot     int
	Declared Descriptor
	// Exactly one of these is set. Unavailable says why the value cannot be known.
	Value       Value
	Replaced    *Replaced
	Unavailable string
}

// Replaced is an object that the compiler never allocated, and whose parts lie in a frame. These may lead back to it.
type Replaced struct {
	Class *Class
	// Parts is the fields or, with no names, the elements.
	Parts []Local
}

// Part returns the field of a name, which is unavailable if there is none.
func (o *Replaced) Part(name string) Local {
	if i := slices.IndexFunc(o.Parts, func(part Local) bool { return part.Name == name }); i >= 0 {
		return o.Parts[i]
	}
	return Local{Unavailable: "no such field"}
}

// Unboxed returns the primitive of a scalar-replaced box, if this is one and that is known.
func (l Local) Unboxed() (_ Value, isBox bool) {
	if l.Replaced == nil || l.Replaced.Class.Boxed() == 0 {
		return Value{}, false
	}
	part := l.Replaced.Part(ValueField)
	return part.Value, part.Unavailable == ""
}

// Call is a frame of a thread.
type Call struct {
	Class  *Class
	Method string
	// Locals gives all that it can, even with an error.
	Locals func() ([]Local, error)
}

// Caller is a Source that decodes a JVM's stacks.
type Caller interface {
	Calls(thread Object) ([]Call, error)
}

// Calls returns the Java frames of a java.lang.Thread, innermost first. A thread that is not alive has none.
// Neither it nor a Call is safe for concurrent use.
func (h *Heap) Calls(thread Object) (calls []Call, _ error) {
	if source, ok := h.source.(Caller); ok {
		return source.Calls(thread)
	}
	s := h.stackOf()[thread.Address]
	for depth, f := range s.Frames {
		calls = append(calls, Call{f.Class, f.Method, func() ([]Local, error) { return s.Locals(depth), nil }})
	}
	return calls, nil
}

func (h *Heap) stacksByThread() map[target.Address]Stack {
	stacks := map[target.Address]Stack{}
	for _, s := range h.Stacks() {
		stacks[s.Thread] = s
	}
	return stacks
}

// Locals returns the objects that a frame holds.
func (s Stack) Locals(depth int) []Local {
	locals := make([]Local, len(s.Held[depth]))
	for i, a := range s.Held[depth] {
		locals[i] = Local{Name: "held" + strconv.Itoa(i), Slot: NoSlot, Declared: AnyObject, Value: ReferenceTo(a)}
	}
	return locals
}

// AnyObject is the type of a reference of which no more is known.
const AnyObject Descriptor = "Ljava/lang/Object;"

// ReferenceTo returns the value that names an object, or null for 0.
func ReferenceTo(a target.Address) Value { return Value{Type: Reference, bits: uint64(a)} }

// PrimitiveOf returns the primitive in the low bits of a word.
func PrimitiveOf(t BasicType, word uint64) Value {
	return Value{Type: t, bits: word & (1<<(8*primitives[t].size) - 1)}
}
