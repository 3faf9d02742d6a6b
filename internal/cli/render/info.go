package render

import (
	"strings"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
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
	rows := [][]string{{"SPACE", "USED", "COMMITTED", "MAX"}}
	add := func(indent string, s readout.Space, remark ...string) {
		limit := "-"
		if s.Max != 0 {
			limit = Bytes(s.Max)
		}
		if s.Name != "" {
			rows = append(rows, append([]string{indent + s.Name, Bytes(s.Used), Bytes(s.Committed), limit}, remark...))
		}
	}
	add("", info.Heap)
	if len(info.Spaces) > 1 {
		for _, s := range info.Spaces {
			add("  ", s)
		}
	}
	add("", info.Metaspace, "at the last collection")
	add("", info.CodeCache)
	p.Linef("")
	p.Table([]Align{Left, Right, Right, Right, Left}, rows)
}
