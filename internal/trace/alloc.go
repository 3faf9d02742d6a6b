package trace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/internal/hotspot"
	"github.com/jsa-tools/jsa/internal/stackfile"
	"github.com/jsa-tools/jsa/internal/target"
	"github.com/jsa-tools/jsa/internal/uprobe"
)

// allocated is a number of objects and their size.
type allocated struct {
	count uint64
	bytes target.Size
}

func (a *allocated) add(more allocated) { a.count, a.bytes = a.count+more.count, a.bytes+more.bytes }

func (a allocated) compare(b allocated) int {
	return cmp.Or(cmp.Compare(a.bytes, b.bytes), cmp.Compare(a.count, b.count))
}

// Allocations is what both kinds of allocation trace add up.
type Allocations struct {
	// ByCount puts the classes with the most objects first, and not those with the most bytes.
	ByCount bool
	// Write, if set, is given the profile before the summary is shown.
	Write func(*stackfile.Profile) error

	classes map[string]allocated
}

func (a *Allocations) add(class string, more allocated) {
	if a.classes == nil {
		a.classes = map[string]allocated{}
	}
	if _, known := a.classes[class]; !known && len(a.classes) >= maxClasses {
		class = otherNames
	}
	sum := a.classes[class]
	sum.add(more)
	a.classes[class] = sum
}

// summary takes the sites, or nil for a trace without stacks.
func (a *Allocations) summary(s *Session, sites []*stackGroup, fields ...Field) (Summary, error) {
	if _, unnamed := a.classes[unknown]; unnamed {
		s.Incomplete("the names of some classes could not be read")
	}
	names := slices.SortedFunc(maps.Keys(a.classes), func(x, y string) int {
		if by := cmp.Compare(a.classes[y].count, a.classes[x].count); a.ByCount && by != 0 {
			return by
		}
		return cmp.Or(a.classes[y].compare(a.classes[x]), cmp.Compare(x, y))
	})
	var total allocated
	tables := []Table{{Key: "classes"}}
	profile := stackfile.New(stackfile.Measure{Name: "alloc_space", Unit: "bytes"}, stackfile.Measure{Name: "alloc_objects", Unit: "count"})
	record := func(class string, frames []stackfile.Frame, sum allocated) {
		// The semicolon in an array's name would split a folded stack.
		if strings.HasPrefix(class, "[") {
			class = hotspot.Descriptor(class).SourceName()
		}
		profile.Add("", append([]stackfile.Frame{{Function: class}}, frames...), int64(sum.bytes), int64(sum.count))
	}
	for _, name := range names {
		sum := a.classes[name]
		total.add(sum)
		tables[0].Rows = append(tables[0].Rows, []Field{{"bytes", sum.bytes}, {"count", sum.count}, {"name", name}})
		if sites == nil {
			record(name, nil, sum)
		}
	}
	if sites != nil {
		tables = append(tables, Table{Key: "sites"})
	}
	for _, site := range sites {
		tables[1].Rows = append(tables[1].Rows, []Field{{"bytes", site.bytes}, {"count", site.count}, {"class", site.class}, {"frames", framesOf(site.frames)}})
		record(site.class, site.frames, site.allocated)
	}
	summary := Summary{append(fields, Field{"total_bytes", total.bytes}, Field{"total_count", total.count}), tables}
	if a.Write == nil {
		return summary, nil
	}
	profile.Start, profile.Duration = time.Now().Add(-s.Elapsed()), s.Elapsed()
	return summary, a.Write(profile)
}

// SampledAlloc estimates allocations from those that do not fit into their thread's buffer. The chance
// of that grows with an object's size, so the whole of the next buffer is put down to its class.
type SampledAlloc struct {
	Allocations
	Stacks bool

	samples int
	stacks  *stacks
}

// samplers holds the starts of the functions' names, and which argument is the object's size.
// The first argument is the Klass, and the third the bytes that the sample stands for.
var samplers = []struct {
	names      []string
	objectSize int
}{
	{[]string{"_ZN11AllocTracer27send_allocation_in_new_tlabEP5KlassP", "_ZN11AllocTracer33send_allocation_in_new_tlab_eventE11KlassHandleP"}, 3},
	{[]string{"_ZN11AllocTracer28send_allocation_outside_tlabEP5KlassP", "_ZN11AllocTracer34send_allocation_outside_tlab_eventE11KlassHandleP"}, 2},
}

// Start implements Kind.
func (k *SampledAlloc) Start(s *Session) (err error) {
	probe := Probe{Name: "allocation-sample", Source: Symtab}
	for _, sampler := range samplers {
		for _, name := range sampler.names {
			function, found := s.Library.Function(name)
			if !found {
				continue
			}
			var at site
			if at.Site, err = s.Library.Entry(function); err != nil {
				return err
			}
			classArgument(s, &at, function)
			at.add(parameter{"weight", size}, uprobe.Argument(2))
			at.add(parameter{"size", size}, uprobe.Argument(sampler.objectSize))
			probe.addSite(at)
		}
	}
	if len(probe.sites) != len(samplers) {
		return target.Errorf(hotspot.ErrNoSuch, "sampling needs the symbols of AllocTracer, which a stripped libjvm lacks, as do JDK 9 and those before 8u262: "+
			"--exact works with -XX:+%s, and 'jsa histo' with any JVM", allocFlag)
	}
	var options uprobe.Options
	if k.Stacks {
		options.Stack = stackBytes
		if k.stacks, err = newStacks(s); err != nil {
			return err
		}
	}
	return s.Watch([]Probe{probe}, options, k.handle)
}

func (k *SampledAlloc) handle(h Hit) {
	weight, _ := h.Number("weight")
	size, _ := h.Number("size")
	class, sample := cmp.Or(h.Name("class"), unknown), allocated{(weight + size/2) / max(size, 1), target.Size(weight)}
	k.samples++
	k.add(class, sample)
	if k.Stacks {
		k.stacks.group(class, k.stacks.decode(h.Event, false)).add(sample)
	}
}

// Summary implements Kind.
func (k *SampledAlloc) Summary(s *Session) (Summary, error) {
	const few = 500
	if k.samples < few {
		s.Warn(fmt.Sprintf("an estimate from only %d samples is rough: trace for longer", k.samples))
	}
	var sites []*stackGroup
	if k.Stacks {
		sites = append([]*stackGroup{}, k.stacks.finish(s)...)
	}
	return k.summary(s, sites, Field{"exact", false}, Field{"accuracy", "estimate"}, Field{"samples", k.samples})
}
