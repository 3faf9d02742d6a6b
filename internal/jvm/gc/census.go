package gc

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/sys/workers"
	"github.com/jsa-tools/jsa/target"
)

// maxWalkers keeps the buffers small on a large machine. Memory bandwidth runs out before it.
const maxWalkers = 32

// Census walks the used heap, garbage included, on every core. It streams through small
// buffers, so its memory does not grow with the heap. With salvage it skips what cannot be read, instead of failing with ErrUnsettled.
func (src *Source) Census(options heap.CensusOptions, salvage bool) (heap.Census, error) {
	if !Walkable(src.Collector) {
		return heap.Census{}, target.Errorf(target.ErrUnsupported, "a %s heap cannot be walked, only traced", src.Collector)
	}
	spans, err := src.spans()
	if err != nil {
		return heap.Census{}, err
	}
	pieces, err := src.split(spans)
	if err != nil {
		return heap.Census{}, err
	}
	census, err := src.census(pieces, options, salvage)
	if errors.Is(err, errBadSplit) {
		census, err = src.census(slices.Clone(spans), options, salvage)
	}
	if err != nil {
		return heap.Census{}, err
	}
	if err = src.dropUnloaded(&census, salvage); err == nil && len(census.Classes) == 0 {
		// Where classes cannot be read no object has a header, and that is the cause to name.
		_, err = src.Classes()
		return heap.Census{}, cmp.Or(err, heap.NoObjects(census.Damage))
	}
	return census, err
}

// CheckFresh walks only where threads allocate, which is where a stop is likely to have found the
// heap unsettled. It does nothing for a heap that cannot be walked.
func (src *Source) CheckFresh() error {
	spans, err := src.spans()
	if err == nil {
		spans, err = src.split(slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return !s.fresh || s.unwalkable }))
	}
	if err == nil {
		_, err = src.census(spans, heap.CensusOptions{}, false)
	}
	if errors.Is(err, errBadSplit) {
		return nil
	}
	return err
}

// survey is the state that the goroutines of one census share.
type survey struct {
	heap.CensusOptions
	salvage bool
	spans   []span
	next    atomic.Int64
	// failure ends every goroutine's walk.
	failure atomic.Pointer[error]
	// collecting is set inside a collection, where a forwarded mark is no sign of stale bytes.
	collecting bool
}

func (src *Source) census(spans []span, options heap.CensusOptions, salvage bool) (heap.Census, error) {
	// A stop that has to be rejected should be short, so the spans that can spoil it come first.
	// Where G1 tells no region types, the young regions are likely to be the highest.
	slices.Reverse(spans)
	rank := func(s span) int {
		switch {
		case s.inTLAB:
			return 0
		case s.fresh:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(spans, func(a, b span) int { return rank(a) - rank(b) })

	collecting, err := Pausing(src.VM, src.VM)
	if err != nil {
		return heap.Census{}, err
	}
	s := &survey{CensusOptions: options, salvage: salvage, spans: spans, collecting: collecting}
	walkers := make([]*walker, min(runtime.GOMAXPROCS(0), maxWalkers, len(spans)))
	for i := range walkers {
		walkers[i] = &walker{survey: s, table: newClassTable(src, options.List)}
	}
	if err := s.walk(walkers); err != nil {
		return heap.Census{}, err
	}
	var census heap.Census
	var lists []heap.Extents
	var tables []*classTable
	for _, w := range walkers {
		tables = append(tables, w.table)
		lists = append(lists, w.listed)
		census.Skipped += w.skipped
		census.Damage = cmp.Or(census.Damage, w.damage)
	}
	census.Classes, census.Listed = sumTables(tables), options.First(lists...)
	return census, nil
}

// walk runs each walker on a goroutine of its own.
func (s *survey) walk(walkers []*walker) error {
	return workers.Run(context.Background(), len(walkers), func(_ context.Context, i int) error {
		if err := walkers[i].run(min(lanes, len(s.spans)/len(walkers))); err != nil {
			s.failure.CompareAndSwap(nil, &err)
			return *s.failure.Load()
		}
		return nil
	})
}

// dropUnloaded is the last check of a walk: a freed class can look perfect.
func (src *Source) dropUnloaded(census *heap.Census, salvage bool) error {
	loaded, err := src.LoadedKlasses()
	if err != nil {
		return err
	}
	census.Classes = slices.DeleteFunc(census.Classes, func(t heap.Tally) bool {
		if loaded[t.Class.Address] {
			return false
		}
		census.Skipped += t.Bytes
		census.Damage = cmp.Or(census.Damage, target.Errorf(heap.ErrUnsettled, "the heap holds objects of a class that has been unloaded"))
		return true
	})
	if salvage {
		return nil
	}
	return census.Damage
}
