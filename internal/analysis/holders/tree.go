package holders

import (
	"context"
	"math"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/target"
)

// Holder is an object and what it alone keeps alive, or the sum of many of one class.
type Holder struct {
	// Name and Address are those of the biggest, where Count is more than 1.
	Name
	// Field is the class and the field that a developer would know it by, as in "Shop.orders", and ends in [*] for what that has inside.
	// Step is what its path adds to that of the holder above. Either may be empty. Step may have the key of a map, which is a value from the heap.
	Field   string         `json:"field,omitempty"`
	Step    string         `json:"step,omitempty"`
	Address target.Address `json:"address"`
	Class   string         `json:"class"`
	// SourceClass is Class as Java source has it.
	SourceClass string      `json:"-"`
	Count       int64       `json:"count"`
	Retained    target.Size `json:"retained_bytes"`
	// Entries is the size of one collection or the length of one array. EntriesAtLeast marks a queue that was too long to count.
	Entries        *int `json:"entries,omitempty"`
	EntriesAtLeast bool `json:"entries_at_least,omitempty"`
	// AlsoOnStack is set if a thread's stack refers to some of it too, so that it would not all be freed yet.
	AlsoOnStack bool `json:"also_on_stack,omitempty"`
	// Finalizable is set for garbage that waits for the finalizer.
	Finalizable bool `json:"waits_for_finalizer,omitempty"`
	// Unopened is set if the next level is left out because the holder is small.
	Unopened bool `json:"unopened,omitempty"`
	// Holders is the next level. What they do not add up to is the holder itself, its plumbing, and those left out.
	Holders []Holder `json:"holders,omitempty"`
	LeftOut int      `json:"left_out,omitempty"`
	// Mostly is for a large holder of the last level. It lists, each inside the one before, what has most of it.
	Mostly []Holder `json:"mostly,omitempty"`
}

// Tree is the holders of a heap, or of what one object retains.
type Tree struct {
	// OutOfMemory is set for the dump that an OutOfMemoryError left behind.
	OutOfMemory *readout.OutOfMemory `json:"out_of_memory,omitzero"`
	// Total is all that the holders keep, Finalizable included. NotStrong is the rest of the index: what soft references keep.
	Total     target.Size `json:"total_bytes"`
	NotStrong target.Size `json:"soft_bytes"`
	// Finalizable is garbage that waits for the finalizer, and Queued the part that a collection has put in its queue.
	Finalizable target.Size `json:"finalizer_bytes"`
	Queued      target.Size `json:"finalizer_queued_bytes"`
	// Under is the object whose holders these are, if one was asked for.
	Under *Holder `json:"under,omitempty"`
	// Holders has the biggest first.
	Holders []Holder `json:"holders"`
	LeftOut int      `json:"left_out"`
}

// Limits bounds a Tree.
type Limits struct {
	// Depth is the number of levels, at least 1. Width is the holders kept of each, or 0 for all.
	// A holder with less than a thousandth of the whole is not opened.
	Depth, Width int
	// Descend asks for Mostly.
	Descend bool
}

const openedShare, descendedShare = 1000, 10

// TreeOf finds the biggest holders in an index, or under the query's object.
func TreeOf(ctx context.Context, ix *heap.Index, q Query, limits Limits) (Tree, error) {
	var under heap.Object
	if q.Object != nil {
		var err error
		if under, err = q.find(ix); err != nil {
			return Tree{}, err
		}
	}
	d, err := ix.Dominators(ctx, q.Progress)
	if err != nil {
		return Tree{}, err
	}
	b := builder{levels: levels{d, newRoles(ix)}, names: newNamer(d.Holding), width: limits.Width}
	top := b.single(d.Root())
	tree := Tree{Total: top.bytes, NotStrong: ix.Total().Bytes - top.bytes, OutOfMemory: readout.FindOutOfMemory(ix.Heap)}
	tree.Finalizable, tree.Queued = d.Finalizable()
	if !under.IsNull() {
		v := d.VertexAt(under.Address)
		if !d.InTree(v) {
			return Tree{}, notStrong(under.Address)
		}
		top = b.single(v)
		tree.Under = new(b.describe(b.single(d.Root()), top))
	}
	if b.least, b.large = top.bytes/openedShare, math.MaxUint64; limits.Descend {
		b.large = top.bytes / descendedShare
	}
	tree.Holders, tree.LeftOut, err = b.open(ctx, top, limits.Depth)
	return tree, err
}

func notStrong(a target.Address) error {
	return target.Errorf(heap.ErrNoSuch, "the object at %v is not strongly reachable, so it retains nothing: %w", a, remedy.FindPath)
}

type builder struct {
	levels
	names namer
	width int
	// A holder must have least to be opened, and large for a descent.
	least, large target.Size
}

func (b builder) open(ctx context.Context, above group, depth int) (holders []Holder, leftOut int, err error) {
	groups, links, err := b.below(ctx, above, cut{further: depth > 1 || b.large < above.bytes, chain: b.chainClass(above.biggest)})
	if err != nil {
		return nil, 0, err
	}
	if links.count > 0 {
		groups = append(groups, links)
		slices.SortFunc(groups, biggerFirst)
	}
	for _, g := range firstOf(groups, b.width) {
		h := b.describe(above, g)
		if depth == 1 && g.bytes > b.large {
			if h.Mostly, err = b.mostly(ctx, g); err != nil {
				return nil, 0, err
			}
		}
		if h.Unopened = depth > 1 && g.holds && g.bytes < b.least; depth > 1 && g.holds && !h.Unopened {
			if h.Holders, h.LeftOut, err = b.open(ctx, g, depth-1); err != nil {
				return nil, 0, err
			}
		}
		holders = append(holders, h)
	}
	return holders, len(groups) - len(holders), nil
}

func (b builder) mostly(ctx context.Context, above group) (holders []Holder, err error) {
	way, err := b.descend(ctx, above)
	for _, g := range way {
		holders, above = append(holders, b.describe(above, g)), g
	}
	return holders, err
}

func (b builder) describe(above, g group) Holder {
	n := b.ObjectOf(g.biggest)
	h := Holder{
		Name: b.names.name(g.biggest), Address: n.Address, Class: n.Class.Name, SourceClass: n.Class.SourceName(),
		Count: g.count, Retained: g.bytes, AlsoOnStack: g.borrowed, Finalizable: b.StrengthOf(g.biggest) == heap.ByFinalizer,
	}
	if h.Field, h.Step = b.fieldOf(g.biggest), b.stepFrom(above, g, h.Path); g.count > 1 {
		return h
	}
	const maxCounted = 100_000
	if n.Class.IsArray() {
		h.Entries = new(n.Length)
	} else if c, _ := collections.NewReader(b.Heap, maxCounted).Read(n, 0, 0); c != nil {
		h.Entries, h.EntriesAtLeast = &c.Length, c.AtLeast
	}
	return h
}
