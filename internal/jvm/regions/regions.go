// Package regions divides a JVM's whole address space by what each part is for.
package regions

import (
	"context"
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/malloc"
	"github.com/jsa-tools/jsa/target"
)

// Kind is what memory is for.
type Kind string

// The kinds.
const (
	Heap        Kind = "heap"
	GC          Kind = "gc"
	Metaspace   Kind = "metaspace"
	Code        Kind = "code"
	CDS         Kind = "cds"
	Stacks      Kind = "stacks"
	Libraries   Kind = "libraries"
	MappedFiles Kind = "mapped_files"
	MallocUsed  Kind = "malloc_used"
	MallocFree  Kind = "malloc_free"
	Other       Kind = "other"
)

// Kinds has them all, in the order in which they are shown.
var Kinds = []Kind{Heap, GC, Metaspace, Code, CDS, Stacks, Libraries, MappedFiles, MallocUsed, MallocFree, Other}

const pageSize = 4096

// Area is memory of one kind. Name, if set, tells it from others of that kind: a file's path, or a sort of stack.
type Area struct {
	Kind Kind
	Name string
	// Count is the number of stacks.
	Count int
	// Ranges is sorted.
	Ranges []target.Range
}

// Map puts each mapped address into exactly one area.
type Map struct {
	Areas    []Area
	Mappings []target.Mapping
	// Malloc is never nil.
	Malloc *malloc.Heap
	// Gaps says which kinds could not be found, and why. Their memory is in Other.
	Gaps []string

	// Metaspace is nil if it could not be read.
	Metaspace *hotspot.Metaspace

	vm        *hotspot.VM
	threads   []hotspot.Thread
	unclaimed []target.Range
}

// Read maps a JVM that is stopped, or a file.
func Read(ctx context.Context, src *gc.Source) (*Map, error) { return ReadUntil(ctx, src.VM, 0) }

// ReadUntil does no more than it takes to give one address its kind, and calls the rest Other.
func ReadUntil(ctx context.Context, vm *hotspot.VM, wanted target.Address) (*Map, error) {
	mappings, err := vm.Target.Mappings()
	if err != nil {
		return nil, err
	}
	m := &Map{Mappings: mappings, Malloc: &malloc.Heap{Allocator: malloc.Unknown}, vm: vm}
	m.unclaimed = m.Where(func(target.Mapping) bool { return true })
	// The kernel merges neighbours, so what is known exactly goes first, and what is searched for gets the rest.
	for _, step := range []struct {
		what  string
		claim func() error
	}{
		{"the heap", m.claimHeap},
		{"compiled code", m.claimCode},
		{"the class archive", m.claimArchive},
		{"metaspace", m.claimMetaspace},
		{"libraries and files", m.claimFiles},
		{"the stacks of Java threads", m.claimJavaStacks},
		{"malloc", func() error { return m.claimMalloc(ctx) }},
		{"the stacks of other threads", m.claimOtherStacks},
		{"the collector's tables", m.claimCollector},
	} {
		if err := step.claim(); err != nil {
			m.Gaps = append(m.Gaps, fmt.Sprintf("%s could not be told from other memory: %v", step.what, err))
		}
		if area, _ := m.At(wanted); area.Kind != "" {
			break
		}
	}
	m.claimAllocator()
	m.claim(Area{Kind: Other, Ranges: m.unclaimed})
	return m, heap.GaveUp(ctx)
}

// claim adds an area, with those of its ranges that are mapped and in no other.
func (m *Map) claim(a Area) {
	if a.Ranges, m.unclaimed = target.Split(m.unclaimed, target.Merge(a.Ranges)); a.Ranges != nil {
		m.Areas = append(m.Areas, a)
	}
}

// Where returns the addresses of some of the mappings.
func (m *Map) Where(wanted func(target.Mapping) bool) (ranges []target.Range) {
	for _, mapping := range m.Mappings {
		if wanted(mapping) {
			ranges = append(ranges, mapping.Range)
		}
	}
	return target.Merge(ranges)
}

// Of returns the sorted addresses of some kinds.
func (m *Map) Of(kinds ...Kind) (ranges []target.Range) {
	for _, a := range m.Areas {
		if slices.Contains(kinds, a.Kind) {
			ranges = append(ranges, a.Ranges...)
		}
	}
	return target.Merge(ranges)
}

// At returns the area that holds an address, and its range there. The area is zero if nothing is mapped.
func (m *Map) At(address target.Address) (Area, target.Range) {
	for _, a := range m.Areas {
		if i, found := slices.BinarySearchFunc(a.Ranges, address, target.Range.Compare); found {
			return a, a.Ranges[i]
		}
	}
	return Area{}, target.Range{}
}

func pageEnd(a target.Address) target.Address {
	return target.Address(target.Size(a).AlignUp(pageSize))
}
