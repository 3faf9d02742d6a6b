package render

import (
	"regexp"
	"strings"
	"sync"

	"github.com/jsa-tools/jsa/internal/analysis/query"
)

// Query prints rows as a table. A column that has only numbers goes right.
func Query(p *Page, r query.Result) {
	columns, rows := make([]Align, len(r.Columns)), [][]string{r.Columns}
	for i := range columns {
		columns[i] = Right
	}
	for _, row := range r.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = cell.String(); cell.Kind == query.Text {
				columns[i] = Left
			}
		}
		rows = append(rows, cells)
	}
	if p.Table(columns, rows); len(r.Rows) == 0 {
		p.Linef("(no rows)")
	}
}

// QueryCSV prints rows as in RFC 4180. Each text is in quotes, so that an empty one differs from NULL.
func QueryCSV(p *Page, r query.Result) {
	cells := make([]string, len(r.Columns))
	for i, name := range r.Columns {
		cells[i] = csvText(name)
	}
	_, _ = p.out.WriteString(strings.Join(cells, ",") + "\n")
	for _, row := range r.Rows {
		for i, cell := range row {
			switch cell.Kind {
			case query.Null:
				cells[i] = ""
			case query.Text:
				cells[i] = csvText(cell.Text)
			default:
				cells[i] = cell.String()
			}
		}
		_, _ = p.out.WriteString(strings.Join(cells, ",") + "\n")
	}
}

// formulaStart finds where a spreadsheet may begin a formula: at the start of a cell, and, in one
// that splits at semicolons and so misses the quotes, after a semicolon or a line's end.
var formulaStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[;\n])([\s\p{Zs}"]*[-=+@－＝＋＠])`) })

func csvText(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Safe(line)
	}
	if text = strings.Join(lines, "\n"); strings.ContainsAny(text, "-=+@－＝＋＠") {
		text = formulaStart().ReplaceAllString(text, "$1'$2")
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}
