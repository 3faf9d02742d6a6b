package trace

import (
	"cmp"
	"time"

	"github.com/jsa-tools/jsa/internal/sys/uprobe"
)

// Safepoints traces each time that the JVM stops its Java threads, from the request to the release.
type Safepoints struct {
	stops timingsByName
	// began is 0 outside a safepoint. reached is when its first operation began.
	began, reached time.Duration
	operation      string
}

// Start implements Kind.
func (k *Safepoints) Start(s *Session) error {
	probes, err := s.require("safepoint-begin", "safepoint-end")
	if err != nil {
		return err
	}
	return s.watch(append(probes, s.available("vmops-begin")...), uprobe.Options{}, func(h Hit) {
		switch {
		case h.Probe.Name == "safepoint-begin":
			k.began, k.reached, k.operation = h.Time, 0, "none"
		case k.began == 0:
			// A handshake is an operation too, but stops nothing.
		case h.Probe.Name == "safepoint-end":
			fields := []Field{{"duration", h.Time - k.began}, {"operation", k.operation}}
			if k.reached > 0 {
				fields = append(fields, Field{"reaching", k.reached - k.began})
			}
			k.stops.add(k.operation, h.Time-k.began)
			s.emit("safepoint", h.Event, fields...)
			k.began = 0
		case k.reached == 0:
			k.reached, k.operation = h.Time, cmp.Or(h.Name("operation"), unknown)
		}
	})
}

// Summary implements Kind.
func (k *Safepoints) Summary(*Session) (Summary, error) { return k.stops.summary("operations"), nil }
