package wellknown

import (
	"errors"
	"slices"

	"github.com/jsa-tools/jsa/heap"
)

// replaceable has the classes whose recipes touch an object only through primitive and ref, and so can read a stand-in.
var replaceable = []string{
	"java.time.Instant", "java.time.Duration", "java.time.LocalDate", "java.time.LocalTime", "java.time.LocalDateTime",
	"java.util.Date", "java.util.UUID", "java.math.BigDecimal",
	atomics + "AtomicInteger", atomics + "AtomicLong", atomics + "AtomicBoolean", atomics + "AtomicReference",
	"java.util.Optional", "java.util.OptionalInt", "java.util.OptionalLong", "java.util.OptionalDouble",
}

// standIn is the error of the heap.Object that stands for a scalar-replaced one, so that any other use of that fails.
type standIn struct{ *heap.Replaced }

func (standIn) Error() string { return "the object is scalar-replaced" }

// ReadReplaced is Read for an object that the compiler never allocated. What a Holder holds is its part heap.ValueField.
func (r *Reader) ReadReplaced(o *heap.Replaced, limit int) Value {
	if !slices.Contains(replaceable, o.Class.Name) {
		return Value{}
	}
	p := parts{heap: r.heap, limit: min(limit, maxText)}
	if v := recipes[o.Class.Name](&p, heap.Failed(standIn{o})); p.err == nil {
		v.Held = heap.Object{}
		return v
	}
	return Value{}
}

// replacedPart returns a field of a stand-in.
func (p *parts) replacedPart(o heap.Object, field string) (part heap.Local, isReplaced bool) {
	s, isReplaced := errors.AsType[standIn](o.Err())
	if isReplaced {
		part = s.Part(field)
		p.require(part.Unavailable == "")
	}
	return part, isReplaced
}
