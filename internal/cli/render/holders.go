package render

import (
	"fmt"
	"slices"
	"strings"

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
		p.Linef("%s (%s) retains %s of the %s that waits for the finalizer", under.Path, holderKind(*under), Bytes(whole), Bytes(tree.Finalizable))
	case under != nil:
		p.Linef("%s (%s) retains %s of %s", under.Path, holderKind(*under), Bytes(whole), strong)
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
	p.Table([]Align{Right, Right, Left}, holderRows([][]string{{"RETAINED", "SHARE", "HOLDER"}}, tree.Holders, whole, ""))
	p.LeftOut(tree.LeftOut, "holders")
	if anyUnopened(tree.Holders) {
		p.Linef("A holder with … is too small to be opened here (--under opens it)")
	}
}

const waitsForFinalizer = " (waits for the finalizer)"

func anyUnopened(level []holders.Holder) bool {
	return slices.ContainsFunc(level, func(h holders.Holder) bool { return h.Unopened || anyUnopened(h.Holders) })
}

// holderRows keeps the path out of a column of its own, since one long path would push all others off the screen.
func holderRows(rows [][]string, level []holders.Holder, whole target.Size, indent string) [][]string {
	for _, h := range level {
		text := h.Path.String() + "  " + holderKind(h)
		if h.Count > 1 {
			text = fmt.Sprintf("%s × %s, such as %s", Thousands(h.Count), h.SourceClass, h.Path.String())
		}
		if h.Expr != h.Path.String() {
			text += " at " + h.Address.String()
		}
		if h.Finalizable && indent == "" {
			text += waitsForFinalizer
		}
		if h.Unopened {
			text += " …"
		}
		if h.Conservative {
			text += " (conservative)"
		} else if h.AlsoOnStack {
			text += " (a stack refers to it too)"
		}
		rows = append(rows, []string{Bytes(h.Retained), fmt.Sprintf("%.0f%%", 100*float64(h.Retained)/float64(whole)), indent + text})
		rows = holderRows(rows, h.Holders, whole, indent+"  ")
		if h.LeftOut > 0 {
			rows = append(rows, []string{"", "", fmt.Sprintf("%s  … and %s more", indent, Thousands(h.LeftOut))})
		}
	}
	return rows
}

func holderKind(h holders.Holder) string {
	// A hidden class's address has no dot.
	kind := h.SourceClass[strings.LastIndexByte(h.SourceClass, '.')+1:]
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

func counted(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Thousands(n) + " " + many
}

// Footprint writes what an object reaches and retains, by class.
func Footprint(p *Page, f holders.Footprint) {
	p.Linef("%s at %v reaches %s in %s, and alone retains %s in %s", f.SourceClass, f.Address,
		Bytes(f.Reachable), counted(f.Objects, "object", "objects"), Bytes(f.Retained), Thousands(f.RetainedObjects))
	rows := [][]string{{"OBJECTS", "REACHABLE", "RETAINED", "CLASS"}}
	for _, c := range f.Classes {
		rows = append(rows, []string{Thousands(c.Objects), Bytes(c.Reachable), Bytes(c.Retained), c.SourceName})
	}
	p.Table([]Align{Right, Right, Right, Left}, rows)
	p.LeftOut(f.LeftOut, "classes")
}

// Paths writes the path to an object, or the merged paths to the instances of a class.
func Paths(p *Page, result holders.Paths) {
	if result.Class == "" {
		if result.Reachability == holders.Unreachable {
			garbage(p, result.Expr)
			return
		}
		rootPath(p, "From", result.Path)
		return
	}
	p.Linef("%s: %s", result.SourceClass, counted(result.Count, "reachable instance", "reachable instances"))
	subtypes(p, *result.Subtypes)
	for _, path := range result.Merged {
		p.Linef("")
		rootPath(p, fmt.Sprintf("%s (%s) from", Thousands(path.Instances), Bytes(path.Bytes)), path)
	}
	if result.Unlisted > 0 {
		p.Linef("")
		p.Linef("%s on other paths", counted(result.Unlisted, "instance", "instances"))
	}
	p.LeftOut(result.LeftOut, "paths")
}

func garbage(p *Page, object string) {
	p.Linef("Nothing reaches %s: it is garbage that has not been collected yet", object)
}

var weakerPaths = map[holders.Reachability]string{
	holders.Finalizer: "it waits for the finalizer",
	holders.Soft:      "only soft references reach it",
	holders.Weak:      "only weak or phantom references reach it",
}

func rootPath(p *Page, lead string, path holders.Path) {
	line := lead + " " + path.Root
	if path.Conservative {
		line += " (conservative)"
	}
	if why := weakerPaths[path.Reachability]; why != "" {
		line += ", not strongly: " + why
	}
	p.Linef("%s", line)
	var rows [][]string
	for _, step := range path.Steps {
		if step.Skipped > 0 {
			rows = append(rows, []string{"  …", "", Thousands(step.Skipped) + " steps left out"})
		}
		class := step.SourceClass
		if step.Mirrors != "" {
			class = "class " + step.Mirrors
		}
		if len(step.Repeats) > 0 {
			class += ", and on along " + strings.Join(step.Repeats, ", ")
		}
		rows = append(rows, []string{"  " + step.Via, step.Address.String(), class})
	}
	p.Table([]Align{Left, Left, Left}, rows)
}
