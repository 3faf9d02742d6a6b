package readout

import (
	"errors"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Counters is the result of `jsa counters`.
type Counters struct {
	Counters map[string]Scalar `json:"counters"`
}

// The counters lie in a shared mapping, which a core of JDK 8 leaves out by default. Their file has gone on changing.
const countersMissing = "the file does not hold the performance counters"

// ReadCounters reads the performance counters whose names fit.
func ReadCounters(v *attach.View, p Pattern) (Counters, error) {
	counters, err := pickCounters(v.VM, p)
	if errors.Is(err, target.ErrUnreadable) {
		v.Incomplete(countersMissing)
		return Counters{map[string]Scalar{}}, nil
	}
	return counters, err
}

func pickCounters(vm *hotspot.VM, p Pattern) (Counters, error) {
	counters, err := vm.Counters()
	if err != nil {
		return Counters{}, err
	}
	all := map[string]Scalar{}
	for _, c := range counters {
		all[c.Name] = number(c.Number)
		if c.IsText {
			all[c.Name] = Scalar{Text: c.Text, IsText: true}
		}
	}
	picked, err := pick(p, all, "counter")
	return Counters{picked}, err
}
