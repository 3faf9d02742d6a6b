package render

import "github.com/jsa-tools/jsa/internal/analysis/readout"

// Classes writes a table of loaded classes.
func Classes(p *Page, list readout.Classes) {
	rows := [][]string{{"ADDRESS", "SIZE", "LOADER", "NAME"}}
	for _, c := range list.Classes {
		size := "-"
		if c.InstanceSize != 0 {
			size = Thousands(c.InstanceSize)
		}
		rows = append(rows, []string{c.Address.String(), size, c.Loader, c.Name})
	}
	p.Table([]Align{Left, Right, Left, Left}, rows)
	p.LeftOut(list.Count-len(list.Classes), "classes")
}
