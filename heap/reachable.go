package heap

import (
	"iter"
	"math/bits"

	"github.com/jsa-tools/jsa/target"
)

func (r *Reachable) total() (sum Tally) {
	for _, tally := range r.tallies {
		sum.Instances += tally.Instances
		sum.Bytes += tally.Bytes
	}
	return sum
}

// Damage says why objects may be missing from the result, or is nil.
func (r *Reachable) Damage() error {
	if r.Broken == 0 {
		return nil
	}
	return target.Errorf(ErrUnsettled, "%d references lead to no object", r.Broken)
}

// Census counts the reachable objects by class. The Salvage option has no bearing here.
func (r *Reachable) Census(options CensusOptions) Census {
	census := Census{Skipped: r.Missing, Damage: r.Damage()}
	listed := make([]bool, len(r.tallies))
	for i, tally := range r.tallies {
		if tally.Class = r.graph.shapes.all[i].class; tally.Instances > 0 {
			census.Classes = append(census.Classes, tally)
			listed[i] = options.List != nil && options.List(tally.Class)
		}
	}
	if options.List == nil {
		return census
	}
	for a, n := range r.nodes() {
		if options.ListLimit > 0 && len(census.Listed) == options.ListLimit {
			break
		}
		if listed[n.number] {
			census.Listed = append(census.Listed, Extent{a, target.Size(len(n.data))})
		}
	}
	return census
}

// nodes yields the reachable objects in order of address.
func (r *Reachable) nodes() iter.Seq2[target.Address, node] {
	return func(yield func(target.Address, node) bool) {
		in, rest := &r.graph.image.areas[0], r.graph.image.areas[1:]
		for i, marked := range r.marks {
			for ; marked != 0; marked &= marked - 1 {
				word := uint64(i)*64 + uint64(bits.TrailingZeros64(marked))
				for word >= in.word(in.End) {
					in, rest = &rest[0], rest[1:]
				}
				a := in.Start.Add(target.Size(word-in.firstWord) * wordSize)
				if !yield(a, r.graph.nodeAt(in, a)) {
					return
				}
			}
		}
	}
}
