package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
)

// Source says where a probe's sites come from.
type Source string

const (
	// Notes are the probes that HotSpot was built with.
	Notes Source = "notes"
	// Symtab is functions that are called when the probe would fire.
	Symtab Source = "symtab"
)

// Probe is one of HotSpot's probes, as this JVM has it.
type Probe struct {
	Provider string `json:"provider"`
	// Name is as DTrace writes it, with "-".
	Name      string   `json:"name"`
	Arguments []string `json:"arguments"`
	// Available is set if the probe will fire. Otherwise Flag, if set, is all that it lacks.
	Available bool   `json:"available"`
	Flag      string `json:"flag,omitempty"`
	Source    Source `json:"source,omitempty"`
	// Function is the symbol of a stand-in.
	Function string `json:"function,omitempty"`

	sites []site
}

// site is a point, and what its values mean.
type site struct {
	uprobe.Point
	arguments []argument
}

// argument is a parameter at one site: the indexes of its first value, and of its text or -1.
type argument struct {
	parameter
	value, text int
}

// add gives a site one more argument. Operands that follow the first are a text's address and length, or what else the form needs.
func (s *site) add(p parameter, operands ...uprobe.Operand) {
	a := argument{p, len(s.Values), -1}
	s.Values = append(s.Values, operands...)
	switch last := len(s.Values) - 1; {
	case p.form == text, p.form == className, p.form == klass && len(operands) > 1:
		a.text, s.Texts = len(s.Texts), append(s.Texts, uprobe.Text{Address: last - 1, Length: last})
	case p.form == cString:
		a.text, s.Texts = len(s.Texts), append(s.Texts, uprobe.Text{Address: last, Length: uprobe.Terminated})
	}
	s.arguments = append(s.arguments, a)
}

func (p *Probe) addSite(s site) {
	p.sites, p.Arguments = append(p.sites, s), nil
	for _, a := range s.arguments {
		p.Arguments = append(p.Arguments, a.name)
	}
}

// points returns the probe's sites, for a kind that brings its own program. The values of a note are its operands, in order.
func (p Probe) points() (points []uprobe.Point) {
	for _, s := range p.sites {
		points = append(points, s.Point)
	}
	return points
}

func dashed(name string) string { return strings.ReplaceAll(name, "__", "-") }

func noteSite(note uprobe.Note, parameters []parameter) site {
	s := site{Point: uprobe.Point{Site: note.Site}}
	for i, operands := 0, note.Operands[:min(len(note.Operands), uprobe.MaxValues)]; len(operands) > 0; i++ {
		p, n := parameter{fmt.Sprint("arg", i), number}, 1
		switch {
		case i < len(parameters):
			p = parameters[i]
		case operands[0].Size() == 8 && operands[0].Signed():
			p.form = long
		case operands[0].Size() == 8:
			p.form = address
		}
		if p.form == text || p.form == className {
			if n = 2; len(operands) < n {
				break
			}
		}
		s.add(p, operands[:n]...)
		operands = operands[n:]
	}
	return s
}

// Probe looks up a probe by its name with "-". It takes the notes if they will fire, and otherwise a stand-in if there is one.
func (s *Session) Probe(name string) Probe {
	p, d := Probe{Provider: providerVM, Name: name}, describe(name)
	if strings.HasPrefix(name, "safepoint-") {
		p.Provider = providerPrivate
	}
	noted := strings.ReplaceAll(name, "-", "__")
	for _, note := range s.notes {
		if note.Name == noted {
			p.Provider, p.Source = note.Provider, Notes
			p.addSite(noteSite(note, d.parameters))
		}
	}
	if p.Source == Notes {
		// Before JDK 20, ExtendedDTraceProbes sets the three flags at start-up.
		if p.Available = d.flag == "" || s.flagOn(d.flag); p.Available {
			return p
		}
		p.Flag = d.flag
	}
	if standIn, ok := s.standIn(p.Provider, name); ok {
		return standIn
	}
	return p
}

// require is like Probe, but fails with heap.ErrNoSuch unless all of the probes will fire.
func (s *Session) require(names ...string) (probes []Probe, err error) {
	for _, name := range names {
		p := s.Probe(name)
		if !p.Available {
			return nil, s.unavailable(p)
		}
		probes = append(probes, p)
	}
	return probes, nil
}

// available returns those of the probes that will fire.
func (s *Session) available(names ...string) (probes []Probe) {
	for _, name := range names {
		if p := s.Probe(name); p.Available {
			probes = append(probes, p)
		}
	}
	return probes
}

func (s *Session) unavailable(p Probe) error {
	if p.Flag != "" {
		return target.Errorf(heap.ErrNoSuch, "%s fires only in a JVM that was started with -XX:+%s: without that, %s", p.Name, p.Flag, withoutFlag[p.Flag])
	}
	instead := remedy.ListProbes.Error()
	if flag := describe(p.Name).flag; flag != "" {
		instead = fmt.Sprintf("it takes a build with DTrace probes, and -XX:+%s; here, %s", flag, withoutFlag[flag])
	}
	return target.Errorf(heap.ErrNoSuch, "this libjvm has no note for %s, and no symbol that can stand in for it: %s", p.Name, instead)
}

// List lists the probes of a running JVM that fit a pattern.
func List(jvm *attach.Session, pattern string) ([]Probe, error) {
	s, err := OpenJVM(jvm)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return s.probes(pattern)
}

// probes lists those that fit a pattern, whether they will fire or not. A pattern that is a probe's name picks it alone.
func (s *Session) probes(pattern string) ([]Probe, error) {
	var probes []Probe
	if !s.hasNotes() {
		probes = s.jniStandIns()
	}
	names := strings.Fields(vmProbes)
	for _, note := range s.notes {
		names = append(names, dashed(note.Name))
	}
	const maxProbes = 2000
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > maxProbes {
		return nil, fmt.Errorf("libjvm has an implausible number of probes, %d", len(names))
	}
	want := parsePattern(pattern)
	for _, name := range names {
		if want.fitsName(name) {
			probes = append(probes, s.Probe(name))
		}
	}
	probes = slices.DeleteFunc(probes, func(p Probe) bool { return !want.fitsProvider(p.Provider) || !want.fitsName(p.Name) })
	if i := slices.IndexFunc(probes, func(p Probe) bool { return want.is(p.Name) }); i >= 0 {
		return probes[i : i+1], nil
	}
	if len(probes) == 0 {
		return nil, target.Errorf(heap.ErrNoSuch, "no probe fits %q: %w", pattern, remedy.ListAllProbes)
	}
	slices.SortFunc(probes, func(a, b Probe) int { return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Name, b.Name)) })
	return probes, nil
}
