package memory

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Measure adds up the areas of a map. The residency may be nil.
func Measure(v *attach.View, m *regions.Map, residency *procfs.Residency) Result {
	for _, gap := range m.Gaps {
		v.Incomplete(gap)
	}
	switch {
	case residency == nil:
		v.Warn("this file does not tell which pages were resident, so these are sizes, which can be far above the RSS: a running JVM or a new snapshot tells")
	case residency.Blurred != nil:
		v.Incomplete("the JVM's pagemap could not be read, so parts that share a mapping, such as used and free malloc, are estimates: the JVM's own user can read it")
	}
	result := divide(m, residency)
	if spaces, err := v.GC.Usage(); err == nil {
		heap := result.Part(regions.Heap)
		heap.Max = target.Size(v.VM.UintFlag("MaxHeapSize"))
		for _, s := range spaces {
			heap.Used += s.Used
			heap.Committed += s.Committed
		}
		if residency != nil && residency.HugeTLB == 0 && slices.ContainsFunc(m.Mappings, regions.IsHeapFile) {
			result.Unmapped = heap.Committed - min(heap.Committed, heap.Bytes())
		}
	}
	if m.Metaspace != nil {
		result.Part(regions.Metaspace).Used = m.Metaspace.Used
	}
	if code, err := v.VM.CodeCache(); err == nil {
		if usage, err := code.Usage(); err == nil {
			result.Part(regions.Code).Used, result.Part(regions.Code).Max = usage.Used, usage.Max
		}
	}
	return result
}

// scale measures sorted ranges.
type scale struct {
	accessible []target.Range
	residency  *procfs.Residency
}

func (s scale) measure(ranges []target.Range) Amount {
	usable, _ := target.Split(ranges, s.accessible)
	amount := Amount{Size: target.TotalSize(usable)}
	if s.residency != nil {
		amount.Resident = new(s.residency.In(ranges))
	}
	return amount
}

func divide(m *regions.Map, residency *procfs.Residency) (result Result) {
	s := scale{m.Where(func(m target.Mapping) bool { return m.Readable || m.Writable || m.Executable }), residency}
	for _, kind := range regions.Kinds {
		result.Parts = append(result.Parts, Part{Name: kind, Amount: s.measure(m.Of(kind))})
	}
	result.Allocator, result.Arenas = m.Malloc.Allocator, m.Malloc.Arenas
	result.Part(regions.MallocUsed).Used = m.Malloc.UsedBytes
	if residency != nil {
		result.Part(regions.MallocFree).Trimmable = residency.In(m.Malloc.Trimmable)
	}
	for _, a := range m.Areas {
		if part := result.Part(a.Kind); a.Name != "" {
			part.Details = append(part.Details, Detail{a.Name, a.Count, s.measure(a.Ranges)})
		}
	}
	for _, part := range result.Parts {
		slices.SortStableFunc(part.Details, func(a, b Detail) int { return cmp.Compare(b.Bytes(), a.Bytes()) })
	}
	if views := slices.DeleteFunc(slices.Clone(m.Mappings), func(m target.Mapping) bool { return !regions.IsHeapFile(m) }); len(views) > 0 {
		heap, once := result.Part(regions.Heap), s.measureFile(views)
		if residency != nil {
			result.Repeated = heap.Bytes() - min(heap.Bytes(), once.Bytes())
		}
		heap.Amount = once
	}
	if residency != nil {
		result.RSS = result.Total()
		result.addAccount(residency.Account)
	}
	return result
}

// measureFile counts each page of a file once, in however many views it is.
func (s scale) measureFile(views []target.Mapping) Amount {
	var mapped, resident []target.Range
	for _, view := range views {
		inFile := func(r target.Range) target.Range {
			start := target.Address(view.Offset + r.Start.Sub(view.Start))
			return target.Range{Start: start, End: start.Add(r.Size())}
		}
		if mapped = append(mapped, inFile(view.Range)); s.residency == nil {
			continue
		}
		pages, _ := target.Split([]target.Range{view.Range}, s.residency.Pages)
		if i, found := slices.BinarySearchFunc(s.residency.Blurred, view.Start, procfs.Blur.Compare); found {
			// The heap fills from its low end.
			pages = []target.Range{{Start: view.Start, End: view.Start.Add(min(view.Size(), s.residency.Blurred[i].Resident))}}
		}
		for _, run := range pages {
			resident = append(resident, inFile(run))
		}
	}
	amount := Amount{Size: target.TotalSize(target.Merge(mapped))}
	if s.residency != nil {
		amount.Resident = new(target.TotalSize(target.Merge(resident)))
	}
	return amount
}

func (r *Result) addAccount(a procfs.Account) {
	g := a.Group
	r.KernelRSS, r.Swapped, r.HugeTLB, r.Limit = a.RSS, a.Swapped, a.HugeTLB, g.Limit
	r.Group = Group{g.Used, g.Anonymous, g.Cache, g.Shared, g.Used - min(g.Used, g.Anonymous+g.Cache+g.Shared)}
}
