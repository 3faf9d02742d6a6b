//go:build !filesonly

package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/cputime"
	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/analysis/top"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/procfs"
)

// TopReading is an interval whose threads have been sorted, and perhaps pooled and cut.
type TopReading struct {
	top.Reading
	PID     procfs.PID `json:"-"`
	Order   top.Order  `json:"-"`
	Pooled  bool       `json:"-"`
	LeftOut int        `json:"-"`
}

// TopText writes an interval for a log or a pipe.
func TopText(p *Page, r TopReading) {
	for _, line := range append(topHeader(r), topAlerts(r)...) {
		p.Linef("%s", line)
	}
	columns := allTopColumns()
	p.Linef("%s", columns.heading(r.Order))
	for _, t := range r.Threads {
		p.Linef("%s", columns.figures(t)+topName(t))
	}
	p.LeftOut(r.LeftOut, "threads")
	p.Linef("")
}

// topHeader fits 80 columns.
func topHeader(r TopReading) []string {
	var kinds []string
	for _, kind := range cputime.Kinds {
		kinds = append(kinds, fmt.Sprintf("%s %.0f%%", kind, r.CPUByKind[kind]))
	}
	cpu := fmt.Sprintf("%.0f%%", r.CPUPercent)
	if r.Quota.Cores != 0 {
		cpu += fmt.Sprintf(" of %.0f%%", 100*r.Quota.Cores)
	}
	byState := r.Counts.ByState
	states := fmt.Sprintf("%s runnable, %s blocked, %s waiting",
		Thousands(byState["RUNNABLE"]), Thousands(byState["BLOCKED"]), Thousands(byState["WAITING"]+byState["TIMED_WAITING"]))
	java, rss := r.Counts.ByKind[cputime.Java], Bytes(r.RSS)
	if r.Limit != 0 {
		rss += ", " + ofLimit(r.RSS, r.Limit)
	}
	allocating := Bytes(r.AllocRate) + "/s"
	if slices.Contains(r.Alerts, top.ThreadsEnded) {
		allocating += " in live threads"
	}
	var collections string
	if n := r.GC.Collections; n != nil {
		collections = ", " + counted(int64(*n), "collection", "collections")
	}
	return []string{
		fmt.Sprintf("JVM       %d at %s, RSS %s", r.PID, r.Time.Local().Format(time.TimeOnly), rss),
		fmt.Sprintf("CPU       %s: %s", cpu, strings.Join(kinds, ", ")),
		fmt.Sprintf("Heap      %s of %s (%s), allocating %s", Bytes(r.Heap.Used), Bytes(r.Heap.Max), wholePercent(r.Heap.Used, r.Heap.Max), allocating),
		fmt.Sprintf("GC        %s of the time in pauses%s (%s)", pausedText(r.GC), collections, r.GC.Name),
		fmt.Sprintf("Threads   %s Java (%s), %s others", Thousands(java), states, Thousands(r.Counts.All-java)),
	}
}

func pausedText(c top.Collector) string {
	if c.Estimated {
		return fmt.Sprintf("about %.0f%%", c.PausedPercent)
	}
	return fmt.Sprintf("%.1f%%", c.PausedPercent)
}

// topAlerts gives each alert a line that fits 80 columns.
func topAlerts(r TopReading) (lines []string) {
	for _, alert := range r.Alerts {
		switch alert {
		case top.Suspended:
			lines = append(lines, fmt.Sprintf("! A signal has suspended the JVM: kill -CONT %d resumes it.", r.PID))
		case top.Frozen:
			lines = append(lines, "! Its cgroup has frozen the JVM: docker unpause or systemctl thaw resumes it.")
		case top.ThreadsEnded:
			lines = append(lines, fmt.Sprintf("! Threads that have ended, and so have no row, took %.0f%% of the JVM's CPU.", 100*r.EndedCPU/r.CPUPercent))
		case top.CollectorBusy:
			line := fmt.Sprintf("! The collector has %.0f%% of the JVM's CPU", 100*r.CPUByKind[cputime.GC]/max(r.CPUPercent, 0.01))
			if r.GC.PausedPercent >= 1 {
				line += fmt.Sprintf(", and pauses it %.0f%% of the time", r.GC.PausedPercent)
			}
			lines = append(lines, line+".")
		case top.HeapFull:
			lines = append(lines, fmt.Sprintf("! The heap is nearly full, even after a collection: try jsa suspects %d", r.PID))
		case top.Throttled:
			lines = append(lines, fmt.Sprintf("! The cgroup is throttling: its CPU quota of %.0f%% ran out in %.0f%% of periods.", 100*r.Quota.Cores, r.Quota.ThrottledPercent))
		}
	}
	return lines
}

