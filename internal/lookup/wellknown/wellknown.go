// Package wellknown reads the JDK's objects that people think of as values: times, numbers, names and holders of one thing.
// Strings, boxes and enums are not among them, since package heap reads those.
package wellknown

import (
	"errors"
	"strconv"
	"sync"

	"github.com/jsa-tools/jsa/heap"
)

// Kind says which part of a Value is the value.
type Kind uint8

// The kinds.
const (
	// None is an object that has no readable value: its class has none, it is half made or damaged, or its bytes are no text.
	None Kind = iota
	// Text is any text, such as that of a StringBuilder or a byte array.
	Text
	// Notation is a Text in a fixed form: a time, a UUID, a URI.
	Notation
	// Decimal is a BigInteger or BigDecimal. Its Text is exact, and never cut.
	Decimal
	// Integer is in Int, and so is Boolean, as 0 or 1.
	Integer
	Boolean
	// Float is in Float.
	Float
	// Empty is a holder of nothing.
	Empty
	// Holder stands for the object in Held, which may be a holder again, even the same.
	Holder
)

// Value is what an object stands for.
type Value struct {
	Kind Kind
	// Text is what toString() returns. A Date has that of its Instant, and bytes are read as UTF-8.
	Text string
	// Cut is set where Text is only the start.
	Cut   bool
	Int   int64
	Float float64
	Held  heap.Object
}

// String returns the value as text. That of a Holder is empty.
func (v Value) String() string {
	switch v.Kind {
	case Integer:
		return strconv.FormatInt(v.Int, 10)
	case Boolean:
		return strconv.FormatBool(v.Int != 0)
	case Float:
		return strconv.FormatFloat(v.Float, 'g', -1, 64)
	}
	return v.Text
}

// Reader reads the values of one moment of a heap. It is safe for concurrent use.
type Reader struct {
	heap     *heap.Heap
	redacted func() bool
}

// NewReader reads nothing until it is used.
func NewReader(h *heap.Heap) *Reader {
	return &Reader{heap: h, redacted: sync.OnceValue(func() bool { return IsRedacted(h) })}
}

// Knows reports whether the objects of a class may have a value.
func Knows(c *heap.Class) bool { return recipes[c.Name] != nil }

// Read returns the value of an object, with about limit characters of a text whose length has no bound.
// Null has the kind None. In a redacted dump, so has all that is made of primitives.
func (r *Reader) Read(o heap.Object, limit int) (Value, error) {
	if o.Err() != nil || o.IsNull() {
		return Value{}, o.Err()
	}
	read := recipes[o.Class.Name]
	if read == nil {
		return Value{}, nil
	}
	p := parts{heap: r.heap, limit: min(limit, maxText)}
	v := read(&p, o)
	switch {
	case errors.Is(p.err, errUnsound), errors.Is(p.err, heap.ErrNoSuch), errors.Is(p.err, heap.ErrNull), errors.Is(p.err, heap.ErrFlat), heap.IsBadData(p.err):
		// Its fields still show it truly.
		return Value{}, nil
	case p.err != nil, p.sawPrimitive && r.redacted():
		return Value{}, p.err
	}
	v.Cut = p.cut
	return v, nil
}

// maxText is the characters that fit the most that is read from a target at once.
const maxText = 32 << 20

// Redacted is IsRedacted for the reader's heap, found out once.
func (r *Reader) Redacted() bool { return r.redacted() }

// IsRedacted reports whether a heap is that of a dump whose primitives were zeroed. No dump says so, but constants tell.
func IsRedacted(h *heap.Heap) bool {
	if h.HasMarks() {
		return false
	}
	truth, err := h.BootStatic("java.lang.Boolean", "TRUE").Int(heap.ValueField)
	return err == nil && truth == 0
}
