package readout

import "github.com/jsa-tools/jsa/internal/hotspot"

// Counters is the result of `jsa counters`.
type Counters struct {
	Counters map[string]Scalar `json:"counters"`
}

// ReadCounters reads the performance counters whose names fit.
func ReadCounters(vm *hotspot.VM, p Pattern) (Counters, error) {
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
