//go:build !filesonly

package render

import (
	"cmp"

	"github.com/jsa-tools/jsa/internal/analysis/discover"
)

// AdviseProcesses puts flags and commands in each JVM's problem.
func AdviseProcesses(list discover.List) {
	for i, j := range list.JVMs {
		list.JVMs[i].Problem = Advise(j.Problem, j.PID)
	}
}

// Processes writes a table of JVMs.
func Processes(p *Page, list discover.List) {
	rows := [][]string{{"PID", "USER", "VERSION", "COLLECTOR", "PROGRAM"}}
	for _, j := range list.JVMs {
		rows = append(rows, []string{j.PID.String(), j.User, cmp.Or(j.JavaVersion, "?"), cmp.Or(string(j.Collector), "?"), cmp.Or(j.Program, j.Command)})
	}
	p.Table([]Align{Right, Left, Left, Left, Left}, rows)
}

// PIDs writes one pid on each line.
func PIDs(p *Page, list discover.List) {
	for _, j := range list.JVMs {
		p.Linef("%d", j.PID)
	}
}
