package query_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/query"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
)

// SQLite pushes no condition down into a materialized table, which so gives the right answer.
func TestPushingConditionsDownChangesNoAnswer(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		shop(b)
		ix, random := b.Index(t, heap.Live), rand.New(rand.NewPCG(1, 2))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		comparison := func() string {
			return pick("a", "b") + pick(
				".id "+pick("<", "<=", "=", ">", ">=", "!=")+" "+pick("-3", "0", "1", "1.5", "'1'", "(null)", "a.id", "b.id"),
				".user = "+pick("'ann'", "a.user", "b.user"), "._class = 'app.Admin'", "._address = a._address",
			)
		}
		condition := func() string { return comparison() + pick(" and ", " and ", " or ") + comparison() }
		for range 100 {
			sql := fmt.Sprintf("select a.id, b.id from copied a %s join copied b on %s where %s order by 1, 2", pick("", "left", "right", "full"), condition(), pick("true", condition()))
			want, err := ask(t.Context(), ix, query.Query{}, "with copied as materialized (select *, _class from Session) "+sql)
			if err != nil {
				t.Fatal(sql, err)
			}
			check(t, ix, map[string]string{strings.ReplaceAll(sql, "copied", "Session"): want})
		}
	})
}
