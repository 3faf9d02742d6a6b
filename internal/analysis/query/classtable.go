package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/target"
)

// classTable has the objects of the classes of one name, and of their subtypes.
type classTable struct {
	*engine
	name    string
	columns []column
	// members is by class number: 0 for a stranger, and otherwise 1 + which of the named classes gives it its fields.
	members []int32
	count   int64
	scan    scan
	// lookups counts the searches in each column, and sorted has those that were searched often.
	lookups map[int]int
	sorted  map[int][]keyed
	// bounds has those of each plan, by its name.
	bounds map[string][]bound
	// byClass has the parts of the table that a _class has picked.
	byClass map[string]*classTable
}

func (e *engine) hasTable(name string) bool {
	return slices.ContainsFunc(e.tables, func(t *classTable) bool { return t.name == name })
}

func (e *engine) addClass(typed string) error {
	name, err := classname.Parse(typed)
	if err != nil {
		return err
	}
	named, err := name.Lookup(e.heap, e.Loader)
	if err != nil {
		return err
	}
	if err := e.refuseNamesake(typed, named[0]); err != nil {
		return err
	}
	t := &classTable{engine: e, name: typed, lookups: map[int]int{}, sorted: map[int][]keyed{}, bounds: map[string][]bound{}, byClass: map[string]*classTable{}}
	if t.columns, err = e.columnsOf(named); err != nil {
		return err
	}
	if e.ix != nil {
		if err := t.findMembers(named); err != nil {
			return err
		}
	}
	declared := make([]string, len(t.columns))
	for i, c := range t.columns {
		declared[i] = quote(strings.ReplaceAll(c.name, "\x00", `\0`), `"`) + " " + c.declared
	}
	e.tables = append(e.tables, t)
	return e.addTable(typed, declared, t)
}

// refuseNamesake looks for a second class that SQL, which ignores case, would take for the same table.
func (e *engine) refuseNamesake(typed string, class *heap.Class) error {
	for _, t := range e.Statement.tokens {
		if t.kind != quotedName || t.text == typed || !strings.EqualFold(t.text, typed) {
			continue
		}
		if name, err := classname.Parse(t.text); err == nil {
			if other, err := name.Lookup(e.heap, ""); err == nil && other[0].Name != class.Name {
				return invalid("SQL cannot tell the classes %s and %s apart: write one with slashes for its dots", typed, t.text)
			}
		}
	}
	return nil
}

func (t *classTable) findMembers(named []*heap.Class) error {
	subtypes, err := t.heap.Subtypes(named)
	t.members = make([]int32, len(t.ix.Tallies()))
	for number, tally := range t.ix.Tallies() {
		if !subtypes[tally.Class] && !slices.Contains(named, tally.Class) {
			continue
		}
		which := -1
		for c := tally.Class; c != nil && which < 0; c = c.Super {
			which = slices.Index(named, c)
		}
		// An interface or an array is no superclass, and has no fields.
		t.members[number] = 1 + int32(max(which, 0))
		t.count += tally.Instances
	}
	return err
}

func (t *classTable) cell(o heap.Object, n int) (Cell, error) {
	c := &t.columns[n]
	if c.read != nil {
		return c.read(o)
	}
	if f := c.fields[t.members[o.Class.Number()]-1]; f != nil {
		cell := t.field(o, f)
		t.checkCompared(c, o, f, cell)
		return cell, nil
	}
	return Cell{}, nil
}

// BestIndex takes one equality, of the address if it can. The plan's number is 1 + that column, or 0 for a scan.
// SQLite makes no index on a virtual table, so a join would otherwise scan it for each row.
func (t *classTable) BestIndex(info *sqlite3.IndexInfo) error {
	best := -1
	for i, c := range info.Constraint {
		if c.Usable && c.Op == sqlite3.INDEX_CONSTRAINT_EQ && c.Column >= 0 && (best < 0 || c.Column == 0) && isExact(info.Collation(i)) {
			best = i
		}
	}
	info.EstimatedRows = t.count + 1
	if best >= 0 {
		info.IdxNum, info.ConstraintUsage[best].ArgvIndex = 1+info.Constraint[best].Column, 1
		info.EstimatedRows = min(info.EstimatedRows, guessedRows)
	}
	if info.IdxNum == byAddress {
		info.EstimatedRows = 1
	}
	info.EstimatedCost = float64(info.EstimatedRows)
	info.IdxStr = strconv.Itoa(len(t.bounds))
	t.bounds[info.IdxStr] = t.takeBounds(info)
	return nil
}

