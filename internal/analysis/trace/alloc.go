package trace

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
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
	// Sites adds the table of sites to the summary of a trace with stacks.
	Sites bool
	// Write, if set, is given the profile before the summary is shown.
	Write func(*stackfile.Profile, attach.Report) error

	classes map[string]allocated
	names   *threadNames
	// release and program are noted early, since the JVM may be gone by the end.
	release, program string
}

func (a *Allocations) identify(vm *hotspot.VM) {
	a.release, a.program = vm.Version.Release, vm.Program()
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
	for _, name := range names {
		sum := a.classes[name]
		total.add(sum)
		tables[0].Rows = append(tables[0].Rows, []Field{{"bytes", sum.bytes}, {"count", sum.count}, {"name", name}})
	}
	if a.Sites {
		table := Table{Key: "sites"}
		for _, site := range sites {
			table.Rows = append(table.Rows, []Field{{"bytes", site.bytes}, {"count", site.count}, {"class", site.class}, {"frames", framesOf(site.frames)}})
		}
		tables = append(tables, table)
	}
	summary := Summary{append(fields, Field{"total_bytes", total.bytes}, Field{"total_count", total.count}), tables}
	if a.Write == nil {
		return summary, nil
	}
	if sites == nil {
		for _, name := range names {
			sites = append(sites, &stackGroup{allocated: a.classes[name], class: name})
		}
	}
	return summary, a.Write(a.profile(s, sites), s.Report())
}

func (a *Allocations) profile(s *Session, sites []*stackGroup) *stackfile.Profile {
	profile := stackfile.New(stackfile.Measure{Name: "alloc_space", Unit: "bytes"}, stackfile.Measure{Name: "alloc_objects", Unit: "count"})
	for _, site := range sites {
		// The semicolon in an array's name would split a folded stack.
		frames := append([]stackfile.Frame{{Function: heap.SourceName(site.class), Kind: stackfile.Allocated}}, site.frames...)
		for thread, sum := range site.byThread() {
			name := ""
			if thread != 0 {
				name = a.names.byID[thread]
			}
			profile.Add(name, frames, int64(sum.bytes), int64(sum.count))
		}
	}
	if vm, err := s.VM(); err == nil && a.release == "" {
		a.identify(vm)
	}
	profile.Start, profile.Duration, profile.Release, profile.Program = time.Now().Add(-s.Elapsed()), s.Elapsed(), a.release, a.program
	return profile
}

// byThread divides what a site allocated so that the parts add up to it. What no thread was seen to do goes to thread 0.
func (g *stackGroup) byThread() iter.Seq2[int, allocated] {
	return func(yield func(int, allocated) bool) {
		if len(g.threads) == 0 {
			yield(0, g.allocated)
			return
		}
		ids := slices.Sorted(maps.Keys(g.threads))
		var total, soFar float64
		for _, id := range ids {
			total += g.threads[id]
		}
		var given allocated
		for _, id := range ids {
			soFar += g.threads[id]
			upTo := amount{float64(g.count), float64(g.bytes)}.times(soFar / max(total, 1)).rounded()
			if !yield(id, allocated{upTo.count - given.count, upTo.bytes - given.bytes}) {
				return
			}
			given = upTo
		}
	}
}
