package render

import (
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/suspects"
	"github.com/jsa-tools/jsa/internal/remedy"
)

// suspectCard is a suspect as the page shows it, in the words of `suspects`. Its text is Safe.
type suspectCard struct{ Headline, Details, Path, More string }

func suspectCards(r suspects.Result) (cards []suspectCard) {
	for _, s := range r.Suspects {
		sentences := Verdict(s, r.Total)
		cards = append(cards, suspectCard{
			Headline: Safe(sentences[0]), Details: Safe(strings.Join(sentences[1:], " ")), Path: Safe(suspectPath(s)), More: commandOnTarget(NextStep(s)...),
		})
	}
	return cards
}

// commandOnTarget leaves the target open, since a page is read later and elsewhere.
func commandOnTarget(words ...string) string {
	return Safe("jsa " + remedy.CommandLine(words) + " TARGET")
}
