package heap

import (
	"encoding/binary"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// tracer marks with an explicit stack, so that no shape of heap can overflow the call stack.
type tracer struct {
	*Index
	stage   *Stage
	pending []target.Address
	// runs holds the references of arrays that have not been looked at yet.
	runs        [][]byte
	loaderAlive []bool
	// doubtful holds guesses, and weakly holds referents, until their turn comes.
	doubtful, weakly []target.Address
	broken           int64
	scratch          []target.Address
}

// trace fills an empty index with what the roots lead to.
func (ix *Index) trace(stage *Stage) {
	t := &tracer{Index: ix, stage: stage, loaderAlive: make([]bool, len(ix.contents.Loaders))}

	// The certain roots go first. What they lead to must be whole, and it helps to judge the guesses.
	for i, loader := range ix.contents.Loaders {
		if loader.Permanent {
			t.keepLoader(i)
		}
	}
	t.addRoots(func(set *RootSet) bool { return set.Exact && set.Kind != RootWeak })
	t.drain()
	if !ix.contents.Dangling {
		ix.Broken = t.broken
	}

	fromChunks := t.doubtful
	t.doubtful = nil
	t.addRoots(func(set *RootSet) bool { return !set.Exact && !set.Kind.Conservative() })
	t.settle()

	before := ix.Total()
	t.doubtful = fromChunks
	t.addRoots(func(set *RootSet) bool { return set.Kind.Conservative() && !set.Fleeting })
	t.settle()
	broken := t.broken
	t.addRoots(func(set *RootSet) bool { return set.Fleeting })
	fleeting := t.confirm()
	t.doubtful = slices.Clone(fleeting)
	t.settle()
	ix.MayHaveStale = ix.contents.Moving &&
		(t.broken > broken || slices.ContainsFunc(fleeting, func(a target.Address) bool { return ix.contents.Guesser.MayBeStale(ix.Graph, a) }))
	after := ix.Total()
	ix.Conservative = Tally{Instances: after.Instances - before.Instances, Bytes: after.Bytes - before.Bytes}

	if ix.Scope == Weak {
		t.traceWeak()
	}
}

func (t *tracer) traceWeak() {
	t.addRoots(func(set *RootSet) bool { return set.Kind == RootWeak })
	for i := range t.contents.Loaders {
		t.keepLoader(i)
	}
	for t.settle(); len(t.weakly) > 0; t.settle() {
		for _, a := range t.weakly {
			t.visit(a)
		}
		t.weakly = t.weakly[:0]
	}
}

func (t *tracer) addRoots(wanted func(*RootSet) bool) {
	for i := range t.contents.Roots {
		set := &t.contents.Roots[i]
		if !wanted(set) {
			continue
		}
		for _, word := range set.Words {
			if set.Exact {
				t.visit(t.follow(word))
				continue
			}
			t.scratch = t.contents.Guesser.Guess(word, set, t.scratch[:0])
			// A constant is one object, and nearly always one that a class holds too. So a reading that is alive is the one.
			if set.Kind != RootCode || !slices.ContainsFunc(t.scratch, t.Has) {
				t.consider(t.scratch)
			}
		}
	}
}

// consider notes the unmarked places among those that a word of unknown meaning could refer to.
func (t *tracer) consider(guesses []target.Address) {
	for _, a := range guesses {
		if in := t.image.locate(a); in != nil && !t.marks.Has(in.word(a)) {
			t.doubtful = append(t.doubtful, a)
		}
	}
}

// settle traces until no guess is left. A stack chunk that it reaches brings new ones.
func (t *tracer) settle() {
	for t.drain(); len(t.doubtful) > 0; t.drain() {
		for _, a := range t.confirm() {
			t.visit(a)
		}
	}
}

// confirm takes the guesses, and returns those at which an object starts.
func (t *tracer) confirm() []target.Address {
	guesses := t.doubtful
	if t.doubtful = nil; len(guesses) == 0 {
		return nil
	}
	return t.contents.Guesser.Confirm(guesses, t.Index)
}

func (t *tracer) visit(a target.Address) {
	if a == 0 {
		return
	}
	in := t.image.locate(a)
	if in == nil {
		t.broken++
	} else if word := in.word(a); !t.marks.Has(word) {
		t.marks.Set(word)
		t.pending = append(t.pending, a)
	}
}

func (t *tracer) keepLoader(i int) {
	if !t.loaderAlive[i] {
		t.loaderAlive[i] = true
		for _, word := range t.contents.Loaders[i].References {
			t.visit(t.follow(word))
		}
	}
}

func (t *tracer) drain() {
	// Taking an array a piece at a time keeps the stack small.
	const piece = 1024
	size := int(t.Format.Oops.Size)
	for t.stage.Step() {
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
	class, data := t.decode(in, a)
	if class == nil {
		t.marks.clear(in.word(a))
		if !t.isArchived(in, a) {
			t.broken++
		}
		return
	}
	tally := &t.tallies[class.number]
	if tally.Instances == 0 {
		t.keepLoader(class.loader)
	}
	tally.add(target.Size(len(data)))
	for _, at := range class.references {
		t.visit(t.reference(data[at:]))
	}
	if class.role != plainRole {
		t.scanRole(class, data)
	}
}

func (t *tracer) scanRole(class *Class, data []byte) {
	switch class.role {
	case objectArrayRole:
		t.runs = append(t.runs, class.elements(data))
	case flatArrayRole:
		for at := range class.flatReferences(data) {
			t.visit(t.reference(data[at:]))
		}
	case mirrorRole, loaderRole:
		if class.role == mirrorRole {
			t.runs = append(t.runs, t.statics(class, data))
		}
		if i, known := t.loaderOf[t.pointerIn(class, data)]; known {
			t.keepLoader(i)
		}
	case chunkRole:
		for frames := class.frames(data); len(frames) > 0; frames = frames[wordSize:] {
			t.scratch = t.contents.Guesser.Guess(binary.LittleEndian.Uint64(frames), nil, t.scratch[:0])
			t.consider(t.scratch)
		}
	case weakRole:
		if t.Scope == Weak {
			t.weakly = append(t.weakly, t.reference(data[class.roleField:]))
		}
	}
}
