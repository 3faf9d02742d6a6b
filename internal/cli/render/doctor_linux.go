//go:build !filesonly

package render

import (
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/discover"
)

// AdviseDoctor puts flags and commands in the checks and the fixes.
func AdviseDoctor(r discover.Examination) {
	for i, check := range r.Checks {
		r.Checks[i].Detail = Advise(check.Detail, r.PID)
	}
	for i, fix := range r.Fixes {
		r.Fixes[i].Advice, r.Fixes[i].Command = Advise(fix.Advice, r.PID), Advise(fix.Command, r.PID)
	}
}

// Doctor writes the checks, the commands that will work, and the fixes.
func Doctor(p *Page, r discover.Examination) {
	if r.PID == 0 {
		p.Linef("Access to a JVM of your own user (give a pid to check a real one):")
	} else {
		p.Linef("Access to process %d:", r.PID)
	}
	var rows [][]string
	for _, check := range r.Checks {
		rows = append(rows, []string{"", map[bool]string{true: "ok", false: "FAIL"}[check.OK], string(check.Name), check.Detail})
	}
	p.Table([]Align{Left, Left, Left, Left}, rows)

	works := map[bool][]string{}
	for _, command := range r.Commands {
		works[command.Works] = append(works[command.Works], command.Name)
	}
	p.Linef("")
	if len(works[true]) > 0 {
		p.Linef("Will work: %s", strings.Join(works[true], ", "))
	}
	if len(works[false]) > 0 {
		p.Linef("Will not work: %s", strings.Join(works[false], ", "))
	}
	if len(r.Fixes) > 0 {
		p.Linef("")
		p.Linef("Do one of these, the narrowest first:")
	}
	for _, fix := range r.Fixes {
		p.Linef("  - %s", fix.Advice)
		if fix.Command != "" {
			p.Linef("      %s", fix.Command)
		}
	}
}
