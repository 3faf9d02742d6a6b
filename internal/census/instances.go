package census

import (
	"context"
	"slices"

	"github.com/jsa-tools/jsa"
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/hotspot"
	"github.com/jsa-tools/jsa/internal/classname"
	"github.com/jsa-tools/jsa/target"
)

// Instances is the objects of one class, not of its subclasses.
type Instances struct {
	Class string      `json:"class"`
	Count int64       `json:"count"`
	Bytes target.Size `json:"bytes"`
	// Instances is in order of address. It may hold fewer than Count.
	Instances    []Instance  `json:"instances"`
	SkippedBytes target.Size `json:"skipped_bytes"`
}

// Instance is where one object lies.
type Instance struct {
	Address target.Address `json:"address"`
	Size    target.Size    `json:"size"`
}

// Query says which objects to list.
type Query struct {
	Class classname.Name
	// Loader picks among classes of one name. Without it, all of them are listed together.
	Loader string
	// Limit is how many objects to list at most, or 0 for all.
	Limit int
}

// FindInstances lists the objects of a class.
func FindInstances(ctx context.Context, jvm *jsa.JVM, q Query) (Instances, error) {
	var classes []*hotspot.Class
	wanted := func(c *hotspot.Class) bool { return slices.Contains(classes, c) }
	census, err := jsa.Hold(ctx, jvm, jsa.WholeHeap, func(v *jsa.View) (census heap.Census, err error) {
		if classes, err = q.Class.Lookup(v, q.Loader); err != nil {
			return census, err
		}
		return walk(v, heap.CensusOptions{List: wanted, ListLimit: q.Limit})
	})
	if err != nil {
		return Instances{}, err
	}
	result := Instances{Class: classes[0].Name, Instances: make([]Instance, len(census.Listed)), SkippedBytes: census.Skipped}
	for i, extent := range census.Listed {
		result.Instances[i] = Instance(extent)
	}
	for _, tally := range census.Classes {
		if wanted(tally.Class) {
			result.Count += tally.Instances
			result.Bytes += tally.Bytes
		}
	}
	return result, nil
}
