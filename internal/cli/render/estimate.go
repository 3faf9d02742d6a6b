package render

import (
	"fmt"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/estimate"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/target"
)

// Estimate writes a row for each mode, then the classes that gain most in the smallest.
func Estimate(p *Page, result estimate.Result) {
	p.Linef("%s reachable objects take %s. Garbage is not counted.", Thousands(result.Objects), Bytes(result.Bytes))
	p.Linef("")
	rows := [][]string{{"OOPS", "HEADER", "ALIGN", "SIZE", "CHANGE", "OPTIONS"}}
	for _, m := range result.Modes {
		oops, header := "8", "16"
		if m.CompressedOops {
			oops = "4"
		}
		if m.CompactHeaders {
			header = "8"
		} else if m.CompressedKlasses {
			header = "12"
		}
		rows = append(rows, []string{oops, header, fmt.Sprint(m.Alignment), Bytes(m.Bytes), sizeChange(m.Bytes, m.Saved), m.Flags + modeRemark(m.Choice)})
	}
	p.Table([]Align{Right, Right, Right, Right, Right, Left}, rows)
	p.Linef("")
	best, bestHere := smallestModes(result.Modes)
	if bestHere.Saved == 0 {
		p.Linef("No mode of this JDK is smaller than the current one.")
		p.Linef("")
	} else {
		modeGains(p, bestHere)
	}
	if best.Saved > bestHere.Saved {
		modeGains(p, best)
	}
	check := result.Check
	p.Linef("The model gives the present layout of %s of %s classes.", Thousands(check.Classes-len(check.Mismatched)), Thousands(check.Classes))
}

// smallestModes returns the mode that saves most, and the one that does among those that the JDK has.
func smallestModes(modes []estimate.Mode) (best, bestHere estimate.Mode) {
	for _, m := range modes {
		if m.Saved > best.Saved {
			best = m
		}
		if m.Available && m.Saved > bestHere.Saved {
			bestHere = m
		}
	}
	return best, bestHere
}

func modeGains(p *Page, best estimate.Mode) {
	p.Linef("%s saves %s%s:", best.Flags, Bytes(target.Size(best.Saved)), modeRemark(best.Choice))
	rows := [][]string{{"SAVED", "CHANGE", "INSTANCES", "CLASS"}}
	for _, c := range best.Classes {
		saved := Bytes(target.Size(max(c.Saved, -c.Saved)))
		if c.Saved < 0 {
			saved = "-" + saved
		}
		rows = append(rows, []string{saved, sizeChange(c.Bytes, c.Saved), Thousands(c.Instances), c.Name})
	}
	p.Table([]Align{Right, Right, Right, Left}, rows)
	p.LeftOut(best.LeftOut, "classes")
	p.Linef("")
}

func sizeChange(after target.Size, saved int64) string {
	if saved == 0 {
		return "0%"
	}
	return fmt.Sprintf("%+.1f%%", -100*float64(saved)/(float64(after)+float64(saved)))
}

func modeRemark(c fieldmodel.Choice) string {
	switch {
	case c.Current:
		return " (current)"
	case len(c.Needs) > 0:
		return " (needs " + strings.Join(c.Needs, " and ") + ")"
	}
	return ""
}
