package top

import (
	"time"

	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

const nearlyFull = 90

func heapOf(spaces []hotspot.Usage, limit target.Size) Heap {
	h := Heap{Max: limit}
	for _, s := range spaces {
		h.Used += s.Used
		h.Committed += s.Committed
		if s.Name == "old" || s.Name == "heap" {
			h.OldPercent = percent(s.Used, s.Max)
		}
	}
	return h
}

// progress counts collections. never is set for a heap that has none.
type progress struct {
	begun, ended uint64
	never        bool
}

// leavesOldAlone holds for the collectors that let the old generation fill up with garbage before they collect it.
func leavesOldAlone(c hotspot.Collector) bool {
	return c == hotspot.Serial || c == hotspot.Parallel || c == hotspot.CMS
}

// isCounted is false where the heap's count stays at 0 whatever happens, as Shenandoah's does in some releases.
func isCounted(c hotspot.Collector, a gc.Activity) bool {
	return c != hotspot.Shenandoah || a.Collections > 0
}

// oldCollections counts those that could free lasting objects.
func oldCollections(c hotspot.Collector, a gc.Activity, now time.Time) progress {
	p, unfinished := progress{begun: a.Collections, never: c == hotspot.Epsilon}, uint64(1)
	if !isCounted(c, a) {
		// Shenandoah collects without rest once 90% is used, so seconds stand in for its collections.
		p.begun, unfinished = uint64(now.Unix()), 5
	} else if leavesOldAlone(c) && a.Untimed == "" {
		p.begun = 0
		for _, pauses := range a.Pauses {
			if pauses.Kind != gc.Young {
				p.begun += uint64(pauses.Count)
			}
		}
		if c == hotspot.CMS {
			// A cycle has two pauses, and has swept only when the next begins.
			unfinished = 3
		} else if !a.Pausing {
			unfinished = 0
		}
	}
	p.ended = p.begun - min(p.begun, unfinished)
	return p
}

// fullness tells a heap that is full from one that is about to be collected, as any healthy heap is now and then.
// It must have stayed nearly full from before a collection began until after that had ended.
type fullness struct {
	high, full bool
	// begun is the count when it became high.
	begun uint64
}

func (f *fullness) note(oldPercent float64, p progress) {
	if oldPercent < nearlyFull {
		*f = fullness{}
		return
	}
	if !f.high {
		f.high, f.begun = true, p.begun
	}
	f.full = f.full || p.never || p.ended > f.begun
}
