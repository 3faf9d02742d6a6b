package render

import (
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/suspects"
	"github.com/jsa-tools/jsa/internal/remedy"
)

// Summarise gives each suspect of a result its Summary.
func Summarise(r suspects.Result) {
	for _, list := range [][]suspects.Suspect{r.Suspects, r.Excused} {
		for i, s := range list {
			list[i].Summary = strings.Join(Verdict(s, r.Total), " ")
		}
	}
}

// Excuses says why a pile is no suspect.
var Excuses = map[suspects.Excuse]string{
	suspects.Bounded:   "It is bounded.",
	suspects.Immutable: "It is immutable.",
	suspects.Storage:   "The JDK or a library keeps that by design.",
	suspects.PerThread: "There is only a little for each thread.",
	suspects.Several:   "It is one of several of about this size.",
	suspects.Arrays:    "A few large arrays are no pile.",
}

// NextStep returns the arguments of the command that shows more of a suspect, but for its target.
func NextStep(s suspects.Suspect) []string {
	switch s.Kind {
	case suspects.Threads:
		return []string{"stack", "--group"}
	case suspects.Finalizers:
		return []string{"stack"}
	case suspects.Native:
		return []string{"inspect", s.Expr}
	case suspects.Loader:
		return []string{"path", s.Example.String()}
	case suspects.ThreadLocal, suspects.Instances:
		if s.Shared {
			return []string{"referrers", s.Example.String()}
		} else if strings.ContainsAny(s.Class, "*[") || strings.HasPrefix(s.Class, "java.") {
			return []string{"path", s.Example.String()}
		}
		return []string{"path", s.Class}
	}
	return []string{"retained", "--under", s.Expr}
}

// Suspects writes the verdict on a target. Its commands are for the shell if inShell is set.
func Suspects(p *Page, r suspects.Result, targetName string, inShell bool) {
	command := func(words ...string) string {
		if !inShell {
			words = append(append([]string{"jsa"}, words...), targetName)
		}
		return remedy.CommandLine(words)
	}
	outOfMemory(p, r.OutOfMemory)
	suspectsHeading(p, r)
	for i, s := range r.Suspects {
		sentences, next := Verdict(s, r.Total), NextStep(s)
		p.Linef("")
		p.Linef("%d. %s", i+1, sentences[0])
		paragraph(p, sentences[1:])
		if path := suspectPath(s); path != "" {
			p.Linef("   Path: %s", path)
		}
		p.Linef("   More: %s", command(next...))
	}
	if len(r.Excused) > 0 {
		p.Linef("")
		p.Linef("Left out, as usual in a healthy JVM:")
	}
	for _, s := range r.Excused {
		paragraph(p, []string{Verdict(s, r.Total)[0], Excuses[s.Excuse]})
	}
	if len(r.Suspects) == 0 && r.Earlier == nil {
		p.Linef("")
		p.Linef("A slow leak shows only in a comparison. Take a snapshot now, and later give suspects both targets.")
	}
}

// suspectPath is empty where the verdict or the next step has said it all.
func suspectPath(s suspects.Suspect) string {
	path := s.Path.String()
	if s.Kind == suspects.Threads || s.Kind == suspects.Finalizers || path == s.Field || slices.Contains(NextStep(s), path) {
		return ""
	} else if s.Conservative {
		return path + " (conservative)"
	}
	return path
}

func suspectsHeading(p *Page, r suspects.Result) {
	found := "No suspects"
	if len(r.Suspects) > 0 {
		found = counted(int64(len(r.Suspects)), "suspect", "suspects")
	}
	if r.Earlier == nil {
		p.Linef("%s in %s of live objects.", found, Bytes(r.Total))
	} else {
		p.Linef("%s by growth. The live objects went from %s to %s.", found, Bytes(*r.Earlier), Bytes(r.Total))
	}
	if r.Full && r.OutOfMemory == nil {
		p.Linef("The heap is nearly full, so bounded caches and the like count too.")
	}
}

// paragraph writes as many sentences on a line as fit.
func paragraph(p *Page, sentences []string) {
	const indent, width = "   ", 120
	for len(sentences) > 0 {
		line := indent + sentences[0]
		for sentences = sentences[1:]; len(sentences) > 0 && len(line)+1+len(sentences[0]) <= width; sentences = sentences[1:] {
			line += " " + sentences[0]
		}
		p.Linef("%s", line)
	}
}
