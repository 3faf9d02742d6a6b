package inspect

import (
	"context"
	"fmt"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
)

// Query says what to inspect.
type Query struct {
	Expr expr.Expr
	// Loader, unless empty, picks among classes of one name.
	Loader string
	Limits
}

// Take stops the JVM and reads a value. It tries again while a collection is caught in mid-update,
// and in the end marks the answer as partial.
func Take(ctx context.Context, jvm *attach.Session, q Query) (*Value, error) {
	return attach.HoldHeap(ctx, jvm, attach.Objects, q.Read)
}

// Read reads the value from one moment of a heap.
func (q Query) Read(v *attach.HeapView) (*Value, error) {
	q.Expr.Proved = v.IsKnownObject(q.Expr.Address)
	top, err := q.Expr.Eval(v.Heap, q.Loader)
	if err != nil {
		return nil, err
	}
	b := budgetFor(v.Heap)
	tree, err := read(v.Heap, top, q.Limits, b)
	if err != nil {
		return nil, err
	}
	if len(tree.doubts) > 0 && !v.LastTry {
		return nil, target.Errorf(heap.ErrUnsettled, "%s", tree.doubts[0])
	}
	const maxWarnings = 10
	for _, doubt := range tree.doubts[:min(len(tree.doubts), maxWarnings)] {
		v.Incomplete(doubt)
	}
	if more := len(tree.doubts) - maxWarnings; more > 0 {
		v.Incomplete(fmt.Sprintf("%d more collections are being changed or are damaged", more))
	}
	if tree.overBudget {
		v.Incomplete(b.explanation())
	}
	return tree.root, nil
}
