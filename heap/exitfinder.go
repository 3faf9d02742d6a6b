package heap

import (
	"cmp"
	"context"
)

// exitFinder collects the exits that one core meets.
type exitFinder struct {
	*condenser
	// blocks grows by blocks, since copying would double its memory.
	blocks [][]foundExit
	memory tables
	// recent is a cache, by junction.
	recent [1 << 8]bundle
}

type foundExit struct {
	head junction
	exit
}

// A bundle sums up the strong exits from one tree to one junction.
type bundle struct {
	// to is the junction plus one.
	to, head junction
	// above is where their ways to the head meet, and nearest the one that a shortest path would take.
	above   spot
	nearest exit
}

func (c *condenser) findExits(ctx context.Context, stage *Stage) ([]*exitFinder, error) {
	finders := make([]*exitFinder, Cores())
	for core := range finders {
		finders[core] = &exitFinder{condenser: c, memory: tables{room: c.Room}}
	}
	err := c.scan(ctx, c.leaving, stage, func(core int, links []link) { finders[core].visit(links) })
	for _, f := range finders {
		err = cmp.Or(err, f.memory.err)
	}
	return finders, err
}

func (f *exitFinder) visit(links []link) {
	for i := range links {
		head, _, _ := f.headOf(links[i].from)
		prefetch(&f.referrers[head])
	}
	for i := range links {
		l := &links[i]
		if !f.isJunction(l.to) {
			continue
		}
		head, depth, _ := f.headOf(l.from)
		e := foundExit{f.junctionAt(head), exit{to: f.junctionAt(l.to), from: l.from, depth: uint8(depth), strength: l.kind.Strength(), tag: l.tag}}
		if e.strength != ByName || f.isNews(e) {
			f.add(e)
		}
	}
}

// isNews is false for an exit that changes neither a dominator nor a shortest path, given the earlier ones of its tree.
// That is most of those from the elements of a collection to their class, or to a constant.
func (f *exitFinder) isNews(e foundExit) bool {
	b, at := &f.recent[int(e.to)%len(f.recent)], e.spot()
	if b.to != e.to+1 || b.head != e.head {
		*b = bundle{e.to + 1, e.head, at, e.exit}
		return true
	}
	if at.depth < b.nearest.depth || at.depth == b.nearest.depth && e.order() < b.nearest.order() {
		b.above, b.nearest = f.meet(b.above, at), e.exit
		return true
	}
	old := b.above
	b.above = f.meet(old, at)
	return b.above != old
}

func (f *exitFinder) add(e foundExit) {
	const first, growth, largest = 1 << 8, 8, 1 << 20
	if n := len(f.blocks); n == 0 || len(f.blocks[n-1]) == cap(f.blocks[n-1]) {
		size := first
		if n > 0 {
			size = min(growth*len(f.blocks[n-1]), largest)
		}
		block := take[foundExit](&f.memory, size)
		if block == nil {
			return
		}
		f.blocks = append(f.blocks, block[:0])
	}
	last := &f.blocks[len(f.blocks)-1]
	*last = append(*last, e)
}
