package heap

import (
	"context"
	"math/bits"
	"sync/atomic"

	"github.com/jsa-tools/jsa/target"
)

// sums adds up the retained sizes from the leaves, on all cores.
//
// A vertex has one word: the size so far, and above that how many of its children are still to come. It counts itself
// off too, so whoever brings that number to -1 has the whole size, and goes on to the dominator.
type sums struct {
	words []uint64
	// one is a child, in a word.
	one uint64
}

// Retained returns the size of a vertex of the tree and of all that it dominates.
func (d *Dominators) Retained(v Vertex) target.Size {
	return target.Size(d.sums.words[v]&(d.sums.one-1)) * wordSize
}

func (d *Dominators) addUp(ctx context.Context, stage *Stage) (err error) {
	kept := tables{room: d.Room}
	defer kept.releaseIf(&err)
	d.sums = sums{take[uint64](&kept, d.Order()), 1 << bits.Len64(uint64(d.Total().Bytes/wordSize))}
	if kept.err != nil {
		return kept.err
	}
	var overflow atomic.Bool
	err = d.eachVertices(ctx, func(_ int, first, end Vertex) {
		a := adder{Dominators: d, counting: true}
		for v := first; v < end; v++ {
			a.add(due{d.Dominator(v), d.sums.one})
		}
		if a.flush(); a.overflow {
			overflow.Store(true)
		}
	})
	if err != nil {
		return err
	} else if overflow.Load() {
		return errTooLarge
	}
	groups := adder{Dominators: d}
	for v := d.objects; int(v) < d.Order(); v++ {
		groups.addOwn(v, 0)
	}
	groups.flush()
	return d.EachPart(ctx, func(_ int, p Part) {
		a := adder{Dominators: d}
		v, end := d.VerticesOf(p)
		stage.add(int64(end - v))
		for in, at := range d.places(p) {
			_, data := d.decode(in, at)
			a.addOwn(v, target.Size(len(data)))
			v++
		}
		a.flush()
	})
}

// adder is for one core. It holds back what is due to vertices with many children, for which all cores would queue.
type adder struct {
	*Dominators
	// counting is set while the children are being counted.
	counting, overflow bool
	held               [16]due
	// queue waits for the cache.
	queue []due
}

type due struct {
	to     Vertex
	amount uint64
}

// manyChildren is a variable so that a test can reach it.
var manyChildren uint64 = 64

func (a *adder) addOwn(v Vertex, size target.Size) {
	amount := uint64(size/wordSize) - a.sums.one
	if word := atomic.LoadUint64(&a.sums.words[v]); word < a.sums.one {
		// No child is left that could write here.
		a.sums.words[v] = word + amount
		v, amount = a.Dominator(v), word+amount
	}
	a.add(due{v, amount})
}

func (a *adder) add(d due) {
	for a.enqueue(d); len(a.queue) >= 2*batchSize; {
		a.round()
	}
}

func (a *adder) enqueue(d due) {
	if d.to == NoVertex {
		return
	} else if last := len(a.queue) - 1; last >= 0 && a.queue[last].to == d.to {
		a.queue[last].amount += d.amount
		return
	}
	prefetch(&a.sums.words[d.to])
	prefetch(&a.referrers[d.to])
	a.queue = append(a.queue, d)
}

// round pays what is in the queue, which then has what follows from that.
func (a *adder) round() {
	queue := a.queue
	a.queue = queue[:0]
	for _, d := range queue {
		if slot := &a.held[uint(d.to)%uint(len(a.held))]; slot.to == d.to && slot.amount != 0 {
			slot.amount += d.amount
			continue
		} else if atomic.LoadUint64(&a.sums.words[d.to]) > manyChildren*a.sums.one {
			*slot, d = d, *slot
		}
		a.pay(d)
	}
}

func (a *adder) pay(d due) {
	if d.amount == 0 {
		return
	}
	word := atomic.AddUint64(&a.sums.words[d.to], d.amount)
	if complete := word >= -a.sums.one; a.counting {
		a.overflow = a.overflow || complete || word < d.amount
	} else if complete {
		a.enqueue(due{a.Dominator(d.to), word})
	}
}

func (a *adder) flush() {
	for more := true; more; more = len(a.queue) > 0 {
		for len(a.queue) > 0 {
			a.round()
		}
		for i, d := range a.held {
			a.held[i] = due{}
			a.pay(d)
		}
	}
}
