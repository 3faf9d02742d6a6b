package query

import (
	"fmt"
	"slices"
)

// mostCrossedRows is how many rows a join with no equality may give, unless it has a LIMIT.
const mostCrossedRows = 100_000

var errRunaway = fmt.Errorf("a join with no equality between its tables gives over %d rows: add the condition, or a LIMIT if that is meant", mostCrossedRows)

// runaway ends a join that lacks its condition long before the memory does.
type runaway struct {
	limited bool
	// sortsAll is set if each pair goes into a sort, which gives no row until it has them all.
	sortsAll bool
	// rescanned counts the rows of tables that are read whole again and again.
	rescanned int64
}

func (ts tokens) runaway() runaway {
	has := func(words ...string) bool {
		return slices.ContainsFunc(ts, func(t token) bool { return t.is(words...) })
	}
	return runaway{limited: has("limit"), sortsAll: has("order") && !has("where", "on", "using", "natural", "group", "distinct")}
}

// check takes the number of rows that the result has so far.
func (r *runaway) check(rows int) error {
	if !r.limited && r.rescanned > 0 && (rows > mostCrossedRows || r.sortsAll && r.rescanned > mostCrossedRows) {
		return errRunaway
	}
	return nil
}
