package render

import (
	"fmt"

	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/target"
)

// Growth writes what was compared, and then the classes that changed.
func Growth(p *Page, r census.Diff) {
	if r.Live {
		p.Linef("Reachable objects only: garbage is left out of both.")
	} else {
		p.Linef("All objects, garbage included.")
	}
	side := func(label string, s census.Side) []string {
		remark := "not paused"
		if s.PauseMS > 0 {
			remark = fmt.Sprintf("paused for %.1f ms", s.PauseMS)
		}
		if !s.Complete {
			remark += ", PARTIAL"
		}
		return []string{label, Bytes(target.Size(s.Bytes)), Thousands(s.Instances) + " objects", s.Target + " (" + remark + ")"}
	}
	p.Table([]Align{Left, Right, Right, Left}, [][]string{
		side("A", r.A), side("B", r.B), {"B - A", signedBytes(r.Change.Bytes), signedCount(r.Change.Instances) + " objects"},
	})
	p.Linef("")
	if len(r.Classes) == 0 {
		p.Linef("No class has changed.")
		return
	}
	rows := [][]string{{"BYTES", "OBJECTS", "IN A", "IN B", "CLASS"}}
	for _, c := range r.Classes {
		rows = append(rows, []string{signedBytes(c.Change.Bytes), signedCount(c.Change.Instances), Thousands(c.A.Instances), Thousands(c.B.Instances), c.Name})
	}
	p.Table([]Align{Right, Right, Right, Right, Left}, rows)
	p.LeftOut(r.LeftOut, "classes")
}

func signedBytes(n int64) string { return signOf(n) + Bytes(target.Size(max(n, -n))) }
func signedCount(n int64) string { return signOf(n) + Thousands(max(n, -n)) }

func signOf(n int64) string {
	switch {
	case n < 0:
		return "-"
	case n > 0:
		return "+"
	}
	return ""
}
