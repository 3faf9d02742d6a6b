package render

import (
	"fmt"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/waste"
	"github.com/jsa-tools/jsa/target"
)

type duplicateKind struct {
	Name string
	waste.Duplicates
}

// Waste writes the wasted bytes of each kind, and the groups that waste most.
func Waste(p *Page, r waste.Result) {
	p.Linef("%s of %s reachable is wasted (%s)", Bytes(r.WastedBytes), Bytes(r.ReachableBytes), shareOfBytes(r.WastedBytes, r.ReachableBytes))
	for _, kind := range []duplicateKind{{"strings", r.Strings}, {"primitive arrays", r.Arrays}, {"boxes", r.Boxes}} {
		p.Linef("")
		p.Linef("Duplicate %s: %s in %s surplus copies", kind.Name, Bytes(kind.WastedBytes), Thousands(kind.Surplus))
		rows := [][]string{{"WASTED", "COPIES", "ONE AT", "VALUE"}}
		for _, g := range kind.Groups {
			rows = append(rows, []string{Bytes(g.WastedBytes), Thousands(g.Copies), g.Address.String(), duplicateValue(g)})
		}
		if len(rows) > 1 {
			p.Table([]Align{Right, Right, Left, Left}, rows)
		}
		if len(kind.Groups)+kind.LeftOut <= waste.MaxGroups {
			p.LeftOut(kind.LeftOut, "values")
		} else {
			p.Linef("... and %s more values (--top 0 shows the first %s)", Thousands(kind.LeftOut), Thousands(waste.MaxGroups))
		}
	}
	p.Linef("")
	p.Linef("Empty or oversized collections: %s in %s", Bytes(r.Collections.WastedBytes), Thousands(r.Collections.Count))
	rows := [][]string{{"WASTED", "COUNT", "PROBLEM", "CLASS", "WORST"}}
	for _, g := range r.Collections.Groups {
		worst := g.Worst.Address.String()
		if g.Worst.Capacity > 0 {
			worst += fmt.Sprintf(", %s in %s slots", Thousands(g.Worst.Size), Thousands(g.Worst.Capacity))
		}
		rows = append(rows, []string{Bytes(g.WastedBytes), Thousands(g.Count), g.Problem, g.Class, worst})
	}
	if len(rows) > 1 {
		p.Table([]Align{Right, Right, Left, Left, Left}, rows)
	}
	p.LeftOut(r.Collections.LeftOut, "groups")
}

// duplicateValue writes a group's value much as Java source would. It is not yet Safe.
func duplicateValue(g waste.Group) string {
	element, isArray := strings.CutSuffix(g.SourceName, "[]")
	switch {
	case isArray && g.Cut:
		return fmt.Sprintf("%s[%d] {%s, …}", element, g.Length, g.Value)
	case isArray:
		return fmt.Sprintf("%s[%d] {%s}", element, g.Length, g.Value)
	case g.Class != "java.lang.String":
		return strings.TrimPrefix(g.Class, "java.lang.") + " " + g.Value
	case g.Cut:
		return fmt.Sprintf(`"%s"… (%s characters)`, g.Value, Thousands(g.Length))
	}
	return `"` + g.Value + `"`
}

// shareOfBytes writes a part of a whole as 12.5%.
func shareOfBytes(part, whole target.Size) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}
