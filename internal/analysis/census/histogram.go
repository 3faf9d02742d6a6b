// Package census answers `histo`, `instances` and `diff`: how many objects there are, where, and how that changes.
package census

import (
	"cmp"
	"context"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/target"
)

// Histogram is the heap's objects by class, biggest first.
type Histogram struct {
	Classes        []Row       `json:"classes"`
	TotalInstances int64       `json:"total_instances"`
	TotalBytes     target.Size `json:"total_bytes"`
	Scope
	// LeftOut is how many rows were cut from Classes. The totals still cover them.
	LeftOut int `json:"-"`
	// Release is the target's JDK, whose form the table takes.
	Release int `json:"-"`
}

// Row is one class. A name has a row for each loader that defines it.
type Row struct {
	Name      string      `json:"name"`
	Instances int64       `json:"instances"`
	Bytes     target.Size `json:"bytes"`
	// Module is "name@version", or empty outside a named module.
	Module string `json:"module,omitempty"`
}

// TakeHistogram counts the objects in the heap, or with live only those that a full collection would keep.
func TakeHistogram(ctx context.Context, jvm *attach.Session, live bool) (Histogram, error) {
	h, err := survey(ctx, jvm, live, Objects.tabulate)
	h.Sort()
	return h, err
}

// Histogram counts the objects by class.
func (o Objects) Histogram() (Histogram, error) {
	h, err := o.tabulate()
	h.Sort()
	return h, err
}

// Sort puts the biggest first. It is apart, to come after a stop.
func (h Histogram) Sort() {
	slices.SortFunc(h.Classes, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name), cmp.Compare(b.Instances, a.Instances))
	})
}

func (o Objects) tabulate() (Histogram, error) {
	census, scope, err := o.count(heap.CensusOptions{})
	h := Histogram{Classes: make([]Row, len(census.Classes)), Scope: scope, Release: o.Heap.Release}
	for i, tally := range census.Classes {
		h.Classes[i] = Row{Name: tally.Class.Name, Instances: tally.Instances, Bytes: tally.Bytes, Module: o.Heap.ModuleOf(tally.Class)}
		h.TotalInstances += tally.Instances
		h.TotalBytes += tally.Bytes
	}
	return h, err
}
