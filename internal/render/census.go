package render

import (
	"strings"

	"github.com/jsa-tools/jsa/internal/census"
)

// Histogram writes the table of `jmap -histo`, in the form of the target's JDK.
func Histogram(p *Page, h census.Histogram) {
	const heading = " num     #instances         #bytes  class name"
	if h.Release <= 8 {
		p.Linef("")
		p.Linef(heading)
		p.Linef("%s", strings.Repeat("-", len(heading)))
	} else {
		const modular = heading + " (module)"
		p.Linef(modular)
		p.Linef("%s", strings.Repeat("-", len(modular)))
	}
	for i, row := range h.Classes {
		name := row.Name
		if row.Module != "" {
			name += " (" + row.Module + ")"
		}
		p.Linef("%4d: %13d  %13d  %s", i+1, row.Instances, row.Bytes, name)
	}
	p.LeftOut(h.LeftOut, "classes")
	p.Linef("Total %13d  %13d", h.TotalInstances, h.TotalBytes)
}

// Instances writes a list of objects.
func Instances(p *Page, list census.Instances) {
	p.Linef("%s: %s instances, %s", list.Class, Thousands(list.Count), Bytes(list.Bytes))
	if len(list.Instances) == 0 {
		return
	}
	rows := [][]string{{"ADDRESS", "SIZE"}}
	for _, instance := range list.Instances {
		rows = append(rows, []string{instance.Address.String(), Thousands(instance.Size)})
	}
	p.Table([]Align{Left, Right}, rows)
	p.LeftOut(int(list.Count)-len(list.Instances), "instances")
}
