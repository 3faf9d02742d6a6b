package render

import (
	"cmp"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
)

// Loaders writes a table of class loaders.
func Loaders(p *Page, list readout.Loaders) {
	rows := [][]string{{"CLASSES", "ARRAYS", "LOADER", "PARENT", "TYPE"}}
	for _, l := range list.Loaders {
		parent := "-"
		if l.Parent != 0 {
			parent = l.Parent.String()
		}
		rows = append(rows, []string{Thousands(l.Classes), Thousands(l.Arrays), l.Loader, parent, cmp.Or(l.Class, "-")})
	}
	p.Table([]Align{Right, Right, Left, Left, Left}, rows)
	p.LeftOut(list.Count-len(list.Loaders), "loaders")
}
