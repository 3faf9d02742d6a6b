package query

import (
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// bound compares a whole-numbered field with a constant. All cores check those, so that SQLite, which has one, sees fewer rows.
type bound struct {
	fields []*heap.Field
	holds  func(n, limit int64) bool
	limit  int64
}

var comparisons = map[sqlite3.IndexConstraintOp]func(n, limit int64) bool{
	sqlite3.INDEX_CONSTRAINT_EQ: func(n, limit int64) bool { return n == limit },
	sqlite3.INDEX_CONSTRAINT_LT: func(n, limit int64) bool { return n < limit },
	sqlite3.INDEX_CONSTRAINT_LE: func(n, limit int64) bool { return n <= limit },
	sqlite3.INDEX_CONSTRAINT_GT: func(n, limit int64) bool { return n > limit },
	sqlite3.INDEX_CONSTRAINT_GE: func(n, limit int64) bool { return n >= limit },
}

// takeBounds asks for each as an argument, after any that is taken. Only then does SQLite see that the plan rests on it:
// it offers an outer join's conditions too, which must not rule out the outer rows.
func (t *classTable) takeBounds(info *sqlite3.IndexInfo) (bounds []bound) {
	arguments := min(info.IdxNum, 1)
	for i, c := range info.Constraint {
		if !c.Usable || c.Column < 0 || comparisons[c.Op] == nil {
			continue
		}
		column := t.columns[c.Column]
		if limit, err := info.RHSValue(i); err == nil && limit.Type() == sqlite3.INTEGER && column.fields != nil && column.declared == "INTEGER" {
			bounds = append(bounds, bound{column.fields, comparisons[c.Op], limit.Int64()})
			if info.ConstraintUsage[i].ArgvIndex == 0 {
				arguments++
				info.ConstraintUsage[i].ArgvIndex = arguments
			}
		}
	}
	return bounds
}

// within returns the objects that no bound rules out.
func (t *classTable) within(bounds []bound, objects []target.Address) ([]target.Address, error) {
	if bounds == nil {
		return objects, nil
	}
	const share = 1 << 12
	lists := slices.Collect(slices.Chunk(slices.Clone(objects), share))
	err := heap.Each(t.ctx, len(lists), func(_, i int) {
		lists[i] = slices.DeleteFunc(lists[i], func(a target.Address) bool {
			o, _ := t.ix.Object(a)
			for _, b := range bounds {
				if f := b.fields[t.members[o.Class.Number()]-1]; f != nil {
					if v, err := o.ValueAt(f.Offset, f.Type.Basic()); err == nil && !b.holds(v.Int(), b.limit) {
						return true
					}
				}
			}
			return false
		})
	})
	return slices.Concat(lists...), err
}
