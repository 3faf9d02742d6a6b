package heap

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
)

// errTooLarge means that the vertices or edges cannot be counted in 32 bits.
var errTooLarge = errors.New("the heap has more than 2,147,483,646 objects, or as many references to objects that have several")

// maxCount is a variable so that a test can reach it.
var maxCount = math.MaxInt32 - 1

// An exit is an edge to a junction.
type exit struct {
	to junction
	// from lies depth steps below its head.
	from     Vertex
	depth    uint8
	strength Strength
	// idle is set where the edge retains nothing.
	idle bool
}

func (e *exit) spot() spot { return spot{e.from, e.depth} }

// exitTable is the graph of junctions. The order of a junction's exits is a matter of chance.
type exitTable struct {
	// starts indexes exits for each junction that is an object, and ends with their number.
	starts []int32
	exits  []exit
	// ofGroups is for the junctions after those.
	ofGroups [][]exit
	memory   tables
}

func (t *exitTable) junctions() int { return len(t.starts) - 1 + len(t.ofGroups) }

func (t *exitTable) count() int {
	n := len(t.exits)
	for _, exits := range t.ofGroups {
		n += len(exits)
	}
	return n
}

func (t *exitTable) of(j junction) []exit {
	if group := int(j) - (len(t.starts) - 1); group >= 0 {
		return t.ofGroups[group]
	}
	return t.exits[t.starts[j]:t.starts[j+1]]
}

// listExits scans twice, to count and then to fill, since a list that grew would take twice the memory.
func (c *condenser) listExits(ctx context.Context, stage *Stage) error {
	t := &c.exits
	t.ofGroups = make([][]exit, len(c.groups))
	for i := range c.groups {
		c.listExitsOf(c.objects + Vertex(i))
	}
	if t.starts = take[int32](&t.memory, len(c.junctions)-len(c.groups)+1); t.memory.err != nil {
		return t.memory.err
	}
	scan := func(keep func(head junction, exits []exit)) error {
		return c.scan(ctx, c.leaving, stage, func() scanner { return &exitScanner{condenser: c, keep: keep} })
	}
	var overflow atomic.Bool
	err := scan(func(head junction, exits []exit) {
		if atomic.AddInt32(&t.starts[head], int32(len(exits))) < 0 {
			overflow.Store(true)
		}
	})
	if err != nil {
		return err
	}
	total := 0
	for j, n := range t.starts {
		total += int(n)
		t.starts[j] = int32(total)
	}
	if overflow.Load() || total+t.count() > maxCount {
		return errTooLarge
	}
	if t.exits = take[exit](&t.memory, total); t.memory.err != nil {
		return t.memory.err
	}
	return scan(func(head junction, exits []exit) {
		copy(t.exits[atomic.AddInt32(&t.starts[head], -int32(len(exits))):], exits)
	})
}

func (g *Holding) listExitsOf(group Vertex) {
	holds := g.GroupOf(group).Holds
	exits := make([]exit, len(holds))
	for i, v := range holds {
		exits[i] = exit{to: g.junctionAt(v), from: group}
	}
	g.exits.ofGroups[group-g.objects] = exits
}

// exitScanner passes on the exits of a part. Those of one head go together, so that the cores seldom meet at its counter.
type exitScanner struct {
	*condenser
	keep  func(head junction, exits []exit)
	head  Vertex
	batch []exit
	// recent is a cache, by junction.
	recent [1 << 8]bundle
}

// A bundle sums up the strong exits from one tree to one junction.
type bundle struct {
	// to is the junction plus one.
	to   junction
	head Vertex
	// above is where their ways to the head meet, and least the depth of the highest.
	above spot
	least uint8
}

func (s *exitScanner) visit(from Vertex, links []link) {
	head, depth, _ := s.headOf(from)
	if head != s.head || len(s.batch) >= pieceLength {
		s.flush()
		s.head = head
	}
	for _, l := range links {
		if !s.isJunction(l.to) {
			continue
		}
		if e := (exit{to: s.junctionAt(l.to), from: from, depth: uint8(depth), strength: l.kind.Strength()}); e.strength != ByName || s.isNews(e) {
			s.batch = append(s.batch, e)
		}
	}
}

// isNews is false for an exit that changes neither a dominator nor a shortest path, given the earlier ones of its tree.
// That is most of those from the elements of a collection to their class, or to a constant.
func (s *exitScanner) isNews(e exit) bool {
	b := &s.recent[int(e.to)%len(s.recent)]
	if b.to != e.to+1 || b.head != s.head {
		*b = bundle{e.to + 1, s.head, e.spot(), e.depth}
		return true
	}
	above := s.meet(b.above, e.spot())
	news := above != b.above || e.depth < b.least
	b.above, b.least = above, min(b.least, e.depth)
	return news
}

func (s *exitScanner) flush() {
	if len(s.batch) > 0 {
		s.keep(s.junctionAt(s.head), s.batch)
		s.batch = s.batch[:0]
	}
}

// pause forgets, so that a part has the same exits whichever core scans it.
func (s *exitScanner) pause() {
	s.flush()
	clear(s.recent[:])
}
