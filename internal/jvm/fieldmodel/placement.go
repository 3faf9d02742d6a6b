package fieldmodel

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// placement is the layout of one class, as it grows. Fields go by their index.
type placement struct {
	format  *heap.Format
	fields  []heap.Field
	offsets []target.Size
	// holes is the room that alignment has left before end, in order of offset.
	holes []hole
	// end includes padding, and fieldsEnd does not. size is end, aligned.
	end, fieldsEnd, size target.Size

	endsWithReference bool
	// padded is set if the class or a superclass uses @Contended.
	padded bool
	// appendOnly keeps fields out of holes.
	appendOnly bool
}

type hole struct{ start, end target.Size }

func (p *placement) sizeOf(field int) target.Size {
	return p.format.SizeOf(p.fields[field].Type.Basic())
}

func (p *placement) isReference(field int) bool {
	return p.fields[field].Type.Basic() == heap.Reference
}

// split returns the primitives, widest first, and the references. Otherwise the order stays.
func (p *placement) split(fields []int) (primitives, references []int) {
	for _, f := range fields {
		if p.isReference(f) {
			references = append(references, f)
		} else {
			primitives = append(primitives, f)
		}
	}
	slices.SortStableFunc(primitives, func(a, b int) int { return cmp.Compare(p.sizeOf(b), p.sizeOf(a)) })
	return primitives, references
}

// extend puts each field at the end, aligned to its size.
func (p *placement) extend(fields ...int) {
	for _, f := range fields {
		at := p.end.AlignUp(p.sizeOf(f))
		if at > p.end {
			p.holes = append(p.holes, hole{p.end, at})
		}
		p.offsets[f], p.end = at, at+p.sizeOf(f)
		p.fieldsEnd, p.endsWithReference = p.end, p.isReference(f)
	}
}

// fill puts a field in the smallest hole that takes it, the last of equals, if there is one.
func (p *placement) fill(field int) bool {
	size, best := p.sizeOf(field), -1
	for i, h := range p.holes {
		if h.start.AlignUp(size)+size <= h.end && (best < 0 || h.end-h.start <= p.holes[best].end-p.holes[best].start) {
			best = i
		}
	}
	if best < 0 {
		return false
	}
	h := p.holes[best]
	at := h.start.AlignUp(size)
	rest := slices.DeleteFunc([]hole{{h.start, at}, {at + size, h.end}}, func(h hole) bool { return h.start == h.end })
	p.offsets[field], p.holes = at, slices.Replace(p.holes, best, best+1, rest...)
	return true
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
