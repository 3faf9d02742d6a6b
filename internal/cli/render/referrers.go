package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
)

const examplesPerLine = 3

// Referrers writes all that points at an object, by class and field.
func Referrers(p *Page, result holders.Referrers) {
	if !result.Reachable {
		garbage(p, result.Address.String())
		return
	}
	subject := result.SourceClass
	if result.Mirrors != "" {
		subject = "class " + result.Mirrors
	}
	p.Linef("%s to %s at %v", counted(result.References, "reference", "references"), subject, result.Address)
	if len(result.Referrers) == 0 {
		return
	}
	rows := [][]string{{"COUNT", "FROM", "AT"}}
	for _, r := range result.Referrers {
		rows = append(rows, []string{Thousands(r.References), referrerName(r), ""})
		for i, line := range exampleLines(r) {
			if i > 0 {
				rows = append(rows, make([]string, 3))
			}
			rows[len(rows)-1][2] = line
		}
	}
	p.Table([]Align{Right, Left, Left}, rows)
	p.LeftOut(result.LeftOut, "referrers")
}

func referrerName(r holders.Referrer) string {
	name := r.Root
	var remarks []string
	switch r.Kind {
	case holders.FromStatic:
		name = "static field " + r.Via
	case holders.FromField:
		name = r.SourceClass + "." + r.Via
	case holders.FromElement:
		name = strings.TrimSuffix(r.SourceClass, "[]") + r.Via
		if r.Objects < r.References {
			remarks = append(remarks, "in "+counted(r.Objects, "array", "arrays"))
		}
	case holders.FromInstance:
		name = "its instances"
	case holders.FromFrame:
		name = "frames of virtual threads"
	case holders.FromLoaderData:
		name = "classes and constants of the boot loader"
		if r.Class != "" {
			name = "classes and constants of " + r.SourceClass
		}
	case holders.FromRoot:
	}
	if r.Strength != holders.GripStrong && r.Kind != holders.FromRoot {
		remarks = append(remarks, string(r.Strength))
	}
	if r.Conservative {
		remarks = append(remarks, "conservative")
	}
	if r.Loader != "" {
		remarks = append(remarks, "loader "+r.Loader)
	}
	if len(remarks) > 0 {
		name += " (" + strings.Join(remarks, ", ") + ")"
	}
	return name
}

func exampleLines(r holders.Referrer) (lines []string) {
	var words []string
	for _, e := range r.Examples {
		word := e.Address.String()
		if e.Index != nil {
			word += fmt.Sprintf("[%d]", *e.Index)
		}
		words = append(words, word)
	}
	for line := range slices.Chunk(words, examplesPerLine) {
		lines = append(lines, strings.Join(line, " "))
	}
	if int64(len(r.Examples)) < r.Objects {
		lines[len(lines)-1] += " …"
	}
	return lines
}
