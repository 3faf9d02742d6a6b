// Package estimate tells what the reachable objects of a heap would take in other pointer modes.
package estimate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/target"
)

// Result is the size of the reachable objects, now and in each mode.
type Result struct {
	Release int         `json:"release"`
	Objects int64       `json:"objects"`
	Bytes   target.Size `json:"bytes"`
	Modes   []Mode      `json:"modes"`
	Check   Check       `json:"model_check"`
}

// Mode is the estimate for one mode.
type Mode struct {
	fieldmodel.Choice
	Bytes target.Size `json:"bytes"`
	// Saved is negative where the heap would grow.
	Saved int64 `json:"saved_bytes"`
	// Classes holds those whose objects change in size. Those that save most come first;
	// in a mode that saves nothing, those that grow most.
	Classes []Class `json:"classes"`
	// LeftOut is how many rows were cut from Classes.
	LeftOut int `json:"classes_left_out"`
}

// Class is the objects of one class in one mode.
type Class struct {
	Name      string      `json:"name"`
	Instances int64       `json:"instances"`
	Bytes     target.Size `json:"bytes"`
	Saved     int64       `json:"saved_bytes"`
}

// Check is how the model fares in the mode that the JVM runs in, where the truth is known.
type Check struct {
	// Classes counts those that have reachable objects.
	Classes int `json:"classes"`
	// Mismatched names those whose layout the model does not give, and Bytes is their objects.
	Mismatched []string    `json:"mismatched"`
	Bytes      target.Size `json:"mismatched_bytes"`
}

// Take captures the heap and estimates it. Each mode lists at most top classes, or all if top is 0.
func Take(ctx context.Context, jvm *attach.Session, top int) (Result, error) {
	return attach.Analyse(ctx, jvm, attach.Want{}, func(ix *heap.Index) (Result, error) { return Of(ctx, ix, jvm.Settings(), top) })
}

// Of estimates the objects of an index. top is as for Take.
func Of(ctx context.Context, ix *heap.Index, jvm fieldmodel.JVM, top int) (Result, error) {
	model, err := fieldmodel.New(jvm, ix.Heap)
	if err != nil {
		return Result{}, err
	}
	populations, err := count(ctx, model, ix)
	if err != nil {
		return Result{}, err
	}
	result := Result{Release: jvm.Release, Check: Check{Classes: len(populations)}}
	present := model.In(fieldmodel.Current(jvm))
	for _, p := range populations {
		result.Objects += p.Instances
		result.Bytes += p.Bytes
		if p.modelled = p.bytesIn(present); p.modelled != p.Bytes || !model.Explains(p.Class) {
			result.Check.Mismatched = append(result.Check.Mismatched, p.Class.Name)
			result.Check.Bytes += p.Bytes
		}
	}
	slices.Sort(result.Check.Mismatched)
	result.Check.report(ix.Caveats, result.Bytes)
	for _, choice := range fieldmodel.Choices(jvm) {
		result.Modes = append(result.Modes, estimate(choice, model.In(choice.Mode), populations, top))
	}
	return result, nil
}

func (c Check) report(caveats *heap.Caveats, total target.Size) {
	if len(c.Mismatched) == 0 {
		return
	}
	message := fmt.Sprintf("the model does not give the present layout of %d of %d classes (%d bytes), such as %s: their estimates are rough",
		len(c.Mismatched), c.Classes, c.Bytes, c.Mismatched[0])
	// Beyond this share, the total may be off by more than the 1% that is promised.
	const tolerated = 100
	if c.Bytes > total/tolerated {
		caveats.Incomplete(message)
	} else {
		caveats.Warn(message)
	}
}

func estimate(choice fieldmodel.Choice, layouts *fieldmodel.Layouts, populations []*population, top int) Mode {
	m := Mode{Choice: choice}
	for _, p := range populations {
		// Where the model is off, the change that it predicts is nearer the truth than the size.
		saved := min(int64(p.modelled)-int64(p.bytesIn(layouts)), int64(p.Bytes))
		bytes := target.Size(int64(p.Bytes) - saved)
		m.Bytes, m.Saved = m.Bytes+bytes, m.Saved+saved
		if saved != 0 {
			m.Classes = append(m.Classes, Class{p.Class.Name, p.Instances, bytes, saved})
		}
	}
	slices.SortFunc(m.Classes, func(a, b Class) int {
		order := cmp.Compare(a.Saved, b.Saved)
		if m.Saved > 0 {
			order = -order
		}
		return cmp.Or(order, cmp.Compare(a.Name, b.Name), cmp.Compare(a.Instances, b.Instances))
	})
	if top > 0 && len(m.Classes) > top {
		m.Classes, m.LeftOut = m.Classes[:top], len(m.Classes)-top
	}
	return m
}
