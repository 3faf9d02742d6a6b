package render

import (
	"cmp"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
)

// Loaders writes a table of class loaders, with at most top rows unless that is 0.
func Loaders(p *Page, list readout.Loaders, top int) {
	shown, _ := Top(list.Rows, top)
	rows, rest := [][]string{{"CLASSES", "ARRAYS", "METASPACE", "ID", "LOADER", "PARENT", "TYPE"}}, list.Count
	for _, l := range shown {
		space, id, name, parent := "-", l.ID.String(), l.Loader.Loader, "-"
		if l.Metaspace != nil {
			space = Bytes(*l.Metaspace)
		}
		if l.ID == 0 {
			id = "-"
		}
		if l.Parent != 0 {
			parent = l.Parent.String()
		}
		if rest -= l.Count; l.Count > 1 {
			name = Thousands(l.Count) + " loaders"
		}
		rows = append(rows, []string{Thousands(l.Classes), Thousands(l.Arrays), space, id, name, parent, cmp.Or(l.Class, "-")})
	}
	p.Table([]Align{Right, Right, Right, Left, Left, Left, Left}, rows)
	p.LeftOut(rest, "loaders")
}
