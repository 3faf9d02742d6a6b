package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/heapdump"
)

// Info writes what a JVM is, and how full its spaces are.
func Info(p *Page, info readout.Info) {
	fact := func(name, value string) {
		if value != "" {
			p.Linef("%-10s %s", name, value)
		}
	}
	fact("Java", info.JavaVersion)
	fact("VM", strings.TrimSpace(info.VMName+" "+info.VMVersion))
	fact("Vendor", info.Vendor)
	fact("Collector", string(info.Collector))
	fact("Command", info.Command)
	fact("Arguments", strings.Join(info.Arguments, " "))
	if !info.Started.IsZero() && info.UptimeMS == 0 {
		fact("Started", info.Started.Format(time.RFC3339))
	} else if !info.Started.IsZero() {
		fact("Uptime", (time.Duration(info.UptimeMS)*time.Millisecond).Round(time.Second).String()+", since "+info.Started.Format(time.RFC3339))
	}
	if info.RSS != 0 {
		fact("RSS", strings.TrimSuffix(Bytes(info.RSS)+", "+ofLimit(info.RSS, info.Limit), ", "))
	}
	if info.GC != nil {
		fact("GC", collections(info.GC))
		fact("In a pause", pausing(info.GC.InProgress))
	}
	if d := info.Dump; d != nil {
		if !d.Time.IsZero() {
			fact("Dumped", d.Time.Format(time.RFC3339))
		}
		fact("Objects", Thousands(d.Objects)+", in "+Bytes(d.Bytes))
		fact("Sizes", dumpSizes(d))
		if d.OutOfMemory != nil {
			p.Linef("")
		}
		outOfMemory(p, d.OutOfMemory)
		return
	}
	rows := [][]string{{"SPACE", "USED", "COMMITTED", "MAX"}}
	add := func(indent string, s readout.Space) {
		limit := "-"
		if s.Max != 0 {
			limit = Bytes(s.Max)
		}
		if s.Name != "" {
			rows = append(rows, []string{indent + s.Name, Bytes(s.Used), Bytes(s.Committed), limit})
		}
	}
	add("", info.Heap)
	if len(info.Spaces) > 1 {
		for _, s := range info.Spaces {
			add("  ", s)
		}
	}
	add("", info.Metaspace)
	add("", info.CodeCache)
	p.Linef("")
	p.Table([]Align{Left, Right, Right, Right}, rows)
	if info.GC != nil && len(info.GC.Pauses) > 0 {
		p.Linef("")
		pauses(p, info.GC.Pauses)
	}
}

func pauseTime(ms float64) string {
	if ms < 1000 {
		return fmt.Sprintf("%.1f ms", ms)
	}
	return fmt.Sprintf("%.1f s", ms/1000)
}

func collections(c *readout.Collections) string {
	switch {
	case c.PausedMS == nil && c.Count == nil:
		return "not known, since " + c.Untimed
	case c.PausedMS == nil:
		return fmt.Sprintf("collections so far: %s. Their kinds and time are not known, since %s", Thousands(*c.Count), c.Untimed)
	case c.Percent == nil:
		return pauseTime(*c.PausedMS) + " in pauses"
	}
	return fmt.Sprintf("%s in pauses, %.1f%% of the uptime", pauseTime(*c.PausedMS), *c.Percent)
}

func pausing(now *readout.Pausing) string {
	if now == nil {
		return ""
	}
	text := "yes"
	if now.Kind != "" && now.Kind != gc.All {
		text = string(now.Kind)
	}
	if now.TimeMS > 0 {
		text += ", for " + pauseTime(now.TimeMS)
	}
	return text
}

func pauses(p *Page, kinds []readout.Pauses) {
	rows := [][]string{{"GC PAUSES", "COUNT", "TIME"}}
	for _, k := range kinds {
		rows = append(rows, []string{string(k.Kind), Thousands(k.Count), pauseTime(k.TimeMS)})
	}
	p.Table([]Align{Left, Right, Right}, rows)
}

var certainties = map[heapdump.Certainty]string{
	heapdump.Inferred: "inferred from the addresses", heapdump.Stated: "as stated by --assume", heapdump.Guessed: "a guess",
}

func dumpSizes(d *readout.Dump) string {
	references, header := "uncompressed references", "16-byte headers"
	if d.CompressedOops {
		references = "compressed references"
	}
	switch {
	case d.AddressSize < 8:
		references, header = "a 32-bit JVM", "8-byte headers"
	case d.CompactHeaders:
		header = "compact headers"
	case d.CompressedKlasses:
		header = "12-byte headers"
	}
	return fmt.Sprintf("%s, %s, aligned to %d bytes (%s)", references, header, d.Alignment, certainties[d.Sizes])
}

// outOfMemory writes nothing for nil.
func outOfMemory(p *Page, thrown *readout.OutOfMemory) {
	if thrown == nil {
		return
	}
	p.Linef(`The JVM ran out of memory in thread "%s", which need not be what holds it:`, thrown.Thread)
	for _, frame := range thrown.Frames {
		p.Linef("    at %s", frame)
	}
	p.Linef("")
}
