package wellknown

import (
	"cmp"

	"github.com/jsa-tools/jsa/heap"
)

// parts reads what one value is made of. It keeps its first error.
type parts struct {
	heap              *heap.Heap
	limit             int
	cut, sawPrimitive bool
	err               error
}

func (p *parts) fail(err error) { p.err = cmp.Or(p.err, err) }

// require gives up on an object that its class would never make.
func (p *parts) require(sound bool) bool {
	if !sound {
		p.fail(heap.ErrNoSuch)
	}
	return p.err == nil
}

func (p *parts) primitive(o heap.Object, field string) heap.Value {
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
	to := o.Ref(field)
	p.fail(to.Err())
	return to
}

// elements returns the stored bytes of some elements of an array, which must have them all.
func (p *parts) elements(array heap.Object, of heap.BasicType, first, n int) []byte {
	if !p.require(array.Class != nil && array.Class.Element == of && first >= 0 && n >= 0 && first+n <= array.Length) {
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
