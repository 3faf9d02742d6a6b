package readout

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Loaders is the result of `jsa loaders`, the one with the most classes first.
type Loaders struct {
	Count   int      `json:"count"`
	Loaders []Loader `json:"loaders"`
	// Rows is Loaders with those that look alike summed.
	Rows []LoaderRow `json:"-"`
}

// Loader is a class loader that has defined a class.
type Loader struct {
	// Loader is its description, which --loader takes.
	Loader  string         `json:"loader"`
	ID      target.Address `json:"id"`
	Name    string         `json:"name"`
	Class   string         `json:"class,omitzero"`
	Address target.Address `json:"address,omitzero"`
	Parent  target.Address `json:"parent,omitzero"`
	Classes int            `json:"classes"`
	Arrays  int            `json:"array_classes"`
	// Metaspace and Committed are nil where they are not known. A loader whose classes all lie in the CDS archive has 0.
	Metaspace *target.Size `json:"metaspace_bytes,omitzero"`
	Committed *target.Size `json:"metaspace_committed_bytes,omitzero"`
}

// LoaderRow is one loader, or the sum of Count loaders, which has only their class and sizes.
type LoaderRow struct {
	Loader
	Count int
}

// TakeLoaders counts the classes that each loader has defined, and their metaspace.
func TakeLoaders(ctx context.Context, jvm *attach.Session) (list Loaders, err error) {
	var defined Defined
	var space *hotspot.Metaspace
	// JDK 7 keeps its classes in the heap.
	if jvm.IsDump() || jvm.Release() < 8 {
		defined, err = attach.HoldHeap(ctx, jvm, attach.Objects, ReadDefined)
	} else {
		defined, err = attach.Hold(ctx, jvm, attach.Objects, func(v *attach.View) (_ Defined, err error) {
			if space, err = v.VM.Metaspace(); errors.Is(err, target.ErrTimeLimit) {
				return nil, err
			} else if err != nil {
				v.Incomplete(noMetaspace + err.Error())
			}
			return ReadDefined(&v.HeapView)
		})
	}
	list.Loaders = defined.count(space)
	list.Count, list.Rows = len(list.Loaders), sumAlike(list.Loaders)
	return list, err
}

// count takes nil for a metaspace that is not known.
func (d Defined) count(space *hotspot.Metaspace) (loaders []Loader) {
	for loader, classes := range d {
		// A hidden class may have loader data of its own.
		data := map[target.Address]bool{loader.ID: true}
		for _, c := range classes {
			if data[c.LoaderData] = true; c.IsArray() {
				loader.Arrays++
			} else {
				loader.Classes++
			}
		}
		if space != nil {
			loader.Metaspace, loader.Committed = new(target.Size), new(target.Size)
			for address := range data {
				*loader.Metaspace += space.Loaders[address].Used
				*loader.Committed += space.Loaders[address].Committed
			}
		}
		loaders = append(loaders, *loader)
	}
	slices.SortFunc(loaders, func(a, b Loader) int {
		return cmp.Or(cmp.Compare(b.Classes, a.Classes), cmp.Compare(a.Address, b.Address))
	})
	return loaders
}

// sumAlike sums the small loaders of one class, such as those of reflection and of scripts, where there are many.
func sumAlike(loaders []Loader) (rows []LoaderRow) {
	const small, many = 10, 5
	alike := map[string]int{}
	for _, l := range loaders {
		if l.Classes <= small {
			alike[l.Class]++
		}
	}
	rowOf := map[string]int{}
	for _, l := range loaders {
		if l.Classes > small || alike[l.Class] < many {
			rows = append(rows, LoaderRow{l, 1})
			continue
		}
		i, known := rowOf[l.Class]
		if !known {
			i, rowOf[l.Class] = len(rows), len(rows)
			rows = append(rows, LoaderRow{Loader{Class: l.Class}, alike[l.Class]})
			if l.Metaspace != nil {
				rows[i].Metaspace, rows[i].Committed = new(target.Size), new(target.Size)
			}
		}
		sum := &rows[i]
		sum.Classes, sum.Arrays = sum.Classes+l.Classes, sum.Arrays+l.Arrays
		if l.Metaspace != nil {
			*sum.Metaspace += *l.Metaspace
			*sum.Committed += *l.Committed
		}
	}
	slices.SortStableFunc(rows, func(a, b LoaderRow) int { return cmp.Compare(b.Classes, a.Classes) })
	return rows
}
