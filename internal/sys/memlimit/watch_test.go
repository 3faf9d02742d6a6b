package memlimit

import (
	"testing"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

func TestGoGetsWhatACopyAndUlimitLeave(t *testing.T) {
	// The test's own Go memory is counted too, and is less than slack.
	const gigabyte, slack, none = 1 << 30, 256 << 20, procfs.Unlimited
	for name, c := range map[string]struct {
		now  procfs.Footprint
		want target.Size
	}{
		"nothing else":    {procfs.Footprint{AddressesLeft: none, DataLeft: none}, 14 * gigabyte},
		"a copy of 8 GB":  {procfs.Footprint{Anonymous: 8 * gigabyte, AddressesLeft: none, DataLeft: none}, 7 * gigabyte},
		"ulimit -d":       {procfs.Footprint{AddressesLeft: none, DataLeft: 8 * gigabyte}, 7 * gigabyte},
		"nothing is left": {procfs.Footprint{Anonymous: 16 * gigabyte, AddressesLeft: none, DataLeft: none}, leastGoLimit},
	} {
		if got := goLimit(c.now, 16*gigabyte); got < c.want || got > c.want+slack {
			t.Errorf("%s: got %d MB, want about %d", name, got>>20, c.want>>20)
		}
	}
}
