//go:build !filesonly

package render

import (
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/trace"
)

// ProbeList is the result of `jsa probes`.
type ProbeList struct {
	Probes []trace.Probe `json:"probes"`
}

// Probes writes a table of probes, and whether each will fire.
func Probes(p *Page, list ProbeList) {
	rows := [][]string{{"PROBE", "FIRES", "ARGUMENTS"}}
	for _, probe := range list.Probes {
		fires := "no: not in this build"
		switch {
		case probe.Available:
			fires = "yes, from " + string(probe.Source)
		case probe.Flag != "":
			fires = "no: needs -XX:+" + probe.Flag
		}
		rows = append(rows, []string{probe.Provider + ":" + probe.Name, fires, strings.Join(probe.Arguments, ", ")})
	}
	p.Table([]Align{Left, Left, Left}, rows)
}
