package query

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
)

// function is one of an object, and of any steps from there. It gives NULL where they lead to nothing.
type function struct {
	of           func(*engine, expr.Result) (Cell, error)
	needsHolders bool
}

var functions = map[string]function{
	"get": {of: func(e *engine, r expr.Result) (Cell, error) {
		if r.Primitive.Type != 0 {
			return e.stored(r.Primitive), nil
		}
		return e.value(r.Object), nil
	}},
	"address":  {of: func(e *engine, r expr.Result) (Cell, error) { return e.address(r.Object), nil }},
	"bytes":    {of: func(e *engine, r expr.Result) (Cell, error) { return e.bytes(r.Object) }},
	"path":     {of: func(e *engine, r expr.Result) (Cell, error) { return e.path(r.Object) }, needsHolders: true},
	"retained": {of: func(e *engine, r expr.Result) (Cell, error) { return e.retained(r.Object) }, needsHolders: true},
}

func (e *engine) addFunctions() (err error) {
	for name, f := range functions {
		call := func(ctx sqlite3.Context, args ...sqlite3.Value) {
			var cell Cell
			r, err := e.evaluate(args)
			if err == nil {
				cell, err = f.of(e, r)
			}
			if name == "get" && len(e.textTests) > 0 {
				e.textTests[getKey(args[len(args)-1].Text())].see(cell)
			}
			cell.giveTo(ctx)
			ctx.ResultError(e.fail(err))
		}
		err = errors.Join(err, e.db.CreateFunction(name, 1, sqlite3.DETERMINISTIC, call), e.db.CreateFunction(name, 2, sqlite3.DETERMINISTIC, call))
	}
	return err
}

const useAddress = "address(_address, 'FIELD') gives the object behind a field that reads as a value"

// evaluate takes an object, and perhaps steps.
func (e *engine) evaluate(args []sqlite3.Value) (expr.Result, error) {
	start, err := e.start(cellOf(args[0]))
	if err != nil || len(args) == 1 {
		return start, err
	}
	if start.Object.IsNull() || args[1].Type() == sqlite3.NULL {
		return expr.Result{}, nil
	}
	typed := args[1].Text()
	r := e.routes[typed]
	if r == nil {
		r = &route{}
		if r.steps, err = expr.ParseSteps(typed); err != nil {
			return expr.Result{}, invalid("%w", err)
		}
		if e.Statement.literals[typed] {
			e.routes[typed] = r
		}
	}
	end, err := start.Follow(e.heap, r.steps)
	if err != nil && r.miss == nil {
		r.miss = err
	}
	r.arrived = r.arrived || err == nil
	return e.orNothing(end, err)
}

// start evaluates an address or an expression. A text from the heap is never taken for the name of a class.
func (e *engine) start(arg Cell) (expr.Result, error) {
	if a, isAddress := cellAddress(arg.Text); isAddress && e.knows(a) {
		return expr.Result{Object: e.object(a)}, nil
	} else if arg.Kind == Null {
		return expr.Result{}, nil
	}
	x, err := expr.Parse(arg.Text)
	x.Proved = e.knows(x.Address)
	switch {
	case err == nil && e.Statement.literals[arg.Text]:
		return x.Eval(e.heap, e.Loader)
	case err == nil && (x.Proved || x.HasThread):
		return e.orNothing(x.Eval(e.heap, e.Loader))
	}
	e.heap.Warn("a value or a wrong address was given for an object, and counts as NULL: " + useAddress)
	return expr.Result{}, nil
}

func (e *engine) knows(a target.Address) bool { return e.ix.Has(a) || e.outside[a] }

func (e *engine) orNothing(r expr.Result, err error) (expr.Result, error) {
	switch {
	case err == nil:
		return r, nil
	case errors.Is(err, heap.ErrAmbiguous):
		return r, err
	case !errors.Is(err, heap.ErrNoSuch) && !errors.Is(err, heap.ErrNull):
		e.unreadable(err)
	}
	return expr.Result{}, nil
}

// route is some steps that a statement spells out, and how they have fared.
type route struct {
	steps   []expr.Step
	arrived bool
	miss    error
}

// warnOfRoutes tells a misspelt field from one that is null.
func (e *engine) warnOfRoutes() {
	for _, typed := range slices.Sorted(maps.Keys(e.routes)) {
		if r := e.routes[typed]; !r.arrived {
			e.heap.Warn(fmt.Sprintf("%s was found in no object: %v", quote(typed, "'"), r.miss))
		}
	}
}

func (e *engine) retained(o heap.Object) (_ Cell, err error) {
	if o.IsNull() || o.IsFlat() {
		return Cell{}, nil
	}
	if e.dominators == nil {
		if e.dominators, err = e.ix.Dominators(e.ctx, e.Progress); err != nil {
			return Cell{}, err
		}
	}
	if v := e.dominators.VertexAt(o.Address); e.dominators.InTree(v) {
		return integer(e.dominators.Retained(v)), nil
	}
	return Cell{}, nil
}

func (e *engine) path(o heap.Object) (Cell, error) {
	if o.IsNull() || o.IsFlat() {
		return Cell{}, nil
	}
	g, err := e.ix.Holding(e.ctx, e.Progress)
	if err != nil {
		return Cell{}, err
	}
	v := g.VertexAt(o.Address)
	if v == heap.NoVertex || g.StrengthOf(v) == heap.NotHeld {
		return Cell{}, nil
	}
	if e.namer == nil {
		e.namer = new(holders.NewNamer(g))
	}
	return text(e.namer.Name(v).Path.String()), nil
}
