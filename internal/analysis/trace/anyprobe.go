package trace

import (
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa/internal/sys/uprobe"
)

// AnyProbe traces the probes that fit a pattern, with their arguments.
type AnyProbe struct {
	Pattern string
	hits    counts
}

// Start implements Kind.
func (k *AnyProbe) Start(s *Session) error {
	fitting, err := s.probes(k.Pattern)
	if err != nil {
		return err
	}
	probes := slices.DeleteFunc(slices.Clone(fitting), func(p Probe) bool { return !p.Available })
	if i := slices.IndexFunc(fitting, func(p Probe) bool { return !p.Available }); len(probes) == 0 {
		return s.unavailable(fitting[i])
	} else if i >= 0 {
		s.warn(fmt.Sprintf("%d of the %d probes that fit will not fire; for one, %v", len(fitting)-len(probes), len(fitting), s.unavailable(fitting[i])))
	}
	k.hits = counts{}
	return s.watch(probes, uprobe.Options{}, func(h Hit) {
		k.hits[h.Probe.Name]++
		s.emit("probe", h.Event, append([]Field{{"probe", h.Probe.Name}}, h.Fields()...)...)
	})
}

// Summary implements Kind.
func (k *AnyProbe) Summary(*Session) (Summary, error) { return k.hits.summary("probes"), nil }
