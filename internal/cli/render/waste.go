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

// Waste writes the fields that own the wasted bytes, and then for each kind the groups that waste most.
func Waste(p *Page, r waste.Result) {
	p.Linef("%s of %s reachable is wasted (%s)", Bytes(r.WastedBytes), Bytes(r.ReachableBytes), shareOfBytes(r.WastedBytes, r.ReachableBytes))
	wasteOwners(p, r)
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
		wasteLeftOut(p, len(kind.Groups), kind.LeftOut, "values")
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

func wasteOwners(p *Page, r waste.Result) {
	if len(r.Owners) == 0 {
		return
	}
	p.Linef("")
	rows := [][]string{{"WASTED", "FIELD", "MOSTLY", "ONE AT"}}
	var widest [4]int
	for _, owner := range r.Owners {
		most := owner.Kinds[0]
		row := []string{Bytes(owner.WastedBytes), owner.Field, shareText(most), most.Address.String()}
		for i, cell := range row {
			widest[i] = max(widest[i], width(cell), len(rows[0][i]))
		}
		rows = append(rows, row)
	}
	const gaps = 3 * len("  ")
	for _, row := range rows {
		row[1] = shorten(row[1], lineWidth-gaps-widest[0]-widest[2]-widest[3])
	}
	p.Table([]Align{Right, Left, Left, Left}, rows)
	wasteLeftOut(p, len(r.Owners), r.OwnersLeftOut, "fields")
}

// shareWords has the singular and the plural for each waste.Share's Kind.
var shareWords = map[string][2]string{
	"strings": {"duplicate string", "duplicate strings"}, "arrays": {"duplicate array", "duplicate arrays"}, "boxes": {"duplicate box", "duplicate boxes"},
	"empty": {"empty collection", "empty collections"}, "oversized": {"oversized collection", "oversized collections"},
}

func shareText(s waste.Share) string {
	if s.Count == 1 {
		return "1 " + shareWords[s.Kind][0]
	}
	return Thousands(s.Count) + " " + shareWords[s.Kind][1]
}

func wasteLeftOut(p *Page, shown, leftOut int, what string) {
	if shown+leftOut <= waste.MaxGroups {
		p.LeftOut(leftOut, what)
	} else {
		p.Linef("... and %s more %s (--top 0 shows the first %s)", Thousands(leftOut), what, Thousands(waste.MaxGroups))
	}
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
