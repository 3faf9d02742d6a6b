package heap

import (
	"encoding/binary"
	"slices"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Reachable is the result of a trace: the objects that the roots lead to. Graph.All gives
// one that holds garbage too. Several goroutines may read it at once.
type Reachable struct {
	// Conservative counts the objects that only conservatively found roots lead to, the frames of
	// virtual threads among them. Some of these may be garbage. Its Class is nil.
	Conservative Tally
	// Missing is the used bytes that the target does not hold.
	Missing target.Size
	// Broken counts the references that should lead to an object and do not. With any, the JVM
	// was stopped in the middle of a change, and what lies behind them is left out.
	Broken int64
	// Haunted is set when a running thread's registers lead to broken references, or to an object that
	// follows no others, in a heap that cannot be walked. They may point at old copies in the unused end
	// of a TLAB, which another stop would not count.
	Haunted bool

	graph *Graph
	marks bitmap
	// tallies is indexed by shape number.
	tallies []Tally
	// unwalked counts the spans whose end Graph.All did not reach.
	unwalked int
}

func (g *Graph) emptySet() *Reachable {
	return &Reachable{graph: g, Missing: g.image.missing, marks: newBitmap(g.image.words), tallies: make([]Tally, len(g.shapes.all))}
}

// tracer marks with an explicit stack, so that no shape of heap can overflow the call stack.
type tracer struct {
	*Graph
	*Reachable
	pending []target.Address
	// runs holds the references of arrays that have not been looked at yet.
	runs        [][]byte
	loaderAlive []bool
	// doubtful holds guesses, and weakly holds referents, until their turn comes.
	doubtful, weakly []target.Address
	broken           int64
	scratch          []target.Address
}

// Trace finds the reachable objects. The target must be a capture that holds the used heap.
func (g *Graph) Trace() (*Reachable, error) {
	if err := g.open(); err != nil {
		return nil, err
	}
	reachable := g.emptySet()
	t := &tracer{Graph: g, Reachable: reachable, loaderAlive: make([]bool, len(g.loaders))}

	// The certain roots go first. What they lead to must be whole, and it helps to judge the guesses.
	for i, loader := range g.loaders {
		if loader.Permanent {
			t.keepLoader(i)
		}
	}
	t.addRoots(func(set hotspot.RootSet) bool { return set.Exact && set.Kind != hotspot.RootWeak })
	t.drain()
	reachable.Broken = t.broken

	fromChunks := t.doubtful
	t.doubtful = nil
	t.addRoots(func(set hotspot.RootSet) bool { return !set.Exact && !set.Kind.Conservative() })
	t.settle()

	before := reachable.total()
	t.doubtful = fromChunks
	t.addRoots(func(set hotspot.RootSet) bool { return set.Kind.Conservative() && !set.Fleeting })
	t.settle()
	broken := t.broken
	t.addRoots(func(set hotspot.RootSet) bool { return set.Fleeting })
	fleeting := t.confirm(t.doubtful, t.marks)
	t.doubtful = slices.Clone(fleeting)
	t.settle()
	reachable.Haunted = g.moving && (t.broken > broken || slices.ContainsFunc(fleeting, g.followsGap))
	after := reachable.total()
	reachable.Conservative = Tally{Instances: after.Instances - before.Instances, Bytes: after.Bytes - before.Bytes}

	if g.weak {
		t.traceWeak()
	}
	return reachable.unlessEmpty()
}

func (t *tracer) traceWeak() {
	t.addRoots(func(set hotspot.RootSet) bool { return set.Kind == hotspot.RootWeak })
	for i := range t.loaders {
		t.keepLoader(i)
	}
	for t.settle(); len(t.weakly) > 0; t.settle() {
		for _, a := range t.weakly {
			t.visit(a)
		}
		t.weakly = t.weakly[:0]
	}
}

func (t *tracer) addRoots(wanted func(hotspot.RootSet) bool) {
	for _, set := range t.Graph.Roots.Sets {
		if !wanted(set) {
			continue
		}
		for _, word := range set.Words {
			if set.Exact {
				t.visit(t.resolve(word))
				continue
			}
			t.scratch = t.rootGuesses(set, word, t.scratch)
			// A constant is one object, and nearly always one that a class holds too. So a reading that is alive is the one.
			if set.Kind != hotspot.RootCode || !slices.ContainsFunc(t.scratch, t.Has) {
				t.consider(t.scratch)
			}
		}
	}
}

// consider notes the unmarked places among those that a word of unknown meaning could refer to.
func (t *tracer) consider(guesses []target.Address) {
	for _, a := range guesses {
		if in := t.image.locate(a); in != nil && !t.marks.has(in.word(a)) {
			t.doubtful = append(t.doubtful, a)
		}
	}
}

// settle traces until no guess is left. A stack chunk that it reaches brings new ones.
func (t *tracer) settle() {
	for t.drain(); len(t.doubtful) > 0; t.drain() {
		accepted := t.confirm(t.doubtful, t.marks)
		t.doubtful = nil
		for _, a := range accepted {
			t.visit(a)
		}
	}
}

func (t *tracer) visit(a target.Address) {
	if a == 0 {
		return
	}
	in := t.image.locate(a)
	if in == nil {
		t.broken++
	} else if word := in.word(a); !t.marks.has(word) {
		t.marks.set(word)
		t.pending = append(t.pending, a)
	}
}

func (t *tracer) keepLoader(i int) {
	if !t.loaderAlive[i] {
		t.loaderAlive[i] = true
		for _, word := range t.loaders[i].References {
			t.visit(t.resolve(word))
		}
	}
}

func (t *tracer) drain() {
	// Taking an array a piece at a time keeps the stack small.
	const piece = 1024
	size := int(t.format.Oops.Size)
	for {
		if last := len(t.pending) - 1; last >= 0 {
			a := t.pending[last]
			t.pending = t.pending[:last]
			t.scan(a)
			continue
		}
		last := len(t.runs) - 1
		if last < 0 {
			return
		}
		run := t.runs[last]
		if len(run) > piece {
			run, t.runs[last] = run[:piece], run[piece:]
		} else {
			t.runs = t.runs[:last]
		}
		// Backwards, so that the objects come off the stack in the order in which they were likely allocated.
		for at := len(run) - size; at >= 0; at -= size {
			t.visit(t.reference(run[at:]))
		}
	}
}

func (t *tracer) scan(a target.Address) {
	in := t.image.locate(a)
	n := t.nodeAt(in, a)
	if n.shape == nil {
		t.marks.clear(in.word(a))
		if !t.isDormant(in, a) {
			t.broken++
		}
		return
	}
	tally := &t.tallies[n.number]
	if tally.Instances == 0 {
		t.keepLoader(n.loader)
	}
	tally.Instances++
	tally.Bytes += target.Size(len(n.data))
	for _, at := range n.references {
		t.visit(t.reference(n.data[at:]))
	}
	if n.role != plainRole {
		t.scanRole(n)
	}
}

func (t *tracer) scanRole(n node) {
	switch n.role {
	case objectArrayRole:
		t.runs = append(t.runs, t.elements(n))
	case flatArrayRole:
		for at := range t.flatReferences(n) {
			t.visit(t.reference(n.data[at:]))
		}
	case mirrorRole, loaderRole:
		if n.role == mirrorRole {
			t.runs = append(t.runs, t.statics(n))
		}
		if i, known := t.loaderOf[target.Address(load(n.data, n.roleField))]; known {
			t.keepLoader(i)
		}
	case chunkRole:
		for frames := t.frames(n); len(frames) > 0; frames = frames[wordSize:] {
			t.scratch = t.guesses(binary.LittleEndian.Uint64(frames), true, t.scratch[:0])
			t.consider(t.scratch)
		}
	case weakRole:
		if t.weak {
			t.weakly = append(t.weakly, t.reference(n.data[n.roleField:]))
		}
	}
}
