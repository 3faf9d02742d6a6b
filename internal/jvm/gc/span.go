package gc

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// span is used memory that starts with an object and ends with one.
type span struct {
	target.Range
	// fresh is set where threads allocate. Only there can a stop meet memory that has been handed
	// out but has no header yet, so those spans are walked first.
	fresh bool
	// inTLAB is set for the used part of a thread's allocation buffer.
	inTLAB bool
	// guessedEnd is set where a span was split at what only looked like the start of an object.
	guessedEnd bool
	// unwalkable is set where dead objects cannot be stepped over.
	unwalkable bool
	// marks, if set, tells which addresses hold live objects. The dead ones between them may
	// have lost their classes.
	marks *markBitmap
	// freeList, if set, tells how to step over the free chunks between the objects.
	freeList *freeListSpace
}

func (src *Source) readSpans() ([]span, error) {
	c, err := src.collector()
	if err != nil {
		return nil, err
	}
	r := src.Reader()
	spans := slices.DeleteFunc(c.spans(r), func(s span) bool { return s.Start == s.End })
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.Start, b.Start) })
	if len(spans) == 0 {
		r.Corruptf("no part of the heap is in use, which cannot be")
	}
	bounds := src.Bounds()
	end := bounds.Start
	for _, s := range spans {
		if s.Start < end || s.End < s.Start || s.End > bounds.End || target.Size(s.Start|s.End)%wordSize != 0 {
			r.Corruptf("the heap space %v overlaps another or lies outside the heap", s.Range)
		}
		end = s.End
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	tlabs, err := src.TLABs()
	if err != nil {
		return nil, err
	}
	for i, t := range tlabs {
		shift := src.canonical(t.Start) - t.Start
		tlabs[i] = hotspot.TLAB{Start: t.Start + shift, Top: t.Top + shift, End: t.End + shift}
	}
	return cutTLABs(spans, tlabs), nil
}

// cutTLABs removes the unused tail of each TLAB from sorted spans, and makes its used part a span of its own.
func cutTLABs(spans []span, tlabs []hotspot.TLAB) (cut []span) {
	slices.SortFunc(tlabs, func(a, b hotspot.TLAB) int { return cmp.Compare(a.Start, b.Start) })
	keep := func(s span) {
		if s.Start < s.End {
			cut = append(cut, s)
		}
	}
	for _, s := range spans {
		for ; len(tlabs) > 0 && tlabs[0].Start < s.End; tlabs = tlabs[1:] {
			// A TLAB that fits no span was caught between two fillings. If it hides
			// raw memory, the walk will find that out.
			if t := tlabs[0]; t.Start >= s.Start && t.End <= s.End {
				before, used := s, s
				before.End, before.fresh = t.Start, true
				used.Range, used.fresh, used.inTLAB = target.Range{Start: t.Start, End: t.Top}, true, true
				keep(before)
				keep(used)
				s.Start, s.fresh = t.End, true
			}
		}
		keep(s)
	}
	return cut
}

// Used lists the memory that holds objects, in ascending order.
func (src *Source) Used() ([]target.Range, error) {
	spans, err := src.spans()
	var used []target.Range
	for _, s := range spans {
		used = append(used, s.Range)
	}
	return target.Merge(used), err
}

// contiguousSpace is a space that fills from its bottom up.
type contiguousSpace struct {
	Bottom vmstructs.Field `vm:"ContiguousSpace::_bottom" kind:"pointer"`
	Top    vmstructs.Field `vm:"ContiguousSpace::_top" kind:"pointer"`
}

func (e contiguousSpace) used(r *vmstructs.Reader, space target.Address) target.Range {
	return target.Range{Start: r.Pointer(space, e.Bottom), End: r.Pointer(space, e.Top)}
}
