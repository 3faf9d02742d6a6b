package waste

import (
	"cmp"
	"context"
	"maps"
	"math/bits"
	"slices"
	"sync"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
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

// recipe names the fields of a collection. It has a size, or a head and a tail, or a base and cells, or an inner map.
type recipe struct {
	array, size, head, tail, base, cells, inner string
	// needs gives the length of the shortest array for a size.
	needs func(size int64) int64
}

const cellClass = "java.util.concurrent.ConcurrentHashMap$CounterCell"

var recipes = map[string]recipe{
	"java.util.ArrayList":                    {array: "elementData", size: "size", needs: exactly},
	"java.util.Vector":                       {array: "elementData", size: "elementCount", needs: exactly},
	"java.util.PriorityQueue":                {array: "queue", size: "size", needs: exactly},
	"java.util.ArrayDeque":                   {array: "elements", head: "head", tail: "tail", needs: func(n int64) int64 { return n + 1 }},
	"java.util.LinkedList":                   {size: "size"},
	"java.util.TreeMap":                      {size: "size"},
	"java.util.HashMap":                      {array: "table", size: "size", needs: buckets},
	"java.util.LinkedHashMap":                {array: "table", size: "size", needs: buckets},
	"java.util.WeakHashMap":                  {array: "table", size: "size", needs: buckets},
	"java.util.Hashtable":                    {array: "table", size: "count", needs: buckets},
	"java.util.IdentityHashMap":              {array: "table", size: "size", needs: func(n int64) int64 { return 2 * powerOfTwo(n+(n+1)/2) }},
	"java.util.concurrent.ConcurrentHashMap": {array: "table", base: "baseCount", cells: "counterCells", needs: buckets},
	"java.util.HashSet":                      {inner: "map"},
	"java.util.LinkedHashSet":                {inner: "map"},
	"java.util.TreeSet":                      {inner: "m"},
}

func exactly(size int64) int64 { return size }

// buckets is for the default load factor, 3/4.
func buckets(size int64) int64 { return powerOfTwo((4*size + 2) / 3) }

func powerOfTwo(atLeast int64) int64 { return 1 << bits.Len64(uint64(atLeast-1)) }

// collectionPlan is a recipe with offsets for names. A field that it lacks has the offset 0.
type collectionPlan struct {
	array, size, head, tail, base, cells, inner target.Size
	needs                                       func(int64) int64
	// A subclass may have other uses, so only its array can be waste.
	known, subclass bool
	// cellValue is set for the class of a ConcurrentHashMap's cells.
	cellValue target.Size
}

func (s *search) planCollection(c *hotspot.Class) (plan collectionPlan, err error) {
	f := fieldFinder{vm: s.vm, class: c, base: c}
	if c.Name == cellClass {
		plan.cellValue = f.offset("value", hotspot.Long)
		return plan, f.err
	}
	for ; f.base != nil; f.base = f.base.Super {
		if r, known := recipes[f.base.Name]; known {
			if keeps, err := collections.KeepsElementsIn(s.vm, c, f.base); !keeps {
				return plan, err
			}
			plan = collectionPlan{
				known: true, subclass: f.base != c, needs: r.needs,
				array: f.offset(r.array, hotspot.Reference), cells: f.offset(r.cells, hotspot.Reference), inner: f.offset(r.inner, hotspot.Reference),
				size: f.offset(r.size, hotspot.Int), head: f.offset(r.head, hotspot.Int), tail: f.offset(r.tail, hotspot.Int), base: f.offset(r.base, hotspot.Long),
			}
			break
		}
	}
	return plan, f.err
}

type collectionSearch struct {
	*search
	plans []collectionPlan
}

func (s *search) findCollections(ctx context.Context) (found Collections, err error) {
	c := collectionSearch{s, make([]collectionPlan, len(s.tallies))}
	for i, tally := range s.tallies {
		if tally.Instances == 0 {
			continue
		}
		if c.plans[i], err = s.planCollection(tally.Class); err != nil {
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
	places := make([][len(problems)]int32, len(c.plans))
	number := c.numbers.First(part) - 1
	for n := range c.set.Nodes(part) {
		number++
		if plan := &c.plans[n.ClassNumber()]; !plan.known || (plan.inner != 0) != sets || !sets && c.isClaimed(number) {
			continue
		}
		e := c.measure(n)
		if e.WastedBytes == 0 {
			continue
		}
		problem := min(e.Size, 1)
		place := &places[n.ClassNumber()][problem]
		if *place == 0 {
			groups = append(groups, Slack{Class: n.Class().Name, Problem: problems[problem]})
			*place = int32(len(groups))
		}
		groups[*place-1].add(Slack{Count: 1, WastedBytes: e.WastedBytes, Worst: e})
	}
	return groups
}

func (c *collectionSearch) measure(n heap.Node) Example {
	e, plan := Example{Address: n.Address}, &c.plans[n.ClassNumber()]
	var own target.Size
	if !plan.subclass {
		own = sizeOf(n)
	}
	if plan.inner != 0 {
		// A TreeSet can be a view of a map's range, which has no plan.
		inner, found := c.follow(n, plan.inner)
		if !found || !c.plans[inner.ClassNumber()].known || !c.claim(inner.Address) {
			return e
		}
		n, plan, own = inner, &c.plans[inner.ClassNumber()], own+sizeOf(inner)
	}
	var array heap.Node
	if plan.array != 0 {
		// An array of no length is one that all empty lists share.
		if a, found := c.follow(n, plan.array); found && a.Length() > 0 {
			array, e.Capacity = a, int64(a.Length())
		}
	}
	switch e.Size = c.count(n, plan, e.Capacity); {
	case e.Size == 0:
		e.WastedBytes = own + sizeOf(array)
	case e.Size > 0 && e.Size < e.Capacity && e.Capacity > 2*plan.needs(e.Size):
		// Growth alone leaves no array more than twice as long as it need be.
		format := &c.vm.Format
		needed := (array.Class().ArrayBase + target.Size(plan.needs(e.Size))*format.Oops.Size).AlignUp(format.Alignment)
		e.WastedBytes = sizeOf(array) - min(needed, sizeOf(array))
	}
	return e
}

// count returns what size() would, or a negative number if that cannot be told.
func (c *collectionSearch) count(n heap.Node, plan *collectionPlan, capacity int64) int64 {
	switch {
	case plan.size != 0:
		return intAt(n, plan.size)
	case plan.head != 0 && capacity > 0:
		return (intAt(n, plan.tail) - intAt(n, plan.head) + capacity) % capacity
	case plan.base == 0:
		return -1
	}
	sum := longAt(n, plan.base)
	if cells, found := c.follow(n, plan.cells); found && cells.Class().Element == hotspot.Reference {
		// The array grows only to the number of processors.
		const maxCells = 1 << 14
		for i := range target.Size(min(cells.Length(), maxCells)) {
			if cell, found := c.follow(cells, cells.Class().ArrayBase+i*c.vm.Format.Oops.Size); found && c.plans[cell.ClassNumber()].cellValue != 0 {
				sum += longAt(cell, c.plans[cell.ClassNumber()].cellValue)
			}
		}
	}
	return sum
}
