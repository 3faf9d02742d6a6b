package render

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/stack"
)

// threadSection is the threads as the page shows them, in the words of `stack --group`. Its text is Safe.
type threadSection struct {
	Deadlocks  []string
	Contention []string
	Groups     []threadGroup
	// LeftOut counts the threads of the groups that found no room.
	LeftOut int
}

type threadGroup struct {
	Count        int
	State, Names string
	// Place is the frame that tells most, and Waits says for whom.
	Place, Waits string
	Lines        []string
}

func threadSectionOf(dump stack.Dump) (s threadSection) {
	const mostDeadlocks = 10
	cycles, _ := Top(dump.DeadlockNames, mostDeadlocks)
	for _, cycle := range cycles {
		s.Deadlocks = append(s.Deadlocks, Safe(`"`+cycle[0]+`" waits for "`+strings.Join(slices.Concat(cycle[1:], cycle[:1]), `", which waits for "`)+`"`))
	}
	s.Contention = linesOf(dump, threadDump.contention)
	room := roomForThreads
	for _, g := range dump.Groups {
		if room > 0 {
			shown := threadGroupOf(dump, g)
			if room -= shown.size(); room > 0 {
				s.Groups = append(s.Groups, shown)
				continue
			}
		}
		s.LeftOut += g.Count
	}
	return s
}

// size is about what the group adds to the page.
func (g threadGroup) size() int {
	const markup, markupOfLine = 250, 11
	return markup + markupOfLine*len(g.Lines) + len(template.HTMLEscapeString(g.Names+g.Place+g.Waits+strings.Join(g.Lines, "")))
}

func threadGroupOf(dump stack.Dump, g stack.Group) threadGroup {
	t := cmp.Or(g.Sample.Mounted, g.Sample)
	shown := threadGroup{Count: g.Count, State: Safe(t.State), Names: Safe(someOf(g.Names, "", fewNames))}
	if f := t.Place(); f != nil {
		shown.Place = Safe(callText(f))
	}
	var owners []string
	for _, owner := range g.Owners {
		owners = append(owners, owner.Label())
	}
	if t.OutOfMemory {
		shown.Waits = "was throwing OutOfMemoryError"
	} else if owners != nil {
		shown.Waits = Safe("waiting for " + someOf(owners, `"`, fewNames))
	}
	shown.Lines = linesOf(dump, func(d threadDump) {
		d.owners = g.Owners
		if d.state(t); t != g.Sample {
			d.frames(t)
			d.Linef("The frames above are those of virtual thread #%d. Its carrier has these:", t.ID)
		}
		d.frames(g.Sample)
	})
	return shown
}

// linesOf returns what a function writes, without the middle if it is very long.
func linesOf(dump stack.Dump, write func(threadDump)) (lines []string) {
	const most = 300
	var text strings.Builder
	d := threadDump{Page: NewPage(&text), Dump: dump}
	write(d)
	_ = d.Flush()
	for line := range strings.Lines(strings.TrimSpace(text.String())) {
		lines = append(lines, strings.Trim(line, "\t\n"))
	}
	if n := len(lines); n > most {
		return slices.Replace(lines, most/2, n-most/2, fmt.Sprintf("… %s lines are left out", Thousands(n-most)))
	}
	return lines
}
