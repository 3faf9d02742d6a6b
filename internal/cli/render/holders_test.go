package render

import (
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
)

func TestUnderComparesWithTheTotalThatRetainedStates(t *testing.T) {
	for want, under := range map[string]*holders.Holder{
		"700 B strongly held\n":                                     nil,
		"retains 100 B of 700 B\n":                                  {Retained: 100},
		"retains 100 B of the 300 B that waits for the finalizer\n": {Retained: 100, Finalizable: true},
	} {
		var out strings.Builder
		page := NewPage(&out)
		Retained(page, holders.Tree{Total: 1000, Finalizable: 300, Under: under})
		if err := page.Flush(); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("want %q in %q: %v", want, &out, err)
		}
	}
}
