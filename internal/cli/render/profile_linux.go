//go:build !filesonly

package render

import (
	"fmt"

	"github.com/jsa-tools/jsa/internal/analysis/profile"
)

// Profiled is a profile that has been written. Its methods may have been cut to the top ones.
type Profiled struct {
	Written
	profile.Result
	LeftOut int `json:"-"`
}

// Profile shows the top methods, and what the profile cost.
func Profile(p *Page, r Profiled) {
	percent := func(n int64) string { return fmt.Sprintf("%.1f%%", 100*float64(n)/float64(r.Samples)) }
	rows := [][]string{{"SELF", "TOTAL", "METHOD"}}
	for _, m := range r.Methods {
		rows = append(rows, []string{percent(m.Self), percent(m.Total), m.Name})
	}
	if r.Samples > 0 {
		p.Table([]Align{Right, Right, Left}, rows)
		p.LeftOut(r.LeftOut, "methods")
		p.Linef("")
	} else if !r.Wall && r.Lost == 0 {
		p.Linef("no thread was running Java code: --wall samples those that wait as well")
	}
	p.Linef("%s samples in %.1f s (%.0f rounds a second, %s lost); the JVM was paused for %.2f%% of that time, as an average over the threads that were stopped",
		Thousands(r.Samples), r.Seconds, float64(r.Rounds)/r.Seconds, Thousands(r.Lost), 100*r.PausedShare)
	WrittenFile(p, r.Written)
}
