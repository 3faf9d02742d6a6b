package heap

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// Census is the objects of a heap, counted by class.
type Census struct {
	// Classes is in no particular order.
	Classes []Tally
	// Listed holds the objects that CensusOptions.List asked for.
	Listed []Extent
	// Skipped is the used bytes that could not be read as objects, and Damage the first reason.
	Skipped target.Size
	Damage  error
}

// Tally is the objects of one class.
type Tally struct {
	Class     *Class
	Instances int64
	Bytes     target.Size
}

func (t *Tally) add(size target.Size) { t.Instances, t.Bytes = t.Instances+1, t.Bytes+size }

// count is one core's share of a Tally.
type count struct {
	instances int64
	bytes     target.Size
}

func (c *count) add(object []byte) {
	c.instances, c.bytes = c.instances+1, c.bytes+target.Size(len(object))
}

func addCounts(tallies []Tally, counts []count) {
	for i, c := range counts {
		tallies[i].Instances += c.instances
		tallies[i].Bytes += c.bytes
	}
}

// Extent is where an object lies. A long list of them takes less room than one of Objects.
type Extent struct {
	Address target.Address
	Size    target.Size
	Class   *Class
}

// CensusOptions adjusts a census.
type CensusOptions struct {
	// List, if set, picks the classes whose objects are listed. It is called from several goroutines.
	List func(*Class) bool
	// LargestFirst orders them by size, and not by address.
	LargestFirst bool
	// ListLimit keeps only the first so many. 0 keeps all.
	ListLimit int
}

// NoObjects is the error for a heap that seems empty. Every JVM has threads and classes there. The cause may be nil.
func NoObjects(cause error) error {
	message := "no object was found in the heap"
	if errors.Is(cause, target.ErrUnreadable) {
		// By this the caller knows a file that is cut short.
		return target.Errorf(target.ErrCorrupt, "%s: %w", message, cause)
	}
	if cause != nil {
		message += ": " + cause.Error()
	}
	return target.Errorf(target.ErrCorrupt, "%s", message)
}

// Census counts the objects by class.
func (ix *Index) Census(ctx context.Context, options CensusOptions) (Census, error) {
	census := Census{Skipped: ix.Missing, Damage: ix.Damage()}
	listed := make([]bool, len(ix.tallies))
	for i, tally := range ix.tallies {
		if tally.Instances > 0 {
			census.Classes = append(census.Classes, tally)
			listed[i] = options.List != nil && options.List(tally.Class)
		}
	}
	if options.List == nil {
		return census, GaveUp(ctx)
	}
	stage := Watch(ctx)
	var list Extents
	for o := range ix.Objects(ix.Whole()) {
		if !options.LargestFirst && options.ListLimit > 0 && len(list.extents) == options.ListLimit || !stage.Step() {
			break
		}
		if listed[o.Class.number] {
			list.Add(Extent{o.Address, o.Size, o.Class}, &options)
		}
	}
	census.Listed = options.First(list)
	return census, stage.Err()
}

// Extents is a list that one goroutine fills, of which only the first in some order may be wanted.
type Extents struct {
	extents []Extent
	// cutoff, once set, is the last of enough that come before any that follow it.
	cutoff Extent
}

// Add keeps at least those that First returns.
func (l *Extents) Add(e Extent, options *CensusOptions) {
	const slack = 1024
	if l.cutoff.Address != 0 && options.compare(e, l.cutoff) > 0 {
		return
	}
	if l.extents = append(l.extents, e); options.ListLimit > 0 && (len(l.extents)-slack)/2 > options.ListLimit {
		l.extents = options.first(l.extents)
		l.cutoff = l.extents[options.ListLimit-1]
	}
}

func (o *CensusOptions) compare(a, b Extent) int {
	if o.LargestFirst && a.Size != b.Size {
		return cmp.Compare(b.Size, a.Size)
	}
	return cmp.Compare(a.Address, b.Address)
}

func (o *CensusOptions) first(extents []Extent) []Extent {
	slices.SortFunc(extents, o.compare)
	if o.ListLimit > 0 && len(extents) > o.ListLimit {
		return extents[:o.ListLimit]
	}
	return extents
}

// First joins lists, in the order and up to the limit of the options.
func (o *CensusOptions) First(lists ...Extents) (all []Extent) {
	for _, l := range lists {
		all = append(all, l.extents...)
	}
	return o.first(all)
}
