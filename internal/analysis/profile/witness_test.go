package profile

import (
	"testing"
	"time"

	"github.com/jsa-tools/jsa/procfs"
)

func TestTimePerSample(t *testing.T) {
	const period = 10 * time.Millisecond
	for name, c := range map[string]struct {
		witnesses map[procfs.PID]*witness
		want      time.Duration
	}{
		"half is stolen":         {map[procfs.PID]*witness{1: {ran: time.Second, samples: 50}}, 2 * period},
		"a short run is no word": {map[procfs.PID]*witness{1: {ran: time.Second, samples: 100}, 2: {ran: 9 * period}}, period},
		"a timer that is dead":   {map[procfs.PID]*witness{1: {ran: time.Minute, samples: 3}}, 0},
	} {
		if got := timePerSample(c.witnesses, period); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestTooThin(t *testing.T) {
	const period = 10 * time.Millisecond
	witnesses := map[procfs.PID]*witness{1: {ran: time.Second, samples: 50}, 2: {ran: period / 2}, 3: {ran: 3 * period, samples: 1}, 4: {samples: 7}}
	if got := tooThin(witnesses, period); got != 5*period/2 {
		t.Errorf("got %v, want the time of those that ran little and did not end", got)
	}
}
