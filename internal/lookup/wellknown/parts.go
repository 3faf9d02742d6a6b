package wellknown

import (
	"cmp"
	"errors"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// parts reads what one value is made of. It keeps its first error.
type parts struct {
	heap              *heap.Heap
	limit             int
	cut, sawPrimitive bool
	err               error
}

func (p *parts) fail(err error) { p.err = cmp.Or(p.err, err) }

var errUnsound = errors.New("an object that its class would never make")

func (p *parts) require(sound bool) bool {
	if !sound {
		p.fail(errUnsound)
	}
	return p.err == nil
}

func (p *parts) primitive(o heap.Object, field string) heap.Value {
	if part, isReplaced := p.replacedPart(o, field); isReplaced {
		return part.Value
	}
	v, err := o.Field(field)
	p.fail(err)
	p.sawPrimitive = true
	return v
}

func (p *parts) int(o heap.Object, field string) int64 { return p.primitive(o, field).Int() }

func (p *parts) within(o heap.Object, field string, least, most int64) int64 {
	n := p.int(o, field)
	p.require(least <= n && n <= most)
	return n
}

func (p *parts) ref(o heap.Object, field string) heap.Object {
	part, isReplaced := p.replacedPart(o, field)
	if part.Replaced != nil {
		return heap.Failed(standIn{part.Replaced})
	}
	to := o.Ref(field)
	if isReplaced {
		to = p.heap.At(part.Value.Address())
	}
	p.fail(to.Err())
	return to
}

// span returns where some elements of an array lie, which must have them all.
func (p *parts) span(array heap.Object, of heap.BasicType, first, n int) target.Range {
	if !p.require(array.Class != nil && of != 0 && array.Class.Element == of && first >= 0 && n >= 0 && first+n <= array.Length) {
		return target.Range{}
	}
	unit := p.heap.Format.SizeOf(of)
	start := array.Address.Add(array.Class.ArrayBase + target.Size(first)*unit)
	return target.Range{Start: start, End: start.Add(target.Size(n) * unit)}
}

// elements returns the bytes of a span.
func (p *parts) elements(array heap.Object, of heap.BasicType, first, n int) []byte {
	if p.span(array, of, first, n); p.err != nil {
		return nil
	}
	data, err := array.ElementBytes(first, n)
	p.fail(err)
	p.sawPrimitive = true
	return data
}

// text returns a String field between two texts, or nothing if it is null or an earlier part was cut.
func (p *parts) text(before string, o heap.Object, field, after string) string {
	s := p.ref(o, field)
	if s.IsNull() || p.cut {
		return ""
	}
	text, length, err := s.Text(p.limit)
	p.fail(err)
	if p.sawPrimitive, p.cut = true, length > p.limit; p.cut {
		return before + text
	}
	return before + text + after
}

// needed is text for a field that is never null.
func (p *parts) needed(o heap.Object, field, after string) string {
	p.require(!o.Ref(field).IsNull())
	return p.text("", o, field, after)
}
