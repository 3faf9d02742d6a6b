package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/target"
)

// closeBelow drops the levels beyond a depth. A tree that merely ends there does not tell which of its last holders hold more.
func closeBelow(level []holders.Holder, depth int) {
	for i := range level {
		if h := &level[i]; depth > 1 {
			closeBelow(h.Holders, depth-1)
		} else if len(h.Holders) > 0 {
			h.Holders, h.LeftOut, h.Unopened = nil, 0, true
		}
	}
}

// nearlyAll reports whether a part would look the same as its whole.
func nearlyAll(part, whole target.Size) bool { return part >= whole-whole/20 }

// shortenTop puts in the place of each shell what it holds.
func shortenTop(top []holders.Holder) (level []holders.Holder) {
	for _, h := range top {
		if isShell(h) {
			level = append(level, shortenTop(h.Holders)...)
		} else {
			h.Step, h.Holders = "", shortenBelow(h)
			level = append(level, h)
		}
	}
	return biggest(level)
}

// isShell reports whether a holder is better known by the one object that has nearly all of it, as a StandardManager is by its sessions.
func isShell(h holders.Holder) bool {
	static := h.Field != "" && strings.HasSuffix(h.Path.String(), h.Field)
	if static || h.Count > 1 || h.Entries != nil || h.Finalizable || len(h.Holders) == 0 {
		return false
	}
	inner := h.Holders[0]
	return inner.Count == 1 && inner.Field != "" && h.Field != "" && nearlyAll(inner.Retained, h.Retained)
}

// shortenBelow returns a holder's level, without the levels that would be one tile: a library's wrappers, segments and tables.
func shortenBelow(above holders.Holder) []holders.Holder {
	const fewSegments = 64
	level := slices.Clone(above.Holders)
	for len(level) > 0 {
		h := level[0]
		collection := h.Entries != nil && *h.Entries > fewSegments && !strings.HasSuffix(h.SourceClass, "[]")
		if h.Count > fewSegments || collection || len(h.Holders) == 0 || !nearlyAll(h.Retained, above.Retained) {
			break
		}
		level = level[1:]
		for _, inner := range h.Holders {
			if inner.Step != "" && h.Step != "" {
				inner.Step = h.Step + inner.Step
			} else {
				inner.Step = ""
			}
			level = append(level, inner)
		}
		level = biggest(level)
	}
	for i, h := range level {
		level[i].Holders = shortenBelow(h)
	}
	return level
}

func biggest(level []holders.Holder) []holders.Holder {
	slices.SortStableFunc(level, func(a, b holders.Holder) int { return cmp.Compare(b.Retained, a.Retained) })
	return level[:min(len(level), treeWidth)]
}
