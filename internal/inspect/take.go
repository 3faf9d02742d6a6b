package inspect

import (
	"context"
	"fmt"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/expr"
	"github.com/jsa-tools/jsa/internal/heap"
	"github.com/jsa-tools/jsa/internal/target"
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
func Take(ctx context.Context, jvm *attach.JVM, q Query) (*Value, error) {
	return attach.Hold(ctx, jvm, attach.Objects, q.Read)
}

// Read reads the value from one look at the JVM.
func (q Query) Read(v *attach.View) (*Value, error) {
	top, err := q.Expr.Eval(v.Heap, q.Loader)
	if err != nil {
		return nil, err
	}
	tree, err := read(v.Heap, top, q.Limits)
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
	if tree.overBudget {
		v.Incomplete(fmt.Sprintf("the value was cut to keep the pause short (at about %d values or %d characters): lower --depth or --top, or inspect a part of it", maxValues, maxText))
	}
	return tree.root, nil
}
