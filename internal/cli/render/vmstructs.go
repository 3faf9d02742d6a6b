package render

import (
	"fmt"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
)

// Tables writes each C++ type with its members, and then the constants.
func Tables(p *Page, tables readout.Tables) {
	for _, t := range tables.Types {
		heading := t.Name
		if t.Super != "" {
			heading += " : " + t.Super
		}
		if t.Size != 0 {
			heading += " (" + Thousands(t.Size) + " B)"
		}
		p.Linef("%s", heading)
		var rows [][]string
		for _, m := range t.Fields {
			place := "static " + m.Address.String()
			if !m.Static {
				place = fmt.Sprintf("+%d", *m.Offset)
			}
			rows = append(rows, []string{"  " + place, m.Name, m.Type})
		}
		p.Table([]Align{Left, Left, Left}, rows)
	}
	for _, c := range tables.Constants {
		p.Linef("%s = %s", c.Name, c.Value.Text)
	}
}
