package census

import (
	"context"
	"errors"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/inspect"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
)

// Instances is the objects of one class, or of the subtypes of an interface or abstract class.
type Instances struct {
	Class string      `json:"class"`
	Count int64       `json:"count"`
	Bytes target.Size `json:"bytes"`
	// Instances is in the Order that was asked for. It may hold fewer than Count.
	Instances []Instance `json:"instances"`
	Subtypes
	Scope
}

// Instance is one object. It has a Class where subtypes are included.
type Instance struct {
	Address target.Address `json:"address"`
	Size    target.Size    `json:"size"`
	Class   string         `json:"class,omitempty"`
	// Retained is set for the order ByRetained, unless the object is held only softly.
	Retained target.Size      `json:"retained_bytes,omitzero"`
	Fields   []*inspect.Value `json:"fields,omitempty"`
}

// Order says which objects come first.
type Order string

// The orders. Equals are in order of address.
const (
	ByAddress  Order = "address"
	BySize     Order = "size"
	ByRetained Order = "retained"
)

// Query says which objects to list.
type Query struct {
	Class classname.Name
	// Loader picks among classes of one name. Without it, all of them are listed together.
	Loader string
	// Live leaves out what a full collection would free.
	Live bool
	// Limit is how many objects, and how many subtypes, to list at most, or 0 for all.
	Limit int
	// Order is ByAddress if it is empty. ByRetained implies Live.
	Order Order
	// Fields are read from each object that is listed, with up to Text characters each.
	Fields   []expr.Steps
	Text     int
	Progress heap.Progress
}

// maxValuesInStop take about 10 ms to read. For more, a copy of the heap makes the shorter pause.
const maxValuesInStop = 1000

// FindInstances lists the objects of a class.
func FindInstances(ctx context.Context, jvm *attach.Session, q Query) (Instances, error) {
	read := func(o Objects) (Instances, error) { return o.Instances(ctx, q) }
	if q.Order == ByRetained {
		return surveyCopy(ctx, jvm, attach.Want{Holders: true}, read)
	}
	defer jvm.ShareLimit()()
	mayBeMany := len(q.Fields) > 0 && (q.Limit == 0 || q.Limit > maxValuesInStop/len(q.Fields))
	if walksInStop := jvm.IsLive() && !q.Live && jvm.Walkable(); !walksInStop || !mayBeMany {
		if list, err := survey(ctx, jvm, q.Live, read); !errors.Is(err, inspect.ErrNeedsCopy) {
			return list, err
		}
	}
	return surveyCopy(ctx, jvm, attach.Want{Scope: heap.All}, read)
}

// Instances lists the objects of a class. The query's Live has no bearing here, and ByRetained needs an index of the live objects.
func (o Objects) Instances(ctx context.Context, q Query) (Instances, error) {
	classes, err := q.Class.Lookup(o.Heap, q.Loader)
	if err != nil {
		return Instances{}, err
	}
	family, err := FamilyOf(o.Heap, classes)
	if err != nil {
		return Instances{}, err
	}
	options := heap.CensusOptions{List: family.Means, ListLimit: q.Limit, LargestFirst: q.Order == BySize}
	if q.Order == ByRetained {
		options.List = nil
	}
	census, scope, err := o.count(options)
	if err == nil && q.Order == ByRetained {
		census.Listed, err = greatestHolders(ctx, o.index, family.Means, q)
	}
	var fields [][]*inspect.Value
	if err == nil && len(q.Fields) > 0 {
		fields, err = inspect.Table(ctx, o.Heap, census.Listed, q.Fields, q.Text)
		census.Listed = census.Listed[:len(fields)]
	}
	if err != nil {
		return Instances{}, err
	}
	result := Instances{Class: family.Name().Name, Instances: make([]Instance, len(census.Listed)), Subtypes: family.Count(census.Classes, q.Limit), Scope: scope}
	for i, found := range census.Listed {
		instance := Instance{Address: found.Address, Size: found.Size}
		if result.Included {
			instance.Class = found.Class.Name
		}
		if q.Order == ByRetained {
			instance.Size, instance.Retained = o.index.At(found.Address).Size, found.Size
		}
		if fields != nil {
			instance.Fields = fields[i]
		}
		result.Instances[i] = instance
	}
	for _, tally := range census.Classes {
		if family.Means(tally.Class) {
			result.Count += tally.Instances
			result.Bytes += tally.Bytes
		}
	}
	return result, nil
}

// greatestHolders gives each object the Size that it retains.
func greatestHolders(ctx context.Context, ix *heap.Index, means func(*heap.Class) bool, q Query) ([]heap.Extent, error) {
	d, err := ix.Dominators(ctx, q.Progress)
	if err != nil {
		return nil, err
	}
	meant := make([]bool, len(ix.Tallies()))
	for i, tally := range ix.Tallies() {
		meant[i] = tally.Instances > 0 && means(tally.Class)
	}
	options, lists := heap.CensusOptions{ListLimit: q.Limit, LargestFirst: true}, make([]heap.Extents, heap.Cores())
	err = ix.EachPart(ctx, func(core int, p heap.Part) {
		for o := range ix.Objects(p) {
			if !meant[o.Class.Number()] {
				continue
			}
			e := heap.Extent{Address: o.Address, Class: o.Class}
			if v := d.VertexAt(o.Address); d.InTree(v) {
				e.Size = d.Retained(v)
			}
			lists[core].Add(e, &options)
		}
	})
	return options.First(lists...), err
}
