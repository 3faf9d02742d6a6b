package render

import (
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/analysis/inspect"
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
	rows, aligns := make([][]string, 1+len(list.Instances)), []Align{}
	column := func(heading string, align Align, cell func(census.Instance) string) {
		rows[0], aligns = append(rows[0], heading), append(aligns, align)
		for i, instance := range list.Instances {
			rows[1+i] = append(rows[1+i], cell(instance))
		}
	}
	column("ADDRESS", Left, func(o census.Instance) string { return o.Address.String() })
	column("SIZE", Right, func(o census.Instance) string { return Thousands(o.Size) })
	if list.Instances[0].Retained != 0 {
		column("RETAINED", Right, retainedCell)
	}
	if list.Included {
		p.Linef("")
		column("CLASS", Left, func(o census.Instance) string { return o.Class })
	}
	for i, field := range list.Instances[0].Fields {
		column(field.Name, Left, func(o census.Instance) string { return valueCell(o.Fields[i]) })
	}
	p.Table(aligns, rows)
	p.LeftOut(int(list.Count)-len(list.Instances), "instances")
}

func retainedCell(o census.Instance) string {
	if o.Retained == 0 {
		return "-"
	}
	return Thousands(o.Retained)
}

// valueCell is valueSummary without the type of a plain value, and without advice on the flags of inspect.
func valueCell(v *inspect.Value) string {
	short := *innermost(v)
	cut := short.Kind == inspect.String && short.Cut != ""
	if short.Cut = ""; short.Reading != nil {
		short.Reading = new(*short.Reading)
		cut, short.Reading.Cut = short.Reading.Cut != "", ""
	}
	text := valueSummary(&short)
	switch {
	case short.Kind == inspect.Unavailable:
		text = "-"
	case short.Kind == inspect.Box:
		text = scalarText(short.Scalar)
	case short.Reading != nil:
		text = readingText(short.Reading)
	}
	if cut {
		text += "..."
	}
	return text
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
