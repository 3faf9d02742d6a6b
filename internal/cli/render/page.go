// Package render formats results as text and JSON. Text from the target is untrusted, and
// everything that this package writes has been made safe for a terminal.
package render

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"
)

// Page is text output. It keeps its first write error for Flush.
type Page struct{ out *bufio.Writer }

// NewPage returns a page that writes to w.
func NewPage(w io.Writer) *Page { return &Page{bufio.NewWriter(w)} }

// Flush writes what is left, and returns the first error.
func (p *Page) Flush() error { return p.out.Flush() }

// Linef writes one line, made Safe. Only tabs at the start of the format stay tabs.
func (p *Page) Linef(format string, args ...any) {
	rest := strings.TrimLeft(format, "\t")
	_, _ = p.out.WriteString(format[:len(format)-len(rest)] + Safe(fmt.Sprintf(rest, args...)) + "\n")
}

// LeftOut says how many rows --top has cut, if any. What names them, as in "classes".
func (p *Page) LeftOut(n int, what string) {
	if n > 0 {
		p.Linef("... and %s more %s (--top 0 shows all)", Thousands(n), what)
	}
}

// Top returns the first n rows, or all if n is 0, and how many are left out.
func Top[Row any](rows []Row, n int) (shown []Row, leftOut int) {
	if n == 0 || n >= len(rows) {
		return rows, 0
	}
	return rows[:n], len(rows) - n
}

// Align says to which side of its column a cell is pushed.
type Align bool

// Names go left and numbers right.
const (
	Left  Align = false
	Right Align = true
)

// One huge cell overflows its column, rather than widen every row.
const maxColumnWidth = 100

// Table writes rows in columns, aligned by their width on a terminal. A heading is just the
// first row. No row may have more cells than there are columns.
func (p *Page) Table(columns []Align, rows [][]string) {
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row {
			if width := uniseg.StringWidth(Safe(cell)); width <= maxColumnWidth {
				widths[i] = max(widths[i], width)
			}
		}
	}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cell = Safe(cell)
			padding := strings.Repeat(" ", max(widths[i]-uniseg.StringWidth(cell), 0))
			if cells[i] = cell + padding; columns[i] == Right {
				cells[i] = padding + cell
			}
		}
		p.Linef("%s", strings.TrimRight(strings.Join(cells, "  "), " "))
	}
}
