package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/target"
)

func holder(path, field, step string, count int64, size target.Size, inside ...holders.Holder) holders.Holder {
	return holders.Holder{Name: holders.Name{Path: holders.Route{Steps: []string{path}}}, Field: field, Step: step, Count: count, Retained: size, Holders: inside}
}

func outline(level []holders.Holder) string {
	var parts []string
	for _, h := range level {
		parts = append(parts, fmt.Sprintf("%s|%s|%d{%s}", h.Field, h.Step, h.Retained, outline(h.Holders)))
	}
	return strings.Join(parts, " ")
}

func TestLevelsOfOneTileAreSkippedAndNothingIsLost(t *testing.T) {
	top := shortenTop([]holders.Holder{
		holder("Loader.all[0].manager", "Context.manager", "", 1, 1000,
			holder("", "Manager.sessions", ".sessions", 1, 980, holder("", "", "[*]", 6000, 970, holder("", "", ".cart", 6000, 960))),
			holder("", "Manager.random", ".random", 1, 15)),
		holder("shop.Catalog.QUOTES", "Catalog.QUOTES", "", 1, 500,
			holder("", "Cache.local", ".local", 1, 499, holder("", "", ".segments[*]", 8, 498, holder("", "", ".table[*]", 900, 490)))),
	})
	const want = "Manager.sessions||980{|[*]|970{|.cart|960{}}} Catalog.QUOTES||500{|.local.segments[*].table[*]|490{}} Manager.random||15{}"
	if got := outline(top); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
