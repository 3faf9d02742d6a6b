package render

import (
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/census"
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
	subtypes(p, list.Subtypes)
	if len(list.Instances) == 0 {
		return
	}
	rows := [][]string{{"ADDRESS", "SIZE", ""}}
	if list.Included {
		p.Linef("")
		rows[0][2] = "CLASS"
	}
	for _, instance := range list.Instances {
		rows = append(rows, []string{instance.Address.String(), Thousands(instance.Size), instance.Class})
	}
	p.Table([]Align{Left, Right, Left}, rows)
	p.LeftOut(int(list.Count)-len(list.Instances), "instances")
}

// subtypes follows the count of a class's instances.
func subtypes(p *Page, s census.Subtypes) {
	if s.SubtypeInstances == 0 {
		return
	}
	if !s.Included {
		most := s.Classes[0]
		if most.Instances == s.SubtypeInstances {
			p.Linef("Its subclass %s has %s more", most.SourceName, Thousands(most.Instances))
		} else {
			p.Linef("Its subclasses have %s more, %s of them in %s", Thousands(s.SubtypeInstances), Thousands(most.Instances), most.SourceName)
		}
		return
	}
	rows := [][]string{{"INSTANCES", "BYTES", "SUBTYPE"}}
	for _, c := range s.Classes {
		rows = append(rows, []string{Thousands(c.Instances), Bytes(c.Bytes), c.SourceName})
	}
	p.Table([]Align{Right, Right, Left}, rows)
	p.LeftOut(s.ClassesLeftOut, "subtypes")
}
