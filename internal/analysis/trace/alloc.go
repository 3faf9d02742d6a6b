package trace

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/target"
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
		s.incomplete("the names of some classes could not be read")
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
		profile.Add("", append([]stackfile.Frame{{Function: heap.SourceName(class), Kind: stackfile.Allocated}}, frames...), int64(sum.bytes), int64(sum.count))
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
