package gc

import (
	"math/rand/v2"
	"testing"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

func TestCutTLABsRemovesExactlyTheTails(t *testing.T) {
	type use struct{ used, inTLAB bool }
	const size = 400
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(n int) target.Address { return target.Address(random.IntN(n)) }
	for round := range 2000 {
		var spans []span
		var tlabs []hotspot.TLAB
		var want, got [2 * size]use
		for at := upTo(9); at < size; at = spans[len(spans)-1].End + upTo(3) {
			spans = append(spans, span{Range: target.Range{Start: at, End: at + 1 + upTo(80)}})
		}
		for at := upTo(9); at < size; at = tlabs[len(tlabs)-1].End + upTo(3)*upTo(9) {
			top := at + upTo(9)
			tlabs = append(tlabs, hotspot.TLAB{Start: at, Top: top, End: top + 1 + upTo(9)})
		}
		for _, s := range spans {
			for a := s.Start; a < s.End; a++ {
				want[a].used = true
			}
			for _, b := range tlabs {
				for a := b.Start; a < b.End && b.Start >= s.Start && b.End <= s.End; a++ {
					want[a] = use{a < b.Top, a < b.Top}
				}
			}
		}
		random.Shuffle(len(tlabs), func(i, j int) { tlabs[i], tlabs[j] = tlabs[j], tlabs[i] })
		var end target.Address
		for _, s := range cutTLABs(spans, tlabs) {
			if s.Start < end || s.End <= s.Start || s.inTLAB && !s.fresh {
				t.Fatalf("round %d: %+v is empty, out of order, or a TLAB that is not fresh", round, s)
			}
			for end = s.Start; end < s.End; end++ {
				got[end] = use{true, s.inTLAB}
			}
		}
		if got != want {
			t.Fatalf("round %d: wrong cut of %v by %v", round, spans, tlabs)
		}
	}
}
