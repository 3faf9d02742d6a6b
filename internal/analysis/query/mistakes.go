package query

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
)

func messageOf(err error) string {
	if err == nil {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(err.Error(), sqlite3.ERROR.Error()+": "), "sqlite3: ")
}

// explain puts an error of SQLite in the terms of the heap.
func (e *engine) explain(err error) error {
	if err == nil {
		return nil
	}
	if cause := cmp.Or(heap.GaveUp(e.ctx), e.failure); cause != nil {
		return cause
	}
	message := messageOf(err)
	column, noColumn := strings.CutPrefix(message, "no such column: ")
	switch {
	case errors.Is(err, sqlite3.AUTH), strings.HasSuffix(message, "may not be modified"):
		return errWrites
	case errors.Is(err, sqlite3.TOOBIG):
		return e.outgrown()
	case noColumn:
		return e.noColumn(column)
	case strings.HasSuffix(message, "syntax error"):
		if at, ok := errors.AsType[*sqlite3.Error](err); ok && tokenize(at.SQL()).at(0).kind == word {
			message += "; if that is a class or a field, put it in double quotes"
		}
	}
	return invalid("cannot run the query: %s", message)
}

// noColumn takes what SQLite says: the name, perhaps after that of a table, or in quotes and with a guess.
func (e *engine) noColumn(said string) error {
	name, _, wasQuoted := strings.Cut(strings.TrimPrefix(said, `"`), `" - should this be`)
	var columns, tables []string
	for _, t := range e.tables {
		tables = append(tables, t.name)
		for _, c := range t.columns {
			columns = append(columns, c.name)
		}
	}
	for _, t := range e.Statement.tokens {
		if l, found := listings[strings.ToLower(t.text)]; found && t.isName() {
			tables, columns = append(tables, t.text), append(columns, l.columns...)
		}
	}
	slices.Sort(columns)
	columns = slices.Compact(columns)
	first, rest, dotted := strings.Cut(name, ".")
	hint := expr.Suggest(name[strings.LastIndexByte(name, '.')+1:], columns, columns)
	switch {
	case !dotted && slices.Contains(columns, name), dotted && slices.Contains(columns, rest) && !slices.Contains(columns, first):
		return target.Errorf(heap.ErrNoSuch, "there is no column %s at that place: check the table's alias, and name it in a subquery, since * may leave it out", name)
	case dotted && slices.Contains(columns, first):
		hint = "; write get(" + first + ", " + quote(rest, "'") + ")"
	case strings.HasSuffix(hint, "?"):
	case wasQuoted:
		hint += "; a text goes in single quotes"
	case len(e.tables) > 0:
		hint += "; get(_address, " + quote(cmp.Or(rest, name), "'") + ") reads a field of a subclass"
	}
	if len(tables) > 0 {
		name += " in " + strings.Join(tables, " or ")
	}
	return target.Errorf(heap.ErrNoSuch, "there is no column %s%s", name, hint)
}
