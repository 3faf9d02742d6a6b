// Package holders tells what keeps objects alive, in names that a developer would recognise:
// retained sizes from a dominator tree, and shortest paths from the roots.
package holders

import (
	"context"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
)

// Query says what to ask about.
type Query struct {
	// Object may be nil for Retained, which then starts at the roots.
	Object *expr.Expr
	// Loader, unless empty, picks among classes of one name.
	Loader   string
	Progress heap.Progress
}

// find evaluates the expression. The object need not be in the index.
func (q Query) find(ix *heap.Index) (heap.Object, error) {
	e := *q.Object
	e.Proved = ix.Has(e.Address)
	o, err := e.EvalObject(ix.Heap, q.Loader)
	if err != nil {
		return o, err
	}
	return o.Standalone()
}

// want has a capture hold the frame that an expression starts in, if it does.
func want(scope heap.Scope, e *expr.Expr) attach.Want {
	w := attach.Want{Scope: scope, Holders: true}
	if e != nil && e.Frame != nil {
		w.InStop = func(v *attach.View) error {
			e.Rehearse(v.Heap)
			return nil
		}
	}
	return w
}

// Retained is TreeOf for a JVM.
func Retained(ctx context.Context, jvm *attach.Session, q Query, limits Limits) (Tree, error) {
	return attach.Analyse(ctx, jvm, want(heap.Live, q.Object), func(ix *heap.Index) (Tree, error) { return TreeOf(ctx, ix, q, limits) })
}

// FindPaths is PathsIn for a JVM.
func FindPaths(ctx context.Context, jvm *attach.Session, subject Subject, q Query, top int) (Paths, error) {
	w := want(heap.Weak, subject.object)
	w.Frames = subject.object != nil
	return attach.Analyse(ctx, jvm, w, func(ix *heap.Index) (Paths, error) { return PathsIn(ctx, ix, subject, q, top) })
}

// Measure is FootprintIn for a JVM.
func Measure(ctx context.Context, jvm *attach.Session, q Query, top int) (Footprint, error) {
	return attach.Analyse(ctx, jvm, want(heap.Weak, q.Object), func(ix *heap.Index) (Footprint, error) { return FootprintIn(ctx, ix, q, top) })
}
