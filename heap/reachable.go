package heap

import (
	"github.com/jsa-tools/jsa/target"
)

func (r *Reachable) total() (sum Tally) {
	for _, tally := range r.tallies {
		sum.Instances += tally.Instances
		sum.Bytes += tally.Bytes
	}
	return sum
}

func (r *Reachable) unlessEmpty() (*Reachable, error) {
	if r.total().Instances == 0 {
		return nil, noObjects(r.Damage())
	}
	return r, nil
}

// Damage says why objects may be missing from the result, or is nil.
func (r *Reachable) Damage() error {
	if r.unwalked > 0 {
		return target.Errorf(ErrUnsettled, "%d places in the heap hold no object header", r.unwalked)
	}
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
	for n := range r.Nodes(r.Whole()) {
		if options.ListLimit > 0 && len(census.Listed) == options.ListLimit {
			break
		}
		if listed[n.ClassNumber()] {
			census.Listed = append(census.Listed, Extent{n.Address, target.Size(len(n.Data)), n.Class()})
		}
	}
	return census
}
