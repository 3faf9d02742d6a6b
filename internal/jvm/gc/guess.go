package gc

import (
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Guess implements heap.Guesser. Either half of a word straight from a stack may be a compressed reference.
func (f *Frozen) Guess(word uint64, set *heap.RootSet, found []target.Address) []target.Address {
	first := len(found)
	found = f.collector.guess(word, found)
	if oops := &f.source.Format.Oops; oops.Enabled && (set == nil || set.Raw) {
		found = f.collector.guess(uint64(oops.Decode(heap.Narrow(word))), found)
		found = f.collector.guess(uint64(oops.Decode(heap.Narrow(word>>32))), found)
	}
	// Only a running thread has dead slots and registers, in which an address outlasts a relocation.
	if set != nil && set.Fleeting {
		for _, a := range found[first:] {
			if to := f.MovedTo(a); to != a {
				found = append(found, to)
			}
		}
	}
	if set != nil && f.stale.moved(set.Thread, word) {
		return slices.Delete(found, first, first+1)
	}
	return found
}

// MovedTo implements heap.Guesser.
func (f *Frozen) MovedTo(a target.Address) target.Address {
	if z, ok := f.collector.(colouredHeap); ok {
		if at, used := slices.BinarySearchFunc(f.spans, a, span.Compare); used && !f.spans[at].inTLAB {
			return z.pastRemains(f.source.Heap, a)
		}
	}
	return a
}

func (f *Frozen) spanAt(a target.Address) span {
	i, _ := slices.BinarySearchFunc(f.spans, a, span.Compare)
	return f.spans[i]
}

// Confirm implements heap.Guesser. Where the heap can be walked, it walks to each guess
// from the nearest object that is known. Elsewhere the bytes have to look right.
func (f *Frozen) Confirm(guesses []target.Address, ix *heap.Index) (confirmed []target.Address) {
	slices.Sort(guesses)
	var (
		current span
		// known is where an object starts in the current span. searched is how far the index has been searched for a later one.
		known, searched target.Address
		// lost is set when the walk from known has met something that is no object.
		lost bool
	)
	for _, a := range slices.Compact(guesses) {
		o := ix.At(a)
		if o.IsNull() || ix.Has(a) {
			continue
		}
		if !current.Contains(a) {
			current = f.spanAt(a)
			known, searched, lost = current.Start, current.Start, !current.isDense()
		}
		if last, found := ix.Last(target.Range{Start: searched, End: a}); found {
			if known, lost = max(known, last), !current.isDense(); lost {
				known = known.Add(ix.At(known).Size)
			}
		}
		searched = a
		for !lost && known < a {
			size := ix.At(known).Size
			known, lost = known.Add(size), size == 0
		}
		if known == a && !lost || known <= a && lost && !isForwarded(o) && ix.LeadsToObjects(o) {
			confirmed = append(confirmed, a)
		}
	}
	return confirmed
}

// MayBeStale implements heap.Guesser, by whether an object lacks a long run of others before it. ZGC does not
// fill the end of a TLAB that it retires, and a failed allocation leaves a register that points there.
func (f *Frozen) MayBeStale(g *heap.Graph, a target.Address) bool {
	const longRun, searched = 1 << 10, 32 << 10
	s := f.spanAt(a)
	if f.source.coloured() == nil || s.inTLAB {
		return false
	}
	// Going down, leads collects the places from which a walk arrives at the object.
	leads := map[target.Address]bool{a: true}
	for at := a; at > s.Start && a.Sub(at) < searched; {
		at -= target.Address(g.Format.Alignment)
		if size := g.At(at).Size; size > 0 && leads[at.Add(size)] {
			if leads[at] = true; a.Sub(at) >= longRun {
				return false
			}
		}
	}
	return !leads[s.Start]
}
