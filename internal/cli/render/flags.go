package render

import "github.com/jsa-tools/jsa/internal/analysis/readout"

// Flags writes a table of -XX options. The value comes last, since one can be very long.
func Flags(p *Page, list readout.Flags) {
	rows := [][]string{{"NAME", "ORIGIN", "VALUE"}}
	for _, f := range list.Flags {
		origin := string(f.Origin)
		if f.Overridden {
			origin = "command line, then " + origin
		}
		rows = append(rows, []string{f.Name, origin, f.Value.Text})
	}
	p.Table([]Align{Left, Left, Left}, rows)
}
