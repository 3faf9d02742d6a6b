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

func want(scope heap.Scope) attach.Want {
	return attach.Want{Scope: scope, Holders: true}
}

// Retained is TreeOf for a JVM.
func Retained(ctx context.Context, jvm *attach.Session, q Query, limits Limits) (Tree, error) {
	return attach.Analyse(ctx, jvm, want(heap.Live), func(ix *heap.Index) (Tree, error) { return TreeOf(ctx, ix, q, limits) })
}

// FindPaths is PathsIn for a JVM.
func FindPaths(ctx context.Context, jvm *attach.Session, subject Subject, q Query, top int) (Paths, error) {
	return attach.Analyse(ctx, jvm, want(heap.Weak), func(ix *heap.Index) (Paths, error) { return PathsIn(ctx, ix, subject, q, top) })
}

// Measure is FootprintIn for a JVM.
func Measure(ctx context.Context, jvm *attach.Session, q Query, top int) (Footprint, error) {
	return attach.Analyse(ctx, jvm, want(heap.Weak), func(ix *heap.Index) (Footprint, error) { return FootprintIn(ctx, ix, q, top) })
}
