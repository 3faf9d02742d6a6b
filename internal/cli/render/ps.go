package render

import (
	"cmp"

	"github.com/jsa-tools/jsa/internal/analysis/ps"
)

// Processes writes a table of JVMs.
func Processes(p *Page, list ps.List) {
	rows := [][]string{{"PID", "USER", "VERSION", "COLLECTOR", "PROGRAM"}}
	for _, j := range list.JVMs {
		rows = append(rows, []string{j.PID.String(), j.User, cmp.Or(j.JavaVersion, "?"), cmp.Or(string(j.Collector), "?"), cmp.Or(j.Program, j.Command)})
	}
	p.Table([]Align{Right, Left, Left, Left, Left}, rows)
}

// PIDs writes one pid on each line.
func PIDs(p *Page, list ps.List) {
	for _, j := range list.JVMs {
		p.Linef("%d", j.PID)
	}
}
