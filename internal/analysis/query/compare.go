package query

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// comparand is what a statement compares a column with. SQL finds nothing wrong where a cell is of another sort, and gives other rows than were meant.
type comparand struct{ address, number bool }

// comparison has the places of two plain terms.
type comparison struct {
	term, other int
	isEquality  bool
}

// comparisons yields each twice, once from either side.
func (ts tokens) comparisons() iter.Seq[comparison] {
	return func(yield func(comparison) bool) {
		for i, op := range ts {
			isEquality := op.is("=", "==", "!=", "<>", "in", "is")
			if !isEquality && !op.isOrdering() {
				continue
			}
			left, right := i-1, i+1
			if ts.at(left).is("not") {
				left--
			}
			for ts.at(right).is("(", "select", "distinct", "not", "-") || ts.at(right+1).is(".") && !ts.at(right).isNumber() || ts.at(right).is(".") {
				right++
			}
			if !yield(comparison{left, right, isEquality}) || !yield(comparison{right, left, isEquality}) {
				return
			}
		}
	}
}

// comparands goes by the columns' names, in lower case.
func (ts tokens) comparands() map[string]comparand {
	found := map[string]comparand{}
	for pair := range ts.comparisons() {
		name, other := strings.ToLower(ts.at(pair.term).text), ts.at(pair.other)
		_, isAddress := parseAddress(other.text)
		c := found[name]
		c.address = c.address || pair.isEquality && (isAddress || strings.HasSuffix(strings.ToLower(other.text), addressColumn))
		c.number = c.number || !pair.isEquality && other.isNumber()
		found[name] = c
	}
	return found
}

// checkCompared warns once if the cell of a field cannot be what the statement takes it for.
func (e *engine) checkCompared(c *column, o heap.Object, f *heap.Field, cell Cell) {
	c.textTest.see(cell)
	if c.comparand.number && cell.Kind == Text {
		c.comparand.number = false
		e.heap.Warn(fmt.Sprintf("%s has texts, which do not compare as numbers: write unixepoch(%[1]s, 'subsec') * 1000 for a time, or else cast(%[1]s as real)", c.name))
	}
	if !c.comparand.address || f.Type.Basic() != heap.Reference || cell.Kind == Null {
		return
	}
	if e.hides(cell, o.Follow(*f).Address) {
		c.comparand.address = false
		e.warnOfValue(c.name, "address(_address, "+quote(f.Name, "'")+")")
	}
}

// checkCompared is for a column that has its addresses in another, as value has in value_address.
func (c *listingCursor) checkCompared(n int, cell Cell) {
	t, name := c.table, c.table.columns[n]
	t.textTests[name].see(cell)
	if !c.comparands[name].address {
		return
	}
	if twin := slices.Index(t.columns, name+addressColumn); twin >= 0 {
		if a, isAddress := cellAddress(c.cell(c.at, twin).Text); isAddress && t.hides(cell, a) {
			delete(c.comparands, name)
			t.warnOfValue(name, t.columns[twin])
		}
	}
}

func (e *engine) warnOfValue(column, instead string) {
	e.heap.Warn(column + " reads as a value, which equals no address: compare " + instead)
}

func (e *engine) warnOfNullTests() {
	for i, op := range e.Statement.tokens {
		if op.is("=", "==", "!=", "<>") && e.Statement.tokens.at(i+1).is("null") {
			e.heap.Warn(op.text + " null is never true in SQL: write `is null` or `is not null`")
		}
	}
}

// hides reports whether a cell stands in place of an object that the statement names, or has in a table.
func (e *engine) hides(cell Cell, a target.Address) bool {
	if shown, _ := cellAddress(cell.Text); shown == a {
		return false
	}
	o, found := e.ix.Object(a)
	return found && slices.ContainsFunc(e.tables, func(t *classTable) bool { return t.members[o.Class.Number()] != 0 }) || e.Statement.literals[a.String()]
}
