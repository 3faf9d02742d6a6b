// Package census answers `histo` and `instances`: how many objects there are, and where.
package census

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa"
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Histogram is the heap's objects by class, biggest first.
type Histogram struct {
	Classes        []Row       `json:"classes"`
	TotalInstances int64       `json:"total_instances"`
	TotalBytes     target.Size `json:"total_bytes"`
	// SkippedBytes is used heap that could not be read as objects.
	SkippedBytes target.Size `json:"skipped_bytes"`
	// Live is set when garbage is left out.
	Live bool `json:"live"`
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

// TakeHistogram counts every object in the heap.
func TakeHistogram(ctx context.Context, jvm *jsa.JVM) (Histogram, error) {
	h, err := jsa.Hold(ctx, jvm, jsa.WholeHeap, func(v *jsa.View) (Histogram, error) {
		census, err := walk(v, heap.CensusOptions{})
		if err != nil {
			return Histogram{}, err
		}
		return tabulate(v, census), nil
	})
	slices.SortFunc(h.Classes, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name), cmp.Compare(b.Instances, a.Instances))
	})
	return h, err
}

// walk takes a census that is strict, unless no better stop will come.
func walk(v *jsa.View, options heap.CensusOptions) (heap.Census, error) {
	options.Salvage = v.LastTry
	census, err := v.Heap.Census(options)
	if census.Damage != nil && err == nil {
		v.Incomplete(fmt.Sprintf("%d bytes of the heap are left out: %v", census.Skipped, census.Damage))
	}
	return census, err
}

func tabulate(v *jsa.View, census heap.Census) Histogram {
	h := Histogram{Classes: make([]Row, len(census.Classes)), SkippedBytes: census.Skipped, Release: v.VM.Version.Feature}
	modules := newModuleNames(v.Heap)
	for i, tally := range census.Classes {
		h.Classes[i] = Row{Name: tally.Class.Name, Instances: tally.Instances, Bytes: tally.Bytes, Module: modules.of(tally.Class)}
		h.TotalInstances += tally.Instances
		h.TotalBytes += tally.Bytes
	}
	return h
}
