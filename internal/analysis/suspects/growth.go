package suspects

import (
	"cmp"
	"context"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Baseline is what a comparison needs of the earlier heap, which it does not keep.
type Baseline struct {
	total target.Size
	piles amounts
}

type amount struct{ bytes, count int64 }

// amounts has the sums of the piles by their ids, wherever they are in the tree: what dominates them may change.
type amounts map[string]amount

func (s *scene) amounts() amounts {
	sums, open := amounts{}, map[string]bool{}
	var add func(piles []*pile)
	add = func(piles []*pile) {
		for _, p := range piles {
			within := open[p.id]
			if !within {
				own := cmp.Or(p.kin, amount{int64(p.Retained), p.Count})
				sums[p.id] = amount{sums[p.id].bytes + own.bytes, sums[p.id].count + own.count}
			}
			open[p.id] = true
			add(p.inner)
			open[p.id] = within
		}
	}
	add(slices.Concat(s.held, s.counted))
	return sums
}

// BaselineOf measures the earlier of two indexes.
func BaselineOf(ctx context.Context, ix *heap.Index, options Options) (Baseline, error) {
	s, err := survey(ctx, ix, options)
	if err != nil {
		return Baseline{}, err
	}
	return Baseline{s.result.Total, s.amounts()}, nil
}

const (
	// A pile has grown if it has leastGrowth more, and this part of what the first has gained.
	leastGrowth, growthShare = 256 << 10, 50
)

// leastMore is the growth of what goes by numbers.
var leastMore = map[Kind]int64{Loader: 1, Threads: 32, Finalizers: 1000, Native: 1}

// Since ranks what has grown in an index, however small a part of it that is.
func Since(ctx context.Context, earlier Baseline, ix *heap.Index, options Options) (Result, error) {
	s, err := survey(ctx, ix, options)
	if err != nil {
		return Result{}, err
	}
	s.result.Earlier = &earlier.total
	c := comparison{before: earlier.piles, after: s.amounts(), seen: map[string]bool{}}
	found := c.grown(s.held)
	for _, p := range s.counted {
		if c.measure(p); p.Kind == Native && p.MoreBytes < leastNativeGrowth {
			continue
		}
		if p.MoreCount >= leastMore[p.Kind] && (p.Kind != Loader || p.many || min(p.MoreCount, p.Copies) >= manyClosedCopies) {
			found = append(found, p)
		}
	}
	weight := func(p *pile) int64 { return gravity(p, p.MoreBytes, p.MoreCount) }
	slices.SortStableFunc(found, func(a, b *pile) int { return cmp.Compare(weight(b), weight(a)) })
	if first := slices.IndexFunc(found, func(p *pile) bool { return p.Excuse == "" && p.Kind != Native }); first >= 0 {
		least := found[first].MoreBytes / growthShare
		found = slices.DeleteFunc(found, func(p *pile) bool { return leastMore[p.Kind] == 0 && p.MoreBytes < least })
	}
	return s.conclude(found), nil
}

type comparison struct {
	before, after amounts
	seen          map[string]bool
}

func (c comparison) measure(p *pile) {
	before, after := c.before[p.id], c.after[p.id]
	if p.Growth = (&Growth{after.bytes - before.bytes, after.count - before.count}); p.kin == (amount{}) {
		p.Retained, p.Count = target.Size(after.bytes), after.count
	}
}

// grown returns the piles that have gained elements. Where the elements have swollen instead, it looks for the pile inside them.
func (c comparison) grown(piles []*pile) (found []*pile) {
	for _, p := range piles {
		if c.seen[p.id] {
			continue
		}
		if c.measure(p); p.MoreBytes < leastGrowth {
			continue
		}
		c.seen[p.id] = true
		// New elements of the usual size would make up half of the growth.
		gained := p.many && 2*float64(p.MoreCount)*float64(p.Retained) >= float64(p.MoreBytes)*float64(p.Count)
		if p.Kind == ThreadLocal && gained && p.MoreCount < p.Count && p.isSmallPerThread() {
			p.Excuse = PerThread
		}
		if gained || p.Kind == ThreadLocal || p.Excuse == Storage {
			found = append(found, p)
			continue
		}
		inner, explained := c.grown(p.inner), int64(0)
		for _, q := range inner {
			explained += q.MoreBytes
		}
		if 2*explained >= p.MoreBytes {
			found = append(found, inner...)
		} else {
			found = append(found, p)
		}
	}
	return found
}
