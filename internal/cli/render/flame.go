package render

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
)

var (
	//go:embed flame/page.html
	flamePage string
	//go:embed flame/page.css
	flameStyle string
	//go:embed flame/tree.js
	flameTreeScript string
	//go:embed flame/threads.js
	flameThreadsScript string
	//go:embed flame/paint.js
	flamePaintScript string
	//go:embed flame/controls.js
	flameControlsScript string
)

// Flame is a profile, and what its flame graph says about it.
type Flame struct {
	Source
	Stacks  *stackfile.Profile
	Outcome attach.Report
	// Title heads the page. About says what a frame's width means, and IfEmpty why there may be no stacks.
	Title, About, IfEmpty string
	// CPU is nil unless the process's CPU time was measured.
	CPU *FlameCPU
}

// FlameCPU is all of the process's CPU time, of which a graph may show little.
type FlameCPU struct {
	// Percent is 100 for each core that was kept busy.
	Percent float64
	Shares  []FlameShare
	// Caveat is set if the graph lacks much of it. Verdict says where it went, with commands in backquotes.
	Caveat  string
	Verdict []string
}

// FlameShare is a part of the CPU time, from 0 to 1.
type FlameShare struct {
	Name  string
	Share float64
}

// AllocationFlame describes the profile of an allocation trace.
func AllocationFlame(source Source, stacks *stackfile.Profile, outcome attach.Report, exact bool) Flame {
	about := "A frame is as wide as the bytes that were allocated in it and in all that it called, with the class at the bottom. These are estimates, and count garbage too."
	if exact {
		about = "A class is as wide as the bytes that were allocated, garbage too. An exact count has no stacks and no threads: leave out --exact to get them."
	}
	return Flame{Source: source, Stacks: stacks, Outcome: outcome, Title: "Allocations", About: about, IfEmpty: "No allocated bytes were seen: trace for longer, while the JVM is at work."}
}

// Write writes the stacks in any format. As HTML they are a page that needs nothing else.
func (f Flame) Write(w io.Writer, options stackfile.Options) error {
	if options.Format != stackfile.HTML {
		return f.Stacks.Write(w, options)
	}
	f.Outcome.Warnings, f.Outcome.Notes = adviseAll(f.Outcome.Warnings, f.PID), adviseAll(f.Outcome.Notes, f.PID)
	page, err := htmlTemplate("profile").Funcs(template.FuncMap{
		"percent": tenthsOfPercent, "split": strings.Split,
		"length": func(d time.Duration) time.Duration { return d.Round(100 * time.Millisecond) },
	}).Parse(flamePage)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		Flame
		htmlAssets
		Data flameData
	}{f, assetsWith(flameStyle, flameTreeScript+flameThreadsScript+flamePaintScript+flameControlsScript), flameDataOf(f.Stacks.Tree())})
}

// flameData is what flame/tree.js reads.
type flameData struct {
	Unit string `json:"unit"`
	// Names and Kinds describe the functions.
	Names []string `json:"names"`
	Kinds []string `json:"kinds"`
	// Pools has the name of each thread's pool.
	Threads []string `json:"threads"`
	Pools   []string `json:"pools"`
	// Branches has, for one after another: the thread, the value, the number of shared calls, the number of other calls, and those.
	Branches []int64 `json:"branches"`
}

func flameDataOf(tree stackfile.Tree) flameData {
	kinds := [...]string{stackfile.Mark: "mark", stackfile.Java: "java", stackfile.Native: "native", stackfile.Stub: "stub", stackfile.Allocated: "class"}
	data := flameData{Unit: tree.Measure.Unit}
	for _, f := range tree.Functions {
		data.Names, data.Kinds = append(data.Names, Safe(f.Function)), append(data.Kinds, kinds[f.Kind])
	}
	for _, name := range tree.Threads {
		name = cmp.Or(name, stackfile.NoThread)
		data.Threads, data.Pools = append(data.Threads, Safe(name)), append(data.Pools, Safe(holders.PoolName(name)))
	}
	for _, b := range tree.Branches {
		data.Branches = append(data.Branches, int64(b.Thread), b.Value, int64(b.Shared), int64(len(b.Calls)))
		for _, function := range b.Calls {
			data.Branches = append(data.Branches, int64(function))
		}
	}
	return data
}
