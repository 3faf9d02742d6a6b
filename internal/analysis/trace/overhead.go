package trace

import (
	"fmt"
	"time"

	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
)

// burstAllowance is by how much the cost may run ahead of its limit, as while a JVM starts.
const burstAllowance = time.Second

const endedByOverhead = "overhead"

// metered starts the meter, once. It counts the probes that are attached after that.
func (s *Session) metered() (_ *uprobe.Meter, err error) {
	if s.meter != nil {
		return s.meter, nil
	}
	if s.meter, err = s.Tracer.NewMeter(); err == nil && s.meter.Unmeasured != nil {
		s.warn("the cost of a probe is assumed, since jsa could not measure it on itself: " + s.meter.Unmeasured.Error())
	}
	return s.meter, err
}

func microseconds(d time.Duration) string {
	return fmt.Sprintf("%.1f µs", float64(d)/float64(time.Microsecond))
}

// guard ends the trace if its probes keep taking more than this percentage of one core.
func (s *Session) guard(percent float64) error {
	meter, err := s.metered()
	if err != nil {
		return err
	}
	var seen, last, excess time.Duration
	s.onTick(func() error {
		firings, spent, err := meter.Spent()
		if err != nil || s.reason != "" {
			return err
		}
		now := s.Elapsed()
		excess = max(0, excess+spent-seen-time.Duration(float64(now-last)*percent/100))
		if seen, last = spent, now; excess > burstAllowance {
			s.incomplete(fmt.Sprintf("the trace ended early, since its probes took more than %g%% of a core, at %s for each of %d events: %v",
				percent, microseconds(spent/time.Duration(max(firings, 1))), firings, remedy.AllowOverhead))
			s.stop(endedByOverhead)
		}
		return nil
	})
	return nil
}
