package gc

import (
	"testing"

	"github.com/jsa-tools/jsa/target"
)

func TestOnlyAnUntouchedMappingIsAnEmptyTable(t *testing.T) {
	table := target.Range{Start: 0x7fb6f1dac000, End: 0x7fb6f1db4000}
	for name, c := range map[string]struct {
		mapping target.Mapping
		want    bool
	}{
		"untouched":      {target.Mapping{Range: table, Writable: true}, true},
		"cut off":        {target.Mapping{Range: table, Writable: true, Readable: true}, false},
		"only reserved":  {target.Mapping{Range: table}, false},
		"shared":         {target.Mapping{Range: table, Writable: true, Shared: true}, false},
		"of a file":      {target.Mapping{Range: table, Writable: true, Path: "/file"}, false},
		"half the table": {target.Mapping{Range: target.Range{Start: table.Start, End: table.Start + 0x4000}, Writable: true}, false},
	} {
		if got := neverWritten([]target.Mapping{c.mapping}, table); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
