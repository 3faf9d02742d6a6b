package holders

import (
	"cmp"
	"context"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/target"
)

// Holder is an object and what it alone keeps alive, or the sum of many of one class.
type Holder struct {
	// Name and Address are those of the biggest, where Count is more than 1.
	Name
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
}

const openedShare = 1000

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
	stage := q.Progress.Start(ctx, "naming holders", ix.Len())
	defer stage.End()
	b := builder{levels: newLevels(heap.Watch(ctx), d), names: newNamer(d.Holding), searchFor: d.Searches(stage), width: limits.Width}
	tree, top := Tree{Total: d.Retained[0], NotStrong: ix.Total().Bytes - d.Retained[0]}, b.single(0)
	tree.Finalizable, tree.Queued = d.Finalizable()
	tree.OutOfMemory = readout.FindOutOfMemory(ix.Heap)
	if !under.IsNull() {
		p := d.PlaceOf(d.VertexAt(under.Address))
		if p < 0 {
			return Tree{}, notStrong(under.Address)
		}
		top = b.single(p)
		tree.Under = new(b.describe(top))
	}
	b.least = top.bytes / openedShare
	tree.Holders, tree.LeftOut = b.open(top, limits.Depth)
	return tree, cmp.Or(stage.Err(), b.stage.Err())
}

func notStrong(a target.Address) error {
	return target.Errorf(heap.ErrNoSuch, "the object at %v is not strongly reachable, so it retains nothing: %w", a, remedy.FindPath)
}

type builder struct {
	*levels
	names     namer
	searchFor func(heap.Vertex) (*heap.Search, error)
	width     int
	least     target.Size
}

func (b builder) open(above group, depth int) (holders []Holder, leftOut int) {
	groups := b.below(above)
	if b.width > 0 && len(groups) > b.width {
		groups, leftOut = groups[:b.width], len(groups)-b.width
	}
	for _, g := range groups {
		h := b.describe(g)
		if depth > 1 && g.members != 0 && g.bytes >= b.least {
			h.Holders, h.LeftOut = b.open(g, depth-1)
		} else if depth > 1 && g.members != 0 {
			h.Unopened = b.holdsAny(g)
		}
		holders = append(holders, h)
	}
	return holders, leftOut
}

func (b builder) describe(g group) Holder {
	v := b.Vertices[g.biggest]
	n := b.ObjectOf(v)
	search, err := b.searchFor(v)
	if err != nil {
		return Holder{}
	}
	h := Holder{
		Name: tracker{b.names, search}.name(v), Address: n.Address, Class: n.Class.Name, SourceClass: n.Class.SourceName(),
		Count: g.count, Retained: g.bytes, AlsoOnStack: g.borrowed, Finalizable: b.IsFinalizable(v),
	}
	if g.count > 1 {
		return h
	}
	if n.Class.IsArray() {
		h.Entries = new(n.Length)
	} else if c := b.collection(n); c != nil {
		h.Entries, h.EntriesAtLeast = &c.Length, c.AtLeast
	}
	return h
}
