package render

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/analysis/estimate"
	"github.com/jsa-tools/jsa/internal/analysis/report"
	"github.com/jsa-tools/jsa/internal/analysis/suspects"
	"github.com/jsa-tools/jsa/internal/analysis/waste"
	"github.com/jsa-tools/jsa/target"
)

var (
	//go:embed report/page.html
	reportPage string
	//go:embed report/page.css
	reportStyle string
	//go:embed report/treemap.js
	treemapScript string
	//go:embed report/classes.js
	classesScript string
)

// The bytes that each part of the page which grows with the JVM may take. With the rest they stay under 5 MB, for a ticket.
const (
	roomForClasses = 2_000_000
	roomForTiles   = 1_800_000
	roomForThreads = 800_000
)

// firstClasses is the rows that show until more are asked for.
const firstClasses = 25

// ReportHTML writes a page that needs nothing else.
func ReportHTML(w io.Writer, r report.Report) error {
	r.Outcome.Warnings = adviseAll(r.Outcome.Warnings, r.PID)
	page, err := htmlTemplate("report").Funcs(template.FuncMap{
		"bytes": Bytes, "percent": shareOfBytes, "count": Thousands[int64], "number": Thousands[int], "signed": signedBytes,
		"dumpSizes": dumpSizes, "pointers": describePointers, "change": sizeChange, "remark": modeRemark, "milliseconds": milliseconds, "join": strings.Join,
		"excused": func(s suspects.Suspect) string {
			return Safe(Verdict(s, r.Suspects.Total)[0] + " " + Excuses[s.Excuse])
		},
		"wasteShare": shareText, "sourceName": heap.SourceName, "counted": func(n int, one, many string) string { return counted(int64(n), one, many) },
		"size":   func(n int64) string { return Bytes(target.Size(n)) },
		"negate": func(n int64) int64 { return -n },
		"uptime": func(ms int64) time.Duration { return (time.Duration(ms) * time.Millisecond).Round(time.Second) },
		"value": func(g waste.Group) string {
			if r.Disclosure.HoldsValues() {
				return Safe(duplicateValue(g))
			} else if g.Length == 0 {
				return Safe(g.SourceName)
			}
			return Safe(g.SourceName + " of length " + Thousands(g.Length))
		},
	}).Parse(reportPage)
	if err != nil {
		return err
	}
	_, best := smallestModes(r.Estimate.Modes)
	modes := slices.SortedStableFunc(slices.Values(r.Estimate.Modes), func(a, b estimate.Mode) int { return cmp.Compare(b.Saved, a.Saved) })
	larger := slices.IndexFunc(modes, func(m estimate.Mode) bool { return m.Saved < 0 })
	if larger < 0 {
		larger = len(modes)
	}
	r.Histogram = fitClasses(r.Histogram)
	return page.Execute(w, struct {
		report.Report
		htmlAssets
		Tree       tile
		Duplicates []duplicateKind
		Best       estimate.Mode
		// Modes is those that are no larger than the current one, and LargerModes the others. Each has the smallest first.
		Modes, LargerModes []estimate.Mode
		FirstClasses       int
		Cards              []suspectCard
		Stacks             threadSection
		RSS                *memorySection
	}{
		Report: r, htmlAssets: assetsWith(reportStyle, treemapScript+classesScript), Best: best, RSS: memorySectionOf(r.Memory),
		Cards: suspectCards(r.Suspects), Tree: fitTiles(r.Holders), Stacks: threadSectionOf(r.Threads), Modes: modes[:larger], LargerModes: modes[larger:], FirstClasses: firstClasses,
		Duplicates: []duplicateKind{{"strings", r.Waste.Strings}, {"primitive arrays", r.Waste.Arrays}, {"boxes", r.Waste.Boxes}},
	})
}

// fitClasses leaves out the smallest classes if there is no room for all.
func fitClasses(h census.Histogram) census.Histogram {
	const markup = 80
	room := roomForClasses
	for i, row := range h.Classes {
		if room -= markup + len(template.HTMLEscapeString(Safe(row.Name))); room < 0 {
			h.Classes, h.LeftOut = h.Classes[:i], len(h.Classes)-i
			break
		}
	}
	return h
}
