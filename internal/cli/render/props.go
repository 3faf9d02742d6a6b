package render

import (
	"maps"
	"slices"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
)

// Properties writes name=value lines, in order of name.
func Properties(p *Page, list readout.Properties) {
	for _, name := range slices.Sorted(maps.Keys(list.Properties)) {
		p.Linef("%s=%s", name, list.Properties[name])
	}
}
