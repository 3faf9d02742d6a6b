package holders

import (
	"context"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
)

// MemoryPerByte is what a CaptureJob should ask for: 40 bytes for each object, which is seldom under 32 bytes on average.
const MemoryPerByte = 40.0 / 32

// Meter counts work. A *progress.Meter is one.
type Meter interface {
	Add(steps int64)
	Clear()
}

// Progress starts a meter for a stage of the work. It may be nil.
type Progress func(label string, total int64) Meter

func (p Progress) start(label string, total int64) Meter {
	if p == nil {
		return silent{}
	}
	return p(label, total)
}

type silent struct{}

func (silent) Add(int64) {}
func (silent) Clear()    {}

// Gather reads, in the stop, the names of fields.
func Gather(v *attach.View) error {
	classes, err := v.VM.Classes()
	if err != nil {
		return err
	}
	if err := collections.Gather(v.VM, classes); err != nil {
		return err
	}
	for _, class := range classes {
		if _, err := v.VM.Fields(class); err != nil {
			return err
		}
	}
	return nil
}

// Query says what to ask about.
type Query struct {
	// Object may be nil for Retained, which then starts at the roots.
	Object *expr.Expr
	// Loader, unless empty, picks among classes of one name.
	Loader   string
	Progress Progress
	// class is a name whose subtypes may be needed.
	class *classname.Name
}

func (q Query) gather(v *attach.View) error {
	if q.class != nil {
		// The analysis reports a name that fits no class, unless it turns out to be an expression.
		if classes, err := q.class.Lookup(v, ""); err == nil {
			if _, err := v.VM.Subtypes(classes); err != nil {
				return err
			}
		}
	}
	return Gather(v)
}

// analyse runs a function on the traced copy of a JVM's heap.
func analyse[T any](ctx context.Context, jvm *attach.JVM, q Query, weak bool, run func(*attach.View, *heap.Reachable) (T, error)) (T, error) {
	return attach.Capture(ctx, jvm, attach.CaptureJob[T]{
		// It takes a walk to tell garbage from an address at which there is no object. Where there can be none,
		// asking for garbage would put what is weakly held in the set.
		Weak: weak, Garbage: q.Object != nil && q.Object.HasAddress && heap.Walkable(jvm.Collector()),
		MemoryPerByte: MemoryPerByte, Gather: q.gather,
		Analyse: func(v *attach.View, graph *heap.Graph) (result T, err error) {
			set, err := v.Trace(graph)
			if err != nil {
				return result, err
			}
			return run(v, set)
		},
	})
}

// find evaluates the expression on the copy. The object need not be in the set.
func (q Query) find(v *attach.View, set *heap.Reachable) (o heap.Object, err error) {
	if q.Object.HasAddress && set.Has(q.Object.Address) {
		o, err = q.Object.EvalTrusted(v.Heap)
	} else {
		o, err = q.Object.EvalObject(v.Heap, q.Loader)
	}
	if err != nil {
		return o, err
	}
	return o.Standalone()
}

// Retained finds the biggest holders in a JVM, or under one object.
func Retained(ctx context.Context, jvm *attach.JVM, q Query, limits Limits) (Tree, error) {
	return analyse(ctx, jvm, q, false, func(v *attach.View, set *heap.Reachable) (Tree, error) {
		var under target.Address
		if q.Object != nil {
			o, err := q.find(v, set)
			if err != nil {
				return Tree{}, err
			}
			under = o.Address
		}
		return build(v, set, under, limits, q.Progress)
	})
}
