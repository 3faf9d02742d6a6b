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

func TestALongFieldLeavesRoomForTheOtherColumns(t *testing.T) {
	var out strings.Builder
	p := NewPage(&out)
	kinds := []waste.Share{{Kind: "oversized", Count: 1_000_000, Address: 0x7f0000000000}}
	Waste(p, waste.Result{Owners: []waste.Owner{{Field: strings.Repeat("org.acme.", 12) + "Cart.thumb", WastedBytes: 100, Kinds: kinds}}})
	if err := p.Flush(); err != nil {
		t.Fatal(err)
	}
	if row := strings.Split(out.String(), "\n")[3]; width(row) != lineWidth || !strings.Contains(row, "Cart.thumb") {
		t.Errorf("%d columns: %s", width(row), row)
	}
}
