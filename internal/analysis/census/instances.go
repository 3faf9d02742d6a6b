package census

import (
	"context"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/target"
)

// Instances is the objects of one class, or of the subtypes of an interface or abstract class.
type Instances struct {
	Class string      `json:"class"`
	Count int64       `json:"count"`
	Bytes target.Size `json:"bytes"`
	// Instances is in order of address. It may hold fewer than Count.
	Instances []Instance `json:"instances"`
	Subtypes
	Scope
}

// Instance is one object. It has a Class where subtypes are included.
type Instance struct {
	Address target.Address `json:"address"`
	Size    target.Size    `json:"size"`
	Class   string         `json:"class,omitempty"`
}

// Query says which objects to list.
type Query struct {
	Class classname.Name
	// Loader picks among classes of one name. Without it, all of them are listed together.
	Loader string
	// Live leaves out what a full collection would free.
	Live bool
	// Limit is how many objects, and how many subtypes, to list at most, or 0 for all.
	Limit int
}

// FindInstances lists the objects of a class.
func FindInstances(ctx context.Context, jvm *attach.Session, q Query) (Instances, error) {
	return survey(ctx, jvm, q.Live, func(o Objects) (Instances, error) { return o.Instances(q) })
}

// Instances lists the objects of a class. The query's Live has no bearing here.
func (o Objects) Instances(q Query) (Instances, error) {
	classes, err := q.Class.Lookup(o.Heap, q.Loader)
	if err != nil {
		return Instances{}, err
	}
	family, err := FamilyOf(o.Heap, classes)
	if err != nil {
		return Instances{}, err
	}
	census, scope, err := o.count(heap.CensusOptions{List: family.Means, ListLimit: q.Limit})
	if err != nil {
		return Instances{}, err
	}
	result := Instances{Class: family.Name().Name, Instances: make([]Instance, len(census.Listed)), Subtypes: family.Count(census.Classes, q.Limit), Scope: scope}
	for i, found := range census.Listed {
		if result.Instances[i] = (Instance{Address: found.Address, Size: found.Size}); result.Included {
			result.Instances[i].Class = found.Class.Name
		}
	}
	for _, tally := range census.Classes {
		if family.Means(tally.Class) {
			result.Count += tally.Instances
			result.Bytes += tally.Bytes
		}
	}
	return result, nil
}
