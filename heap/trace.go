package heap

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/jsa-tools/jsa/target"
)

// tracer marks what one kind of root after another leads to. For each it has the markers drain their stacks on all cores.
type tracer struct {
	*Index
	ctx context.Context
	// markers is indexed by core. Between two drains the first takes the roots, and has what all have found.
	markers     []*marker
	loaderAlive []atomic.Bool
	broken      int64
}

func (ix *Index) newTracer(ctx context.Context) (*tracer, *marker) {
	t := &tracer{Index: ix, ctx: ctx, markers: make([]*marker, Cores()), loaderAlive: make([]atomic.Bool, len(ix.contents.Loaders))}
	return t, t.marker(0)
}

func (t *tracer) marker(core int) *marker {
	if t.markers[core] == nil {
		t.markers[core] = &marker{tracer: t, stack: &workStack[unscanned]{}, counts: make([]count, len(t.tallies))}
	}
	return t.markers[core]
}

// trace fills an empty index with what the roots lead to. If the context ends, the index is void.
func (ix *Index) trace(ctx context.Context) {
	t, m := ix.newTracer(ctx)

	// The certain roots go first. What they lead to must be whole, and it helps to judge the guesses.
	for i, loader := range ix.contents.Loaders {
		if loader.Permanent {
			m.keepLoader(i)
		}
	}
	m.addRoots(func(set *RootSet) bool { return set.Exact && set.Kind != RootWeak })
	t.drainAll()
	if !ix.contents.Dangling {
		ix.Broken = t.broken
	}

	fromChunks := m.doubtful
	m.doubtful = nil
	m.addRoots(func(set *RootSet) bool { return !set.Exact && !set.Kind.Conservative() })
	m.settle()

	before := t.tally()
	m.doubtful = fromChunks
	m.addRoots(func(set *RootSet) bool { return set.Kind.Conservative() && !set.Fleeting })
	m.settle()
	broken := t.broken
	m.addRoots(func(set *RootSet) bool { return set.Fleeting })
	fleeting := m.confirm()
	// A new object that is mistaken for an old copy is lost, so another stop is better.
	m.doubtful = slices.DeleteFunc(slices.Clone(fleeting), func(a target.Address) bool { return ix.contents.Guesser.MovedTo(a) != a })
	leftOut := len(m.doubtful) < len(fleeting)
	m.settle()
	ix.MayHaveStale = leftOut || ix.contents.Moving &&
		(t.broken > broken || slices.ContainsFunc(fleeting, func(a target.Address) bool { return ix.contents.Guesser.MayBeStale(ix.Graph, a) }))
	after := t.tally()
	ix.Conservative, ix.weakly = Tally{Instances: after.Instances - before.Instances, Bytes: after.Bytes - before.Bytes}, m.weakly
}

// traceWeak adds to a copy of the live index what is held weakly.
func (ix *Index) traceWeak(ctx context.Context) {
	t, m := ix.newTracer(ctx)
	m.addRoots(func(set *RootSet) bool { return set.Kind == RootWeak })
	for i := range ix.contents.Loaders {
		m.keepLoader(i)
	}
	m.weakly = slices.Clone(ix.live.weakly)
	for m.settle(); len(m.weakly) > 0; m.settle() {
		for _, a := range m.weakly {
			m.visit(a)
		}
		m.weakly = m.weakly[:0]
	}
	t.tally()
}

// tally moves the markers' counts to the index, and returns its total.
func (t *tracer) tally() Tally {
	for _, m := range t.markers {
		if m != nil {
			addCounts(t.tallies, m.counts)
			clear(m.counts)
		}
	}
	return t.Total()
}

func (t *tracer) drainAll() {
	first := t.markers[0]
	first.mark()
	// The caller asks the context itself.
	_ = spread(t.ctx, len(t.markers), first.stack.items, func(stack *workStack[unscanned]) { t.marker(stack.core).drain(stack) })
	for _, m := range t.markers {
		if m == nil {
			continue
		}
		// Until now they stayed marked, so that each counts once however many lead to it.
		for _, a := range m.failed {
			in := t.image.locate(a)
			if t.marks.clear(in.word(a)); !t.isArchived(in, a) {
				t.broken++
			}
		}
		t.broken, m.astray, m.failed = t.broken+m.astray, 0, nil
		if m != first {
			first.doubtful, first.weakly = append(first.doubtful, m.doubtful...), append(first.weakly, m.weakly...)
			m.doubtful, m.weakly = nil, nil
		}
	}
}

func (m *marker) addRoots(wanted func(*RootSet) bool) {
	for i := range m.contents.Roots {
		set := &m.contents.Roots[i]
		if !wanted(set) {
			continue
		}
		for _, word := range set.Words {
			if set.Exact {
				m.visit(m.follow(word))
				continue
			}
			m.guesses = m.contents.Guesser.Guess(word, set, m.guesses[:0])
			// A constant is one object, and nearly always one that a class holds too. So a reading that is alive is the one.
			if set.Kind != RootCode || !slices.ContainsFunc(m.guesses, m.Has) {
				m.consider(m.guesses)
			}
		}
	}
}

// settle traces until no guess is left. A stack chunk that it reaches brings new ones.
func (m *marker) settle() {
	for m.drainAll(); len(m.doubtful) > 0; m.drainAll() {
		for _, a := range m.confirm() {
			m.visit(a)
		}
	}
}

// confirm takes the guesses, and returns those at which an object starts.
func (m *marker) confirm() []target.Address {
	guesses := m.doubtful
	if m.doubtful = nil; len(guesses) == 0 || m.ctx.Err() != nil {
		return nil
	}
	return m.contents.Guesser.Confirm(guesses, m.Index)
}
