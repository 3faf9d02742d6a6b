package readout

import (
	"math"
	"time"

	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
)

// Collections is a gc.Activity with the keys of JSON.
type Collections struct {
	// Count is left out for Shenandoah, which keeps none in most releases.
	Count  *uint64  `json:"collections,omitzero"`
	Pauses []Pauses `json:"pauses"`
	// Untimed says why there are no Pauses.
	Untimed string `json:"untimed,omitzero"`
	// PausedMS includes the pause that is in progress. Percent is its share of the uptime.
	PausedMS   *float64 `json:"paused_ms,omitzero"`
	Percent    *float64 `json:"paused_percent,omitzero"`
	InProgress *Pausing `json:"in_progress,omitzero"`
}

// Pauses sums up those of one kind.
type Pauses struct {
	Kind   gc.PauseKind `json:"kind"`
	Count  int64        `json:"count"`
	TimeMS float64      `json:"time_ms"`
}

// Pausing is a pause that has not ended. Either part may be unknown.
type Pausing struct {
	Kind   gc.PauseKind `json:"kind,omitzero"`
	TimeMS float64      `json:"time_ms,omitzero"`
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func readCollections(vm *hotspot.VM, now time.Time, uptimeMS int64) (*Collections, error) {
	a, err := gc.ReadActivity(vm)
	if err != nil {
		return nil, err
	}
	c := &Collections{Untimed: a.Untimed}
	if vm.Collector != hotspot.Shenandoah {
		c.Count = &a.Collections
	}
	for _, p := range a.Pauses {
		c.Pauses = append(c.Pauses, Pauses{p.Kind, p.Count, milliseconds(p.Time)})
	}
	if a.Pausing {
		c.InProgress = &Pausing{a.Current, milliseconds(a.Lasted(now))}
	}
	if a.Untimed != "" {
		return c, nil
	}
	paused := milliseconds(a.Paused(now))
	if c.PausedMS = &paused; uptimeMS > 0 {
		percent := min(100, math.Round(1e5*paused/float64(uptimeMS))/1e3)
		c.Percent = &percent
	}
	return c, nil
}
