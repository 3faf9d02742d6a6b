package render

import (
	"fmt"
	"path"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/memory"
	"github.com/jsa-tools/jsa/internal/jvm/malloc"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
	"github.com/jsa-tools/jsa/target"
)

// partNames are for people. JSON has the kinds.
var partNames = map[regions.Kind]string{
	regions.Heap: "Java heap", regions.GC: "collector's tables", regions.Metaspace: "metaspace", regions.Code: "compiled code",
	regions.CDS: "class archive (CDS)", regions.Stacks: "thread stacks", regions.Libraries: "libraries", regions.MappedFiles: "mapped files",
	regions.MallocUsed: "malloc, in use", regions.MallocFree: "malloc, free", regions.Other: "other",
}

// Memory writes the parts of the RSS, and how they stand to the limit.
func Memory(p *Page, m memory.Result) {
	p.Table([]Align{Left, Right, Right, Left}, memoryRows(m))
	if lines := memoryRemarks(m); lines != nil {
		p.Linef("")
		for _, line := range lines {
			p.Linef("%s", line)
		}
	}
	mallocOwners(p, m.Owners)
}

// memoryRows returns the table of parts, with its heading and its total.
func memoryRows(m memory.Result) [][]string {
	rows, total := [][]string{{"PART", "RESIDENT", "SHARE", ""}}, []string{"RSS", Bytes(m.Total()), "100%", ofLimit(m.RSS, m.Limit)}
	if m.RSS == 0 {
		rows[0][1], total[0] = "SIZE", "total"
	}
	for _, part := range m.Parts {
		name, remark := partNames[part.Name], partRemark(part)
		if m.Allocator != malloc.Glibc && part.Name == regions.MallocFree {
			continue
		} else if m.Allocator != malloc.Glibc && part.Name == regions.MallocUsed {
			name, remark = "malloc ("+string(m.Allocator)+")", "in use or free, with any other anonymous memory"
		}
		rows = append(rows, []string{name, Bytes(part.Bytes()), wholePercent(part.Bytes(), m.Total()), remark})
	}
	return append(rows, total)
}

func wholePercent(part, whole target.Size) string {
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(max(whole, 1)))
}

func ofLimit(rss, limit target.Size) string {
	if limit == 0 {
		return ""
	}
	return wholePercent(rss, limit) + " of the limit of " + Bytes(limit)
}

var stackSorts = map[string]string{regions.JavaStacks: "Java", regions.NativeStacks: "other", regions.CachedStacks: "ended"}

func partRemark(part memory.Part) string {
	var remarks []string
	switch {
	case part.Name == regions.Heap && part.Max != 0:
		return fmt.Sprintf("%s used, %s committed, at most %s", Bytes(part.Used), Bytes(part.Committed), Bytes(part.Max))
	case part.Trimmable != 0:
		return "a trim would give back " + Bytes(part.Trimmable)
	case part.Name == regions.Stacks:
		for _, d := range part.Details {
			remarks = append(remarks, fmt.Sprintf("%s %s (%s)", Thousands(d.Count), stackSorts[d.Name], Bytes(d.Bytes())))
		}
	default:
		const mostNamed = 2
		for _, d := range part.Details[:min(mostNamed, len(part.Details))] {
			if d.Bytes() > part.Bytes()/10 && d.Bytes() >= 1<<20 {
				remarks = append(remarks, path.Base(d.Name)+" "+Bytes(d.Bytes()))
			}
		}
	}
	return strings.Join(remarks, ", ")
}

// memoryRemarks tells of what the RSS leaves out or overstates.
func memoryRemarks(m memory.Result) (lines []string) {
	if m.Repeated > 0 {
		lines = append(lines, fmt.Sprintf("ps and top show %s, because ZGC maps its heap several times. The limit counts it once, as this table does.", Bytes(m.KernelRSS)))
	}
	if m.Unmapped > 0 {
		lines = append(lines, "ZGC has committed "+Bytes(m.Unmapped)+" more heap, which is not in the RSS, but counts against a container's limit.")
	}
	if m.Swapped > 0 {
		lines = append(lines, Bytes(m.Swapped)+" more is swapped out.")
	}
	if m.HugeTLB > 0 {
		lines = append(lines, Bytes(m.HugeTLB)+" more is in reserved huge pages, which are in no RSS.")
	}
	if g := m.Group; g.Used > 0 {
		lines = append(lines,
			fmt.Sprintf("The cgroup has %s left: its processes hold %s, tmpfs and shared memory %s, the kernel %s.",
				Bytes(m.Limit-min(m.Limit, g.Anonymous+g.Shared+g.Kernel)), Bytes(g.Anonymous), Bytes(g.Shared), Bytes(g.Kernel)),
			fmt.Sprintf("Its %s of cached files, such as libraries and mapped files, is dropped before anything is killed.", Bytes(g.Cache)))
	}
	return lines
}
