package render

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/estimate"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/analysis/report"
	"github.com/jsa-tools/jsa/internal/analysis/waste"
	"github.com/jsa-tools/jsa/target"
)

var (
	//go:embed report/page.html
	reportPage string
	//go:embed report/page.css
	reportStyle string
	//go:embed report/treemap.js
	reportScript string
)

// ReportHTML writes a page that needs nothing else. Its policy lets only its own style and script
// run, and lets nothing be fetched.
func ReportHTML(w io.Writer, r report.Report) error {
	r.Outcome.Warnings = adviseAll(r.Outcome.Warnings, r.PID)
	page, err := template.New("report").Funcs(template.FuncMap{
		"safe": Safe, "bytes": Bytes, "percent": shareOfBytes, "count": Thousands[int64], "number": Thousands[int], "signed": signedBytes,
		"dumpSizes": dumpSizes, "pointers": describePointers, "change": sizeChange, "remark": modeRemark, "milliseconds": milliseconds, "join": strings.Join,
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
	var largest target.Size
	for _, m := range r.Estimate.Modes {
		largest = max(largest, m.Bytes)
	}
	_, best := smallestModes(r.Estimate.Modes)
	const allHolders = "All holders"
	return page.Execute(w, struct {
		report.Report
		Policy      string
		Style       template.CSS
		Script      template.JS
		Tree        tile
		Duplicates  []duplicateKind
		Best        estimate.Mode
		LargestMode target.Size
	}{
		Report: r, Style: template.CSS(reportStyle), Script: template.JS(reportScript), Best: best, LargestMode: largest,
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
			policyHash(reportStyle), policyHash(reportScript)),
		Tree: tile{Label: allHolders, Path: allHolders, Kind: "held", Bytes: r.Holders.Total, Size: Bytes(r.Holders.Total),
			Tiles: tilesOf(r.Holders.Holders, "", r.Holders.Total, "smaller holders")},
		Duplicates: []duplicateKind{{"strings", r.Waste.Strings}, {"primitive arrays", r.Waste.Arrays}, {"boxes", r.Waste.Boxes}},
	})
}

func policyHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// tile is a holder as the treemap's script takes it.
type tile struct {
	Label string      `json:"label"`
	Path  string      `json:"path"`
	Kind  string      `json:"kind"`
	Bytes target.Size `json:"bytes"`
	Size  string      `json:"size"`
	Tiles []tile      `json:"tiles,omitempty"`
	// Rest marks what the other tiles of a level do not add up to.
	Rest bool `json:"rest,omitempty"`
}

func tilesOf(level []holders.Holder, above string, whole target.Size, rest string) (tiles []tile) {
	for _, h := range level {
		t := tile{Label: h.Path.String(), Path: h.Path.String(), Kind: holderKind(h), Bytes: h.Retained, Size: Bytes(h.Retained)}
		if h.Count > 1 {
			t.Label, t.Path = Thousands(h.Count)+" × "+h.SourceClass, "such as "+h.Path.String()
		} else if step, under := strings.CutPrefix(h.Path.String(), above); under && above != "" && strings.IndexAny(step, ".[") == 0 {
			t.Label = step
		}
		if h.Expr != h.Path.String() {
			t.Path += " at " + h.Address.String()
		}
		if h.Finalizable {
			t.Path += waitsForFinalizer
		}
		if h.Conservative {
			t.Path += " (conservative)"
		}
		if len(h.Holders) > 0 {
			t.Tiles = tilesOf(h.Holders, h.Path.String(), h.Retained, "itself, its internals and smaller holders")
		}
		t.Label, t.Path, t.Kind = Safe(t.Label), Safe(t.Path), Safe(t.Kind)
		tiles, whole = append(tiles, t), whole-min(whole, h.Retained)
	}
	if whole > 0 {
		tiles = append(tiles, tile{Label: "The rest", Path: rest, Kind: rest, Bytes: whole, Size: Bytes(whole), Rest: true})
	}
	return tiles
}
