package query

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
)

// listing is a table that is no class.
type listing struct {
	columns []string
	// ofObject is set for one that is called as a function is. list then gets that object, which is never null.
	ofObject bool
	list     func(*engine, heap.Object) (rows, error)
}

// rows makes each cell only when it is asked for.
type rows struct {
	count int
	cell  func(row, column int) Cell
}

func rowsOf(cells [][]Cell) rows {
	return rows{len(cells), func(row, column int) Cell { return cells[row][column] }}
}

var listings = map[string]listing{
	"entries":   {[]string{"key", "value", "key_address", "value_address"}, true, (*engine).entries},
	"elements":  {[]string{"position", "value", "value_address"}, true, (*engine).elements},
	"referrers": {[]string{addressColumn, "_class", "field", "kind", "strength", "root"}, true, (*engine).referrers},
	"frames":    {localColumns[:3], true, (*engine).frames},
	"locals":    {localColumns, true, (*engine).locals},
}

func (e *engine) entries(o heap.Object) (rows, error) {
	entries, err := e.contents(o, true)
	return rows{len(entries), func(row, column int) Cell {
		a := entries[row].Key
		if column%2 == 1 {
			a = entries[row].Value
		}
		if column < 2 {
			return e.valueAt(a)
		}
		return e.address(e.object(a))
	}}, err
}

func (e *engine) elements(o heap.Object) (_ rows, err error) {
	count := o.Length
	var entries []collections.Entry
	if !o.Class.IsArray() {
		entries, err = e.contents(o, false)
		count = len(entries)
	}
	return rows{count, func(row, column int) Cell {
		var element heap.Object
		switch {
		case column == 0:
			return integer(row)
		case entries != nil:
			element = e.object(entries[row].Value)
		case o.IsFlatArray():
			element = o.FlatElement(row)
		default:
			values, err := o.Elements(row, 1)
			if err != nil {
				return e.unreadable(err)
			} else if column == 1 {
				return e.stored(values[0])
			}
			element = e.object(values[0].Address())
		}
		if column == 1 {
			return e.value(element)
		}
		return e.address(element)
	}}, err
}

// contents reads a map, or else a collection.
func (e *engine) contents(o heap.Object, ofMap bool) ([]collections.Entry, error) {
	c, err := collections.NewReader(e.heap, math.MaxInt32).Read(o, 0, math.MaxInt32)
	switch class := o.Class.SourceName(); {
	case err != nil:
		e.unreadable(err)
		return nil, nil
	case ofMap && (o.Class.IsArray() || c != nil && c.Kind != collections.Map):
		return nil, invalid("%s is no map: use elements()", class)
	case c == nil:
		e.heap.Incomplete(class + " is no known collection or map, and has given no rows: go on through the fields that it declares")
		return nil, nil
	case !ofMap && c.Kind == collections.Map:
		return nil, invalid("%s is a map: use entries()", class)
	case c.Doubt != "" || c.Exhausted:
		e.heap.Incomplete(fmt.Sprintf("rows may be missing: the %s at %v contradicts itself", class, o.Address))
	}
	return c.Entries, nil
}

func (e *engine) referrers(o heap.Object) (rows, error) {
	if o.IsFlat() || !e.ix.Has(o.Address) {
		return rows{}, nil
	}
	found, err := holders.ReferrersIn(e.ctx, e.ix, holders.Query{Object: &expr.Expr{Address: o.Address, HasAddress: true}}, holders.ReferrerLimits{})
	var cells [][]Cell
	for _, r := range found.Referrers {
		if len(r.Examples) == 0 {
			r.Examples = []holders.Example{{}}
		}
		for _, from := range r.Examples {
			via := r.Via
			if from.Index != nil {
				via = fmt.Sprintf("[%d]%s", *from.Index, via[len("[*]"):])
			}
			cells = append(cells, []Cell{
				e.address(e.object(from.Address)), textOrNull(r.SourceClass), textOrNull(via), text(string(r.Kind)), text(string(r.Strength)), textOrNull(r.Root),
			})
		}
	}
	return rowsOf(cells), err
}

func (e *engine) addListings() (err error) {
	for name, l := range listings {
		var declared []string
		for _, c := range l.columns {
			declared = append(declared, quote(c, `"`))
		}
		if l.ofObject {
			// SQLite passes a table's arguments as constraints on its hidden columns.
			declared = append(declared, "_object HIDDEN", "_steps HIDDEN")
		}
		err = errors.Join(err, e.addTable(name, declared, listingTable{e, name, l}))
	}
	return err
}

type listingTable struct {
	*engine
	name string
	listing
}

func (t listingTable) BestIndex(info *sqlite3.IndexInfo) error {
	info.EstimatedRows, info.EstimatedCost = guessedRows, guessedRows
	for argument := 0; t.ofObject && argument < 2; argument++ {
		i := slices.IndexFunc(info.Constraint, func(c sqlite3.IndexConstraint) bool {
			return c.Column == len(t.columns)+argument && c.Op == sqlite3.INDEX_CONSTRAINT_EQ
		})
		switch {
		case i < 0:
			return nil
		case !info.Constraint[i].Usable:
			return sqlite3.CONSTRAINT
		}
		info.ConstraintUsage[i] = sqlite3.IndexConstraintUsage{ArgvIndex: 1 + argument, Omit: true}
	}
	return nil
}

func (t listingTable) Open() (sqlite3.VTabCursor, error) {
	return &listingCursor{table: t, comparands: t.Statement.tokens.comparands()}, nil
}

type listingCursor struct {
	table listingTable
	rows
	at int
	// of is the object of the rows, which the inner loop of a join asks for again and again.
	of         heap.Object
	comparands map[string]comparand
}

func (c *listingCursor) Filter(_ int, _ string, args ...sqlite3.Value) (err error) {
	t := c.table
	var r expr.Result
	if c.at = 0; t.ofObject {
		if len(args) == 0 {
			return t.fail(invalid("%s needs an object, as in %[1]s('com.acme.Shop.REPORTS') or %[1]s(s._address)", t.name))
		}
		if r, err = t.evaluate(args); err != nil || r.Object.IsNull() {
			c.rows = rows{}
			return t.fail(err)
		}
	}
	if c.cell == nil || r.Object.Address != c.of.Address {
		c.of = r.Object
		c.rows, err = t.list(t.engine, c.of)
	}
	return t.fail(err)
}

func (c *listingCursor) Next() error {
	c.at++
	return nil
}

func (c *listingCursor) EOF() bool { return c.at >= c.count }

func (c *listingCursor) RowID() (int64, error) { return int64(c.at), nil }

func (c *listingCursor) Column(ctx sqlite3.Context, n int) error {
	if n < len(c.table.columns) {
		cell := c.cell(c.at, n)
		c.checkCompared(n, cell)
		cell.giveTo(ctx)
	}
	return nil
}
