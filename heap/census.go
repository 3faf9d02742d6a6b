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
	// Listed holds the objects that CensusOptions.List asked for, in ascending order.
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
	// ListLimit keeps only that many, with the lowest addresses. 0 keeps all.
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
	for o := range ix.Objects(ix.Whole()) {
		if options.ListLimit > 0 && len(census.Listed) == options.ListLimit || !stage.Step() {
			break
		}
		if listed[o.Class.number] {
			census.Listed = append(census.Listed, Extent{o.Address, o.Size, o.Class})
		}
	}
	return census, stage.Err()
}

// Extents is a list that one goroutine fills, of which only those with the lowest addresses may be wanted.
type Extents struct {
	extents []Extent
	// cutoff, once set, is an address that enough lower ones have ruled out.
	cutoff target.Address
}

// Add keeps at least the limit lowest, or all if that is 0.
func (l *Extents) Add(e Extent, limit int) {
	const slack = 1024
	if l.cutoff != 0 && e.Address > l.cutoff {
		return
	}
	if l.extents = append(l.extents, e); limit > 0 && len(l.extents) > 2*limit+slack {
		l.extents = lowest(l.extents, limit)
		l.cutoff = l.extents[limit-1].Address
	}
}

func lowest(extents []Extent, limit int) []Extent {
	slices.SortFunc(extents, func(a, b Extent) int { return cmp.Compare(a.Address, b.Address) })
	if limit > 0 && len(extents) > limit {
		return extents[:limit]
	}
	return extents
}

// Lowest joins lists, in ascending order.
func Lowest(lists []Extents, limit int) (all []Extent) {
	for _, l := range lists {
		all = append(all, l.extents...)
	}
	return lowest(all, limit)
}
