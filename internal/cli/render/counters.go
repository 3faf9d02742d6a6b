package render

import (
	"maps"
	"slices"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
)

// Counters writes the lines of `jcmd PerfCounter.print`, in order of name.
func Counters(p *Page, list readout.Counters) {
	for _, name := range slices.Sorted(maps.Keys(list.Counters)) {
		if value := list.Counters[name]; value.IsText {
			p.Linef(`%s="%s"`, name, value.Text)
		} else {
			p.Linef("%s=%s", name, value.Text)
		}
	}
}