// topColumn is one before the name. A negative width pushes it to the left.
type topColumn struct {
	title string
	width int
	order top.Order
	// need says which columns a narrow screen keeps longest.
	need int
	cell func(top.Thread) string
}

type topColumns []topColumn

func allTopColumns() topColumns {
	stateWords := map[string]string{"": "-", "TIMED_WAITING": "waiting", "TERMINATED": "ended"}
	unless := func(none bool, text string) string {
		if none {
			return "-"
		}
		return text
	}
	return topColumns{
		{"NID", 7, "", 1, func(t top.Thread) string { return unless(t.Members > 0, strconv.Itoa(t.NativeID)) }},
		{"CPU%", 6, top.ByCPU, 5, func(t top.Thread) string { return fmt.Sprintf("%.1f", t.CPUPercent) }},
		{"ALLOC/S", 9, top.ByAlloc, 4, func(t top.Thread) string {
			return unless(t.AllocRate == 0 && t.Kind != cputime.Java, Bytes(t.AllocRate))
		}},
		{"TIME", 7, top.ByTime, 0, func(t top.Thread) string { return cpuTime(t.CPUSeconds) }},
		{"KIND", -8, "", 3, func(t top.Thread) string { return string(t.Kind) }},
		{"STATE", -8, "", 2, func(t top.Thread) string { return cmp.Or(stateWords[t.State], strings.ToLower(t.State)) }},
	}
}

// heading marks the column that is sorted by.
func (columns topColumns) heading(order top.Order) (line string) {
	marks := map[top.Order]string{order: ">"}
	for _, c := range columns {
		line += fmt.Sprintf("%*s ", c.width, marks[c.order]+c.title)
	}
	return line + marks[top.ByName] + "NAME"
}

func (columns topColumns) figures(t top.Thread) (line string) {
	for _, c := range columns {
		line += fmt.Sprintf("%*s ", c.width, c.cell(t))
	}
	return line
}

// within gives up columns until the name has room, but not that of CPU or the one that is sorted by.
func (columns topColumns) within(width int, order top.Order) topColumns {
	const nameRoom, needOfCPU = 36, 5
	for need := 0; need < needOfCPU && len(columns.figures(top.Thread{}))+nameRoom > width; need++ {
		columns = slices.DeleteFunc(columns, func(c topColumn) bool { return c.need == need && c.order != order })
	}
	return columns
}

func topName(t top.Thread) string {
	if t.Members > 0 {
		return fmt.Sprintf("%s (%s)", t.Name, Thousands(t.Members))
	}
	return t.Name
}

func cpuTime(seconds float64) string {
	switch whole := int(seconds); {
	case whole < 60:
		return fmt.Sprintf("%.2fs", seconds)
	case whole < 3600:
		return fmt.Sprintf("%dm%02ds", whole/60, whole%60)
	case whole < 100*3600:
		return fmt.Sprintf("%dh%02dm", whole/3600, whole/60%60)
	default:
		return fmt.Sprintf("%dh", whole/3600)
	}
}

// sampledFrame leaves out the package if there is no room for it.
func sampledFrame(f stackfile.Frame, room int) string {
	switch {
	case f.Kind != stackfile.Java && (f.File == "" || strings.HasPrefix(f.Function, "[")):
		return f.Function
	case f.Kind != stackfile.Java:
		return f.Function + " (" + path.Base(f.File) + ")"
	}
	source := "(" + place(&stack.Frame{File: f.File, Line: f.Line}) + ")"
	if parts := strings.Split(f.Function, "."); len(parts) > 2 && width(f.Function+source) > room {
		return "…" + strings.Join(parts[len(parts)-2:], ".") + source
	}
	return f.Function + source
}
