package render

import (
	"cmp"
	"encoding/json"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/target"
)

// tile is a holder as the treemap's script takes it.
type tile struct {
	Label string `json:"label"`
	// Path is empty where it would repeat Label.
	Path  string      `json:"path,omitempty"`
	Kind  string      `json:"kind"`
	Bytes target.Size `json:"bytes"`
	Size  string      `json:"size"`
	Tiles []tile      `json:"tiles,omitempty"`
	// More is the command that shows the next level, if there is one and the page lacks it.
	More string `json:"more,omitempty"`
	// Rest marks what the other tiles of a level do not add up to.
	Rest bool `json:"rest,omitempty"`
}

// fitTiles opens as many holders as there is room for, the biggest first.
func fitTiles(tree holders.Tree) tile {
	all := tile{Label: "All holders", Kind: "held", Bytes: tree.Total, Size: Bytes(tree.Total)}
	for least := target.Size(0); ; least = max(least+least/2, tree.Total/1000, 2) {
		all.Tiles = withRest(tilesOf(tree.Holders, least), tree.Total, "smaller holders")
		if encoded, _ := json.Marshal(all); len(encoded) <= roomForTiles || least > tree.Total {
			return all
		}
	}
}

// tilesOf opens the holders that retain at least some size.
func tilesOf(level []holders.Holder, least target.Size) (tiles []tile) {
	namesakes := map[string]int{}
	for _, h := range level {
		namesakes[tileOf(h).Label]++
	}
	for _, h := range level {
		t := tileOf(h)
		// Without their keys, the entries of a map all have one step.
		if namesakes[t.Label] > 1 && h.Count == 1 {
			t.Label += " at " + h.Address.String()
		}
		if len(h.Holders) > 0 && h.Retained >= least {
			t.Tiles = withRest(tilesOf(h.Holders, least), h.Retained, "itself, its internals and smaller holders")
		} else if len(h.Holders) > 0 || h.Unopened {
			t.More = commandOnTarget("retained", "--under", h.Expr)
		}
		tiles = append(tiles, t)
	}
	return tiles
}

func tileOf(h holders.Holder) tile {
	label, path, kind := cmp.Or(h.Step, h.Field, h.Path.String()), h.Path.String(), holderKind(h)
	if h.Count > 1 {
		label, path, kind = Thousands(h.Count)+" × "+h.SourceClass, "such as "+path, ""
	}
	if h.Expr != h.Path.String() {
		path += " at " + h.Address.String()
	}
	if h.Finalizable {
		path += waitsForFinalizer
	}
	if h.Conservative {
		path += " (conservative)"
	}
	if path == label {
		path = ""
	}
	return tile{Label: Safe(label), Path: Safe(path), Kind: Safe(kind), Bytes: h.Retained, Size: Bytes(h.Retained)}
}

func withRest(tiles []tile, whole target.Size, what string) []tile {
	for _, t := range tiles {
		whole -= min(whole, t.Bytes)
	}
	if whole == 0 {
		return tiles
	}
	return append(tiles, tile{Label: "The rest", Kind: what, Bytes: whole, Size: Bytes(whole), Rest: true})
}
