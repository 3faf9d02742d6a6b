package census

import (
	"context"
	"slices"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/classname"
	"github.com/jsa-tools/jsa/internal/heap"
	"github.com/jsa-tools/jsa/internal/hotspot"
	"github.com/jsa-tools/jsa/internal/target"
)

// Instances is the objects of one class, not of its subclasses.
type Instances struct {
	Class string      `json:"class"`
	Count int64       `json:"count"`
	Bytes target.Size `json:"bytes"`
	// Instances is in order of address. It may hold fewer than Count.
	Instances []heap.Extent `json:"instances"`
	Scope
}

// Query says which objects to list.
type Query struct {
	Class classname.Name
	// Loader picks among classes of one name. Without it, all of them are listed together.
	Loader string
	// Live leaves out what a full collection would free.
	Live bool
	// Limit is how many objects to list at most, or 0 for all.
	Limit int
}

// FindInstances lists the objects of a class.
func FindInstances(ctx context.Context, jvm *attach.JVM, q Query) (Instances, error) {
	var classes []*hotspot.Class
	wanted := func(c *hotspot.Class) bool { return slices.Contains(classes, c) }
	return survey[Instances]{
		live: q.Live,
		prepare: func(v *attach.View) (_ heap.CensusOptions, err error) {
			classes, err = q.Class.Lookup(v, q.Loader)
			return heap.CensusOptions{List: wanted, ListLimit: q.Limit}, err
		},
		finish: func(_ *attach.View, census heap.Census, scope Scope) Instances {
			result := Instances{Class: classes[0].Name, Instances: census.Listed, Scope: scope}
			for _, tally := range census.Classes {
				if wanted(tally.Class) {
					result.Count += tally.Instances
					result.Bytes += tally.Bytes
				}
			}
			return result
		},
	}.run(ctx, jvm)
}
