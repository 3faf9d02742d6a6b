package expr

import (
	"fmt"

	"github.com/jsa-tools/jsa/heap"
)

// EvalTrusted is EvalObject for an expression whose Address is known to be that of an object.
// It saves the walk that would prove it.
func (e Expr) EvalTrusted(h *heap.Heap) (heap.Object, error) {
	p := place{Result: Result{Object: h.At(e.Address)}, heap: h}
	if err := p.Object.Err(); err != nil {
		return heap.Object{}, err
	}
	for i, step := range e.Steps {
		if err := p.take(step); err != nil {
			e.Steps = e.Steps[:i+1]
			return heap.Object{}, fmt.Errorf("%v: %w", e, err)
		}
	}
	switch {
	case p.scope != nil:
		return heap.Object{}, noSuch("%v: a field must follow .super", e)
	case p.Object.IsNull():
		return heap.Object{}, noSuch("%v is %s, not an object", e, p.describe())
	}
	return p.Object, nil
}
