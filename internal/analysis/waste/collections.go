package waste

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/target"
)

// Collections is the collections that are empty or oversized.
type Collections struct {
	WastedBytes target.Size `json:"wasted_bytes"`
	Count       int64       `json:"count"`
	// Groups holds those that waste most, first. LeftOut counts the others.
	Groups  []Slack `json:"groups"`
	LeftOut int     `json:"groups_left_out"`
}

// Slack is the collections of one class that have one problem.
type Slack struct {
	Class string `json:"class"`
	// Problem is "empty" or "oversized".
	Problem     string      `json:"problem"`
	Count       int64       `json:"count"`
	WastedBytes target.Size `json:"wasted_bytes"`
	Worst       Example     `json:"worst"`
}

// Example is one collection. Its Capacity is the length of its array.
type Example struct {
	Address     target.Address `json:"address"`
	Size        int64          `json:"size"`
	Capacity    int64          `json:"capacity"`
	WastedBytes target.Size    `json:"wasted_bytes"`
}

type collectionSearch struct {
	*search
	// layouts is indexed by class number, and nil for what is no collection.
	layouts []*collections.Layout
}

func (s *search) findCollections(ctx context.Context) (found Collections, err error) {
	c := collectionSearch{s, make([]*collections.Layout, len(s.index.Tallies()))}
	for i, tally := range s.index.Tallies() {
		if tally.Instances == 0 {
			continue
		}
		if c.layouts[i], err = collections.LayoutOf(tally.Class); err != nil {
			return found, err
		}
	}
	var lock sync.Mutex
	groups := map[[2]string]Slack{}
	// Sets go first, to claim their maps.
	for _, sets := range []bool{true, false} {
		err := s.inParts(ctx, func(part heap.Part) {
			inPart := c.scan(part, sets)
			lock.Lock()
			defer lock.Unlock()
			for _, slack := range inPart {
				key := [2]string{slack.Class, slack.Problem}
				slack.add(groups[key])
				groups[key] = slack
			}
		})
		if err != nil {
			return found, err
		}
	}
	all := slices.SortedFunc(maps.Values(groups), func(a, b Slack) int {
		return cmp.Or(cmp.Compare(b.WastedBytes, a.WastedBytes), cmp.Compare(a.Class, b.Class), cmp.Compare(a.Problem, b.Problem))
	})
	for _, g := range all {
		found.Count += g.Count
		found.WastedBytes += g.WastedBytes
	}
	found.Groups = all[:min(len(all), s.top)]
	found.LeftOut = len(all) - len(found.Groups)
	return found, nil
}

func (s *Slack) add(more Slack) {
	s.Count += more.Count
	s.WastedBytes += more.WastedBytes
	if cmp.Or(cmp.Compare(more.Worst.WastedBytes, s.Worst.WastedBytes), cmp.Compare(s.Worst.Address, more.Worst.Address)) > 0 {
		s.Worst = more.Worst
	}
}

func (c *collectionSearch) scan(part heap.Part, sets bool) (groups []Slack) {
	problems := [...]string{"empty", "oversized"}
	// places holds indexes into groups, counted from 1.
	places := make([][len(problems)]int32, len(c.layouts))
	number := c.numbers.First(part) - 1
	for n := range c.index.Objects(part) {
		number++
		if layout := c.layouts[n.Class.Number()]; layout == nil || (layout.Inner != 0) != sets || !sets && c.isClaimed(number) {
			continue
		}
		e := c.measure(n)
		if e.WastedBytes == 0 {
			continue
		}
		problem := min(e.Size, 1)
		place := &places[n.Class.Number()][problem]
		if *place == 0 {
			groups = append(groups, Slack{Class: n.Class.Name, Problem: problems[problem]})
			*place = int32(len(groups))
		}
		groups[*place-1].add(Slack{Count: 1, WastedBytes: e.WastedBytes, Worst: e})
	}
	return groups
}

func (c *collectionSearch) measure(n heap.Object) Example {
	e, layout := Example{Address: n.Address}, c.layouts[n.Class.Number()]
	var own target.Size
	if !layout.Subclass {
		own = n.Size
	}
	if layout.Inner != 0 {
		// A TreeSet can be a view of a map's range, which has no layout.
		inner, found := c.index.Through(n, layout.Inner)
		if !found || c.layouts[inner.Class.Number()] == nil || !c.claim(inner.Address) {
			return e
		}
		n, layout, own = inner, c.layouts[inner.Class.Number()], own+inner.Size
	}
	var array heap.Object
	if layout.Array != 0 {
		// An array of no length is one that all empty lists share.
		if a, found := c.index.Through(n, layout.Array); found && a.Length > 0 {
			array, e.Capacity = a, int64(a.Length)
		}
	}
	switch e.Size = layout.Size(c.index, n, e.Capacity); {
	case e.Size == 0:
		e.WastedBytes = own + array.Size
	case e.Size > 0 && e.Size < e.Capacity && e.Capacity > 2*layout.Needs(e.Size):
		// Growth alone leaves no array more than twice as long as it need be.
		format := &c.index.Format
		needed := (array.Class.ArrayBase + target.Size(layout.Needs(e.Size))*format.Oops.Size).AlignUp(format.Alignment)
		e.WastedBytes = array.Size - min(needed, array.Size)
	}
	return e
}
