package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/target"
)

// Retained writes a table of holders, with each level indented under the last.
func Retained(p *Page, tree holders.Tree) {
	outOfMemory(p, tree.OutOfMemory)
	whole, strong := tree.Total, Bytes(tree.Total-tree.Finalizable)
	if tree.Under != nil {
		whole = tree.Under.Retained
	}
	switch under := tree.Under; {
	case under != nil && under.Finalizable:
		underLine(p, *under, "the "+Bytes(tree.Finalizable)+" that waits for the finalizer")
	case under != nil:
		underLine(p, *under, strong)
	case tree.NotStrong > 0:
		p.Linef("%s strongly held, and %s more by soft references", strong, Bytes(tree.NotStrong))
	default:
		p.Linef("%s strongly held", strong)
	}
	if tree.Under == nil && tree.Finalizable > 0 {
		p.Linef("%s waits for the finalizer, %s of it in its queue", Bytes(tree.Finalizable), Bytes(tree.Queued))
	}
	if len(tree.Holders) == 0 {
		return
	}
	table := holderTable{[][]string{{"RETAINED", "SHARE", "HOLDER"}}, whole}
	table.add(tree.Holders, "")
	p.Table([]Align{Right, Right, Left}, table.rows)
	p.LeftOut(tree.LeftOut, "holders")
	if anyUnopened(tree.Holders) {
		p.Linef("A holder with … is too small to be opened here (--under opens it)")
	}
}

func underLine(p *Page, h holders.Holder, whole string) {
	rest := fmt.Sprintf(" (%s) retains %s of %s", holderKind(h), Bytes(h.Retained), whole)
	p.Linef("%s%s", shorten(h.Path.String(), max(lineWidth-width(rest), lineWidth/3)), rest)
}

const waitsForFinalizer = " (waits for the finalizer)"

func anyUnopened(level []holders.Holder) bool {
	return slices.ContainsFunc(level, func(h holders.Holder) bool { return h.Unopened || anyUnopened(h.Holders) })
}

const (
	lineWidth = 120
	// holderWidth is what the columns of numbers leave.
	holderWidth = lineWidth - len("1023.9 MB  SHARE  ")
)

// holderTable keeps the path out of a column of its own, since one long path would push all others off the screen.
type holderTable struct {
	rows  [][]string
	whole target.Size
}

// inner returns the object inside a holder that has so much of it as to take its row, or else the holder.
func inner(h holders.Holder) (_ holders.Holder, mostly []holders.Holder) {
	if len(h.Mostly) == 0 || h.Mostly[0].Count > 1 || h.Mostly[0].Field == "" || h.Mostly[0].Retained < h.Retained/20*19 {
		return h, h.Mostly
	}
	in := h.Mostly[0]
	if in.Step != "" && h.Step != "" {
		in.Step = h.Step + in.Step
	} else {
		in.Step = ""
	}
	return in, h.Mostly[1:]
}

func (t *holderTable) add(level []holders.Holder, indent string) {
	level = slices.Clone(level)
	for i, h := range level {
		level[i], h.Mostly = inner(h)
		level[i].Mostly = h.Mostly
	}
	slices.SortStableFunc(level, func(a, b holders.Holder) int { return cmp.Compare(b.Retained, a.Retained) })
	for _, h := range level {
		t.addRow(h, indent)
		for i, part := range h.Mostly {
			t.addRow(part, indent+strings.Repeat("  ", i+1))
		}
		t.add(h.Holders, indent+"  ")
		if h.LeftOut > 0 {
			t.rows = append(t.rows, []string{"", "", fmt.Sprintf("%s  … and %s more", indent, Thousands(h.LeftOut))})
		}
	}
}

// addRow puts the route on a line of its own if it does not fit behind the rest.
func (t *holderTable) addRow(h holders.Holder, indent string) {
	room, notes, kind := holderWidth-len(indent), holderNotes(h, indent == ""), "  "+holderKind(h)
	var text, below string
	switch {
	case h.Count > 1:
		text = sumRow(h, room-width(notes))
	case h.Step != "":
		text = addressed(h, h.Step, kind, room-width(notes))
	case h.Field == "" || strings.HasSuffix(h.Path.String(), h.Field):
		text = route(h, kind, room-width(notes))
	default:
		text = shorten(h.Field+kind, room-width(notes))
		if via := "  via " + route(h, "", math.MaxInt); width(text+notes+via) <= room {
			notes += via
		} else {
			below = "    via " + route(h, "", room-len("    via "))
		}
	}
	share := fmt.Sprintf("%.0f%%", 100*float64(h.Retained)/float64(t.whole))
	if t.rows = append(t.rows, []string{Bytes(h.Retained), share, indent + shorten(text+notes, room)}); below != "" {
		t.rows = append(t.rows, []string{"", "", indent + below})
	}
}

// sumRow takes one line, since its path is only an example.
func sumRow(h holders.Holder, room int) string {
	lead := func(class string) string { return shorten(Thousands(h.Count)+" × "+class, room/2) + ", such as " }
	if whole := lead(h.SourceClass) + route(h, "", math.MaxInt); h.Step == "" && width(whole) <= room {
		return whole
	}
	text := lead(holders.SimpleName(h.SourceClass))
	return text + addressed(h, cmp.Or(h.Step, h.Field, h.Path.String()), "", room-width(text))
}

// route returns a holder's path and some text after it. It adds the address unless the path fits and can be typed back.
func route(h holders.Holder, after string, room int) string {
	path := h.Path.String()
	if h.Expr == path && width(path+after) <= room {
		return path + after
	}
	// The package says least.
	if full := addressed(h, path, after, math.MaxInt); width(full) > room && h.Path.Owner == "" && len(h.Path.Steps) > 1 {
		path = holders.SimpleName(h.Path.Steps[0]) + strings.TrimPrefix(path, h.Path.Steps[0])
	}
	return addressed(h, path, after, room)
}

func addressed(h holders.Holder, name, after string, room int) string {
	at := " at " + h.Address.String()
	after = shorten(after, max(room/3, room-width(name+at))) + at
	return shorten(name, room-width(after)) + after
}

func holderNotes(h holders.Holder, top bool) (notes string) {
	if h.Finalizable && top {
		notes += waitsForFinalizer
	}
	if h.Unopened {
		notes += " …"
	}
	if h.Conservative {
		notes += " (conservative)"
	} else if h.AlsoOnStack && top {
		notes += " (a stack refers to it too)"
	}
	return notes
}

func width(text string) int { return uniseg.StringWidth(Safe(text)) }

// shorten cuts the middle out of a text that is too wide. Its end says more than its start.
func shorten(text string, room int) string {
	if width(text) <= room {
		return text
	}
	runes := []rune(text)
	for keep := min(room, len(runes)) - 1; keep > 0; keep-- {
		if short := string(runes[:keep*2/5]) + "…" + string(runes[len(runes)-(keep-keep*2/5):]); width(short) <= room {
			return short
		}
	}
	return "…"
}

func holderKind(h holders.Holder) string {
	kind := holders.SimpleName(h.SourceClass)
	switch {
	case h.Entries == nil:
		return kind
	case h.EntriesAtLeast:
		return kind + ", at least " + counted(int64(*h.Entries), "entry", "entries")
	case strings.HasSuffix(kind, "[]"):
		return kind + ", " + counted(int64(*h.Entries), "element", "elements")
	}
	return kind + ", " + counted(int64(*h.Entries), "entry", "entries")
}
