package readout

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
)

// Flags is the result of `jsa flags`, in order of name.
type Flags struct {
	Flags []Flag `json:"flags"`
}

// Flag is a -XX option.
type Flag struct {
	Name   string         `json:"name"`
	Value  Scalar         `json:"value"`
	Origin hotspot.Origin `json:"origin"`
	Type   string         `json:"type"`
	// Overridden is set where the user gave the flag and something else then set it.
	Overridden bool `json:"overridden,omitzero"`
}

// ReadFlags lists the flags that something has set. With all or a pattern it lists those at their defaults too.
func ReadFlags(vm *hotspot.VM, p Pattern, all bool) (list Flags, err error) {
	// A flag may be typed as on a command line.
	name, _, _ := strings.Cut(strings.TrimLeft(strings.TrimPrefix(strings.TrimSpace(string(p)), "-XX:"), "+-"), "=")
	fits := Pattern(name).Matcher()
	for _, f := range vm.Flags() {
		if f.DebugOnly || !fits(f.Name) || f.Origin == hotspot.OriginDefault && !f.OnCommandLine && !all && p == "" {
			continue
		}
		list.Flags = append(list.Flags, Flag{
			Name: f.Name, Value: Scalar{f.Value, strings.HasPrefix(f.Type, "ccstr")}, Origin: f.Origin, Type: f.Type,
			Overridden: f.OnCommandLine && f.Origin != hotspot.OriginCommandLine,
		})
	}
	slices.SortFunc(list.Flags, func(a, b Flag) int { return cmp.Compare(a.Name, b.Name) })
	return list, p.Check(len(list.Flags), "flag")
}
