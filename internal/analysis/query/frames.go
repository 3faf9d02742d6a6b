package query

import (
	"fmt"

	"github.com/jsa-tools/jsa/heap"
)

func (e *engine) calls(thread heap.Object) ([]heap.Call, error) {
	if !thread.Class.Extends(heap.ThreadClass) {
		return nil, invalid("%s is no thread, and has no frames", thread.Class.SourceName())
	}
	calls, err := e.heap.Calls(thread)
	e.lacks(thread, err)
	return calls, nil
}

func (e *engine) lacks(thread heap.Object, err error) {
	if err != nil && !e.heap.Partial {
		e.heap.Incomplete(fmt.Sprintf("rows may be missing: the stack of the thread at %v cannot be read whole: %v", thread.Address, err))
	}
}

func callCells(depth int, call heap.Call) []Cell {
	return []Cell{integer(depth), text(call.Class.Name), text(call.Method)}
}

func (e *engine) frames(thread heap.Object) (rows, error) {
	calls, err := e.calls(thread)
	return rows{len(calls), func(row, column int) Cell { return callCells(row, calls[row])[column] }}, err
}

var localColumns = []string{"depth", "class", "method", "name", "value", "value_address", "value_class", "unavailable"}

func (e *engine) locals(thread heap.Object) (rows, error) {
	type row struct {
		depth int
		heap.Local
	}
	calls, err := e.calls(thread)
	var all []row
	for depth, call := range calls {
		locals, err := call.Locals()
		e.lacks(thread, err)
		for _, local := range locals {
			all = append(all, row{depth, local})
		}
	}
	return rows{len(all), func(n, column int) Cell {
		ofCall := callCells(all[n].depth, calls[all[n].depth])
		if column < len(ofCall) {
			return ofCall[column]
		}
		return e.localCell(all[n].Local, localColumns[column])
	}}, err
}

func (e *engine) localCell(l heap.Local, column string) Cell {
	isStored := l.Unavailable == "" && l.Replaced == nil
	scalar, isBox := l.Unboxed()
	switch {
	case column == "name":
		return text(l.Name)
	case column == "value" && isBox:
		return e.stored(scalar)
	case column == "unavailable" && isBox:
		return Cell{}
	case column == "unavailable" && l.Replaced != nil:
		return text("scalar-replaced")
	case column == "unavailable":
		return textOrNull(l.Unavailable)
	case column == "value_class" && l.Replaced != nil:
		return text(l.Replaced.Class.SourceName())
	case column == "value" && isStored:
		return e.stored(l.Value)
	case !isStored || l.Value.Type != heap.Reference:
		return Cell{}
	}
	o := e.object(l.Value.Address())
	if column == "value_class" && o.Err() == nil && !o.IsNull() {
		return text(o.Class.SourceName())
	}
	return e.address(o)
}
