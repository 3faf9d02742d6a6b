package profile

import (
	"testing"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
)

func TestWhichThreadsAreSampledAndStopped(t *testing.T) {
	inJava := hotspot.Anchor{SP: 0x1000}
	waiting, frameless := hotspot.Thread{State: hotspot.ThreadBlocked, Anchor: inJava}, hotspot.Thread{State: hotspot.ThreadInNative}
	wall, mixedWall := Options{Wall: true}, Options{Wall: true, Mixed: true}
	for name, c := range map[string]struct {
		options          Options
		thread           hotspot.Thread
		sampled, stopped bool
	}{
		"waiting, for CPU time":          {Options{}, waiting, false, false},
		"waiting":                        {wall, waiting, true, false},
		"waiting, with native frames":    {mixedWall, waiting, true, true},
		"running":                        {wall, hotspot.Thread{State: hotspot.ThreadInJava}, true, true},
		"new":                            {wall, hotspot.Thread{State: hotspot.ThreadNew}, false, false},
		"no Java frame":                  {wall, frameless, false, false},
		"no Java frame, but native ones": {mixedWall, frameless, true, true},
	} {
		s := stopper{sampler: &sampler{Options: c.options}}
		sampled := s.counts(c.thread)
		if stopped := sampled && !s.spares(c.thread); sampled != c.sampled || stopped != c.stopped {
			t.Errorf("%s: sampled %t, stopped %t", name, sampled, stopped)
		}
	}
}
