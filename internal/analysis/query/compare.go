package query

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// comparand is what a statement compares a column with. SQL finds nothing wrong where a cell is of another sort, and gives other rows than were meant.
type comparand struct{ address, number bool }

// comparands goes by the columns' names, in lower case. It sees only a comparison of two plain terms.
func (ts tokens) comparands() map[string]comparand {
	found := map[string]comparand{}
	for i, op := range ts {
		isEquality := op.is("=", "==", "!=", "<>", "in", "is")
		if !isEquality && !op.is("<", "<=", ">", ">=", "between") {
			continue
		}
		left, right := i-1, i+1
		if ts.at(left).is("not") {
			left--
		}
		for ts.at(right).is("(", "select", "distinct", "not", "-") || ts.at(right+1).is(".") && !ts.at(right).isNumber() || ts.at(right).is(".") {
			right++
		}
		for _, pair := range [][2]token{{ts.at(left), ts.at(right)}, {ts.at(right), ts.at(left)}} {
			name, other := strings.ToLower(pair[0].text), pair[1]
			_, isAddress := parseAddress(other.text)
			c := found[name]
			c.address = c.address || isEquality && (isAddress || strings.HasSuffix(strings.ToLower(other.text), addressColumn))
			c.number = c.number || !isEquality && other.isNumber()
			found[name] = c
		}
	}
	return found
}

// checkCompared warns once if the cell of a field cannot be what the statement takes it for.
func (e *engine) checkCompared(c *column, o heap.Object, f *heap.Field, cell Cell) {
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

// hides reports whether a cell stands in place of an object that the statement names, or has in a table.
func (e *engine) hides(cell Cell, a target.Address) bool {
	if shown, _ := cellAddress(cell.Text); shown == a {
		return false
	}
	o, found := e.ix.Object(a)
	return found && slices.ContainsFunc(e.tables, func(t *classTable) bool { return t.members[o.Class.Number()] != 0 }) || e.Statement.literals[a.String()]
}

// timeOrder is the collation of the types in timeTypes. As plain text, 07.5Z is before 07Z, and PT10S before PT9S.
const timeOrder = "chronological"

var timeTypes = []heap.Descriptor{"Ljava/time/Instant;", "Ljava/time/Duration;", "Ljava/util/Date;", "Ljava/sql/Timestamp;"}

// compareTimes finds only the same texts equal.
func compareTimes(a, b []byte) int {
	if bytes.HasPrefix(a, []byte("PT")) && bytes.HasPrefix(b, []byte("PT")) {
		return cmp.Or(cmp.Compare(durationOf(a), durationOf(b)), bytes.Compare(a, b))
	}
	return cmp.Or(bytes.Compare(bytes.TrimSuffix(a, []byte("Z")), bytes.TrimSuffix(b, []byte("Z"))), bytes.Compare(a, b))
}

// durationOf takes one of over 292 years for the longest.
func durationOf(text []byte) time.Duration {
	units := strings.ToLower(string(text[len("PT"):]))
	d, err := time.ParseDuration(strings.ReplaceAll(units, "-", ""))
	if err != nil {
		d = math.MaxInt64
	}
	if strings.HasPrefix(units, "-") {
		return -d
	}
	return d
}
