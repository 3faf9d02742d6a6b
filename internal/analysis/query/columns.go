package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/wellknown"
)

const (
	addressColumn  = "_address"
	retainedColumn = "_retained"
	// maxColumns is SQLite's limit. get reads the fields beyond it.
	maxColumns = 2000
)

// column is one of a class's table.
type column struct {
	name string
	// declared is its type in SQL, which says how it compares with other types. One that is HIDDEN is left out of *.
	declared string
	// fields has its field in each class of the table's name. Without any, read gives the cell.
	fields []*heap.Field
	read   func(heap.Object) (Cell, error)
	// comparand is what has yet to be warned of.
	comparand comparand
	textTest  *textTest
}

// ownColumns returns those that are no fields. The address and the class come first, where the plans look for them.
func (e *engine) ownColumns(class *heap.Class) []column {
	value := "HIDDEN"
	if class.Name == heap.StringClass || class.Extends(enumClass) || wellknown.Knows(class) && !class.IsArray() {
		value = ""
	}
	columns := []column{
		{name: addressColumn, declared: "TEXT", read: func(o heap.Object) (Cell, error) { return text(o.Address.String()), nil }},
		{name: "_class", declared: "TEXT HIDDEN", read: func(o heap.Object) (Cell, error) { return text(o.Class.SourceName()), nil }},
		{name: "_size", declared: "INTEGER HIDDEN", read: func(o heap.Object) (Cell, error) { return integer(o.Size), nil }},
		{name: retainedColumn, declared: "INTEGER HIDDEN", read: e.retained},
		{name: "_value", declared: value, read: func(o heap.Object) (Cell, error) { return e.value(o), nil }},
	}
	if class.IsArray() {
		columns = append(columns, column{name: "length", declared: "INTEGER", read: func(o heap.Object) (Cell, error) { return integer(o.Length), nil }})
	}
	return columns
}

// columnsOf returns the columns of the classes of one name, which may differ in their fields.
func (e *engine) columnsOf(named []*heap.Class) ([]column, error) {
	columns := e.ownColumns(named[0])
	own, places, comparands := len(columns), map[string]int{}, e.Statement.tokens.comparands()
	for n, class := range named {
		fields, err := class.InstanceFields()
		if err != nil {
			return nil, err
		}
		fields = slices.DeleteFunc(slices.Clone(fields), func(f heap.Field) bool { return f.Injected })
		for i, name := range fieldNames(class, fields[:min(len(fields), maxColumns)]) {
			if places[name] == 0 {
				places[name] = len(columns)
				key := strings.ToLower(name)
				columns = append(columns, column{
					name: name, declared: declare(fields[i].Type), fields: make([]*heap.Field, len(named)),
					comparand: comparands[key], textTest: e.textTests[key],
				})
			}
			c := &columns[places[name]]
			if c.fields[n] = &fields[i]; c.declared != declare(fields[i].Type) {
				c.declared = ""
			}
		}
	}
	columns = columns[:min(len(columns), maxColumns)]
	return columns, e.tellApart(columns, own)
}

// fieldNames puts super. before a field that another hides, as an expression does.
func fieldNames(class *heap.Class, fields []heap.Field) []string {
	names, seen := make([]string, len(fields)), map[string]bool{}
	for i, f := range slices.Backward(fields) {
		names[i] = f.Name
		for c := class; seen[f.Name] && c != nil && c != f.DeclaredIn; c = c.Super {
			names[i] = "super." + names[i]
		}
		seen[f.Name] = true
	}
	return names
}

func declare(t heap.Descriptor) string {
	switch basic := t.Basic(); {
	case basic == heap.Char, t == "Ljava/lang/String;":
		return "TEXT"
	case slices.Contains(timeTypes, t):
		return "COLLATE " + timeOrder
	case basic == heap.Reference:
		return ""
	case basic == heap.Float, basic == heap.Double:
		return "REAL"
	}
	return "INTEGER"
}

// tellApart renames the fields that SQL, which ignores case, would take for an earlier column.
// Of fields that differ only in case, the one that the statement spells keeps its name.
func (e *engine) tellApart(columns []column, own int) error {
	taken := map[string]int{}
	for i := range columns {
		c := &columns[i]
		for {
			first, isTaken := taken[strings.ToLower(c.name)]
			if !isTaken {
				break
			}
			name, renamed := c.name, "this."+c.name
			spelled, other := e.Statement.spells(name), &columns[first]
			switch {
			case spelled && first < own:
				e.heap.Warn(fmt.Sprintf("%s is the column that every table has; the field of that name is %q", other.name, renamed))
			case spelled && e.Statement.spells(other.name):
				return invalid("SQL cannot tell the fields %s and %s apart: write get(_address, '%[2]s') for one", other.name, name)
			case spelled:
				taken[strings.ToLower(name)], c, i, renamed = i, other, first, "this."+other.name
			}
			c.name = renamed
		}
		taken[strings.ToLower(c.name)] = i
	}
	return nil
}
