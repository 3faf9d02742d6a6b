package render

import (
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/analysis/waste"
)

func TestWasteOffersNoMoreRowsThanItKeeps(t *testing.T) {
	for leftOut, want := range map[int]string{waste.MaxGroups: "(--top 0 shows all)", waste.MaxGroups + 1: "(--top 0 shows the first 10,000)"} {
		var out strings.Builder
		p := NewPage(&out)
		Waste(p, waste.Result{Strings: waste.Duplicates{LeftOut: leftOut}})
		if err := p.Flush(); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%d left out: %v, and no %q in:\n%s", leftOut, err, want, &out)
		}
	}
}
