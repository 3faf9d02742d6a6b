package heap

import (
	"math/bits"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// confirm returns the guesses at which an object starts. Where the heap can be walked, it walks
// there from the nearest object that is known. Elsewhere the bytes have to look right.
func (g *Graph) confirm(guesses []target.Address, marks bitmap) (confirmed []target.Address) {
	slices.Sort(guesses)
	var (
		current span
		// known is where an object starts in the current span. searched is how far the marks have been searched for a later one.
		known, searched target.Address
		// lost is set when the walk from known has met something that is no object.
		lost bool
	)
	for _, a := range slices.Compact(guesses) {
		in := g.image.locate(a)
		if marks.has(in.word(a)) || g.nodeAt(in, a).shape == nil {
			continue
		}
		if !current.Contains(a) {
			i, _ := slices.BinarySearchFunc(g.spans, a, span.Compare)
			current = g.spans[i]
			known, searched, lost = current.Start, current.Start, !current.isDense()
		}
		if word, found := marks.last(in.word(searched), in.word(a)); found {
			known, lost = max(known, in.Start.Add(target.Size(word-in.firstWord)*wordSize)), !current.isDense()
			if lost {
				known = known.Add(target.Size(len(g.nodeAt(in, known).data)))
			}
		}
		searched = a
		for !lost && known < a {
			size := target.Size(len(g.nodeAt(in, known).data))
			known, lost = known.Add(size), size == 0
		}
		if known == a && !lost || known <= a && lost && g.plausible(in, a) {
			confirmed = append(confirmed, a)
		}
	}
	return confirmed
}

// last returns the highest set bit from first up to, but not including, end.
func (b bitmap) last(first, end uint64) (i uint64, found bool) {
	for end > first {
		below := b[(end-1)/64] << (63 - (end-1)%64)
		if below != 0 {
			i = end - 1 - uint64(bits.LeadingZeros64(below))
			return i, i >= first
		}
		end = (end - 1) &^ 63
	}
	return 0, false
}

// plausible reports whether the object at an address is no old copy, and its fields lead to objects.
func (g *Graph) plausible(in *area, a target.Address) bool {
	n := g.nodeAt(in, a)
	if load(n.data, 0)&forwardedBits == forwardedBits {
		return false
	}
	for _, at := range n.references {
		if to := g.reference(n.data[at:]); to != 0 {
			if in := g.image.locate(to); in == nil || g.nodeAt(in, to).shape == nil {
				return false
			}
		}
	}
	return true
}

// followsGap reports whether an object lacks a long run of others before it. ZGC does not fill the
// end of a TLAB that it retires, and a failed allocation leaves a register that points there.
func (g *Graph) followsGap(a target.Address) bool {
	const longRun, searched = 1 << 10, 32 << 10
	i, _ := slices.BinarySearchFunc(g.spans, a, span.Compare)
	s, in := g.spans[i], g.image.locate(a)
	if g.heap.coloured() == nil || s.inTLAB {
		return false
	}
	// Going down, leads collects the places from which a walk arrives at the object.
	leads := map[target.Address]bool{a: true}
	for at := a; at > s.Start && a.Sub(at) < searched; {
		at -= target.Address(g.format.Alignment)
		if size := target.Size(len(g.nodeAt(in, at).data)); size > 0 && leads[at.Add(size)] {
			if leads[at] = true; a.Sub(at) >= longRun {
				return false
			}
		}
	}
	return !leads[s.Start]
}
