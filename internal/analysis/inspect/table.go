package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
)

// ErrNeedsCopy means that a table is too large to be read while a JVM is stopped.
var ErrNeedsCopy = errors.New("too many values for a short pause")

// tablePause is about the longest that a table may add to a stop.
const tablePause = 50 * time.Millisecond

// column is what has come of some steps so far.
type column struct {
	steps expr.Steps
	name  string
	found bool
	// wrongField is the first field that an object did not have.
	wrongField error
}

// Table reads a row of unopened values from each object, with up to text characters each. Where steps lead nowhere the value is Unavailable.
// A field that none of the objects has is an error.
func Table(ctx context.Context, h *heap.Heap, objects []heap.Extent, steps []expr.Steps, text int) ([][]*Value, error) {
	b, start := budgetFor(h), time.Now()
	r, columns := newReader(h, Limits{Text: text}, b), make([]column, len(steps))
	for i, s := range steps {
		columns[i] = column{steps: s, name: s.String()}
	}
	rows := make([][]*Value, 0, len(objects))
	for _, o := range objects {
		row := make([]*Value, len(columns))
		for i := range columns {
			if row[i] = r.cell(o.Address, &columns[i]); r.err != nil {
				return nil, r.err
			}
		}
		if err := heap.GaveUp(ctx); err != nil {
			return nil, err
		}
		rows = append(rows, row)
		if spent := r.tree.overBudget || r.left.values <= 0 || r.left.text <= 0; !h.IsCopy() && (spent || time.Since(start) > tablePause) {
			return nil, ErrNeedsCopy
		} else if spent {
			h.Incomplete(fmt.Sprintf("the fields of only %d objects fit in memory", len(rows)))
			break
		}
	}
	for _, c := range columns {
		if !c.found && c.wrongField != nil {
			return nil, fmt.Errorf("%s: %w", c.name, c.wrongField)
		}
	}
	return rows, nil
}

func (r *reader) cell(object target.Address, c *column) (v *Value) {
	end, err := expr.Result{Object: r.heap.At(object)}.Follow(r.heap, c.steps)
	if err != nil {
		// The row has the address.
		err = cmp.Or(errors.Unwrap(err), err)
	} else {
		c.found, v = true, r.unopened(end)
		err, r.err = r.err, nil
	}
	switch {
	case err == nil:
		v.Name = c.name
		return v
	case errors.Is(err, expr.ErrNoField):
		c.wrongField = cmp.Or(c.wrongField, err)
	case errors.Is(err, heap.ErrNoSuch):
	case heap.IsBadData(err), errors.Is(err, heap.ErrUnsettled):
		r.heap.Incomplete("some values could not be read: their objects are being changed, are garbage or are damaged")
	default:
		r.fail(err)
		return nil
	}
	r.left.values--
	return &Value{Kind: Unavailable, Name: c.name, Text: err.Error()}
}

func (r *reader) unopened(end expr.Result) *Value {
	if end.Primitive.Type != 0 {
		return r.value(nil, end.Declared, end.Primitive)
	}
	r.queue = r.queue[:0]
	v := r.reference(&pending{Value: &Value{}, depth: -1}, end.Declared, end.Object)
	r.drain()
	return v
}
