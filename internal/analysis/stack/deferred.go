package stack

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/target"
)

// ordinaryStack is more than the threads of a server use, even under a framework.
const ordinaryStack = 64 << 10

// Defer is Read for the InStop of a capture. Deep stacks are only copied there: the function that it
// returns decodes them, after the release. The dump's classes and methods need not be the view's own objects.
func Defer(jvm *attach.Session, v *attach.View) (func() (Dump, error), error) {
	return Query{}.deferred(jvm, v, 0)
}

func (q Query) deferred(jvm *attach.Session, v *attach.View, virtual int) (func() (Dump, error), error) {
	kept, err := readStacks(v)
	if err != nil {
		return nil, err
	}
	w := workload{virtual: virtual, deepStacks: target.TotalSize(kept.deeperThan(ordinaryStack)), locals: q.localsIn(kept, virtual)}
	if w.deepStacks <= deepStack && w.onlyDeep() || !jvm.IsLive() {
		dump, err := q.Read(v)
		return func() (Dump, error) { return dump, nil }, err
	}
	q.running, _ = attach.Peek(jvm, func(v *attach.View) (target.Memory, error) { return v.VM.Target, nil })
	if kept, err = q.retain(v); err == nil {
		kept.record(v)
	}
	return func() (Dump, error) {
		if err := capture.Afford(w.memory()); err != nil {
			return Dump{}, err
		}
		return q.readRetained(v, kept)
	}, err
}

// Beside reads the threads of the moment that an index shows, whatever the target. Put its InStop in the attach.Want.
type Beside struct {
	query   Query
	jvm     *attach.Session
	virtual int
	// decode is nil for a heap dump, which has no stop.
	decode func() (Dump, error)
}

// Beside heeds only Virtual, Locals and Show.
func (q Query) Beside(jvm *attach.Session) *Beside {
	b := &Beside{query: q, jvm: jvm}
	if q.Virtual && jvm.IsLive() {
		b.virtual = CountVirtual(jvm).Count
	}
	return b
}

// InStop is for attach.Want.
func (b *Beside) InStop(v *attach.View) (err error) {
	b.decode, err = b.query.deferred(b.jvm, v, b.virtual)
	return err
}

// Read comes first in the analysis, since it may need code that the running JVM can free.
func (b *Beside) Read(ix *heap.Index) (dump Dump, err error) {
	if b.decode == nil {
		return b.query.readRecorded(&attach.HeapView{Heap: ix.Heap, Caveats: ix.Caveats, LastTry: true}, b.jvm.DumpGaps())
	}
	if dump, err = b.decode(); err == nil {
		dump.Relate()
	}
	return dump, err
}
