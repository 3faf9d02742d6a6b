package render

import (
	"fmt"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
)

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
	// What holds a class is seldom to blame for what its static field holds.
	for i := 1; i < len(path.Steps); i++ {
		if class := path.Steps[i-1].Mirrors; class != "" && strings.HasPrefix(path.Steps[i].Via, class+".") {
			line = lead + " static field " + path.Steps[i].Via + ", whose class is held by " + path.Root
		}
	}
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