func isExact(collation string) bool {
	return strings.EqualFold(collation, "BINARY") || collation == timeOrder
}

const (
	wholeScan = 0
	byAddress = 1
	byClass   = 2
	// guessedRows is what the planner is told where nothing is known.
	guessedRows = 20
)

func (t *classTable) Open() (sqlite3.VTabCursor, error) { return &classCursor{whole: t}, nil }

// classCursor may give rows that a constraint rules out: SQLite checks each.
type classCursor struct {
	// table is the whole, or its part for one class.
	whole, table *classTable
	// rest is the objects to come, before those of the batch next.
	rest   []target.Address
	next   int
	at     heap.Object
	bounds []bound
}

func (c *classCursor) Filter(plan int, name string, args ...sqlite3.Value) (err error) {
	t := c.whole
	if isAgain := c.table != nil; isAgain && plan == wholeScan {
		t.runaway.rescanned += t.count
		if err := t.runaway.check(0); err != nil {
			return t.fail(err)
		}
	}
	c.table, c.rest, c.next, c.bounds = t, nil, noBatch, t.bounds[name]
	switch {
	case plan == byAddress:
		c.rest = t.withAddress(cellOf(args[0]))
	case plan == byClass:
		c.table, c.next = t.only(args[0].Text()), 0
	case plan == wholeScan || !t.worthSorting(plan-1):
		c.next = 0
	default:
		if c.rest, err = t.search(plan-1, cellOf(args[0])); err != nil {
			return t.fail(err)
		}
	}
	return c.Next()
}

// only returns the part of a table that has the objects of just one class, to be scanned.
func (t *classTable) only(class string) *classTable {
	if part := t.byClass[class]; part != nil {
		return part
	}
	part := &classTable{engine: t.engine, columns: t.columns, members: make([]int32, len(t.members))}
	for number, tally := range t.ix.Tallies() {
		if t.members[number] != 0 && tally.Class.SourceName() == class {
			part.members[number], part.count = t.members[number], part.count+tally.Instances
		}
	}
	if part.count > 0 {
		t.byClass[class] = part
	} else if t.Statement.literals[class] {
		t.warnOfShortName(class)
	}
	return part
}

// warnOfShortName is for a class that is typed as a table may be, but not as _class has it.
func (t *classTable) warnOfShortName(typed string) {
	if name, err := classname.Parse(typed); err == nil {
		if named, err := name.Lookup(t.heap, ""); err == nil && named[0].SourceName() != typed {
			t.heap.Warn(fmt.Sprintf("no _class is %s: write %s", quote(typed, "'"), quote(named[0].SourceName(), "'")))
		}
	}
}

func (t *classTable) withAddress(key Cell) []target.Address {
	a, isAddress := cellAddress(key.Text)
	if o, found := t.ix.Object(a); isAddress && found && t.members[o.Class.Number()] != 0 {
		return []target.Address{a}
	}
	// A hex number of the statement is tried in decimal too.
	n, _ := strconv.ParseUint(key.String(), 10, 64)
	if key.Kind != Null && !isAddress && !t.Statement.literals[key.Text] && !t.Statement.literals[target.Address(n).String()] {
		t.heap.Warn(fmt.Sprintf("the _address of %s was compared with a value: %s", t.name, useAddress))
	}
	return nil
}

func (c *classCursor) Next() (err error) {
	for len(c.rest) == 0 && c.next != noBatch {
		if c.rest, c.next, err = c.table.batch(c.next); err == nil {
			c.rest, err = c.table.within(c.bounds, c.rest)
		}
		if err != nil {
			return c.table.fail(err)
		}
	}
	if len(c.rest) == 0 {
		c.at = heap.Object{}
		return nil
	}
	c.at, _ = c.table.ix.Object(c.rest[0])
	c.rest = c.rest[1:]
	return nil
}

func (c *classCursor) EOF() bool { return c.at.Address == 0 }

func (c *classCursor) RowID() (int64, error) { return int64(c.at.Address), nil }

func (c *classCursor) Column(ctx sqlite3.Context, n int) error {
	cell, err := c.table.cell(c.at, n)
	cell.giveTo(ctx)
	return c.table.fail(err)
}
