package readout

import (
	"cmp"
	"context"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/target"
)

// Classes is the result of `jsa classes`, in order of name.
type Classes struct {
	Count   int     `json:"count"`
	Classes []Class `json:"classes"`
}

// Class is a loaded class. Its address is that of the Klass, and in a heap dump, which has none, that of its mirror.
type Class struct {
	Name         string         `json:"name"`
	Address      target.Address `json:"address"`
	Loader       string         `json:"loader"`
	InstanceSize target.Size    `json:"instance_size,omitzero"`
}

// Defined is the loaded classes by loader.
type Defined map[*Loader][]*heap.Class

// ReadDefined lists the loaded classes of a stopped JVM.
func ReadDefined(v *attach.HeapView) (Defined, error) {
	classes, err := v.Heap.Classes()
	if err != nil {
		return nil, err
	}
	// One loader has a slot for each of its hidden classes, besides its own.
	defined, bySlot, byAddress := Defined{}, map[heap.Handle]*Loader{}, map[target.Address]*Loader{}
	for _, c := range classes {
		loader := bySlot[c.Loader]
		if loader == nil {
			if loader, err = readLoader(v, c, byAddress); err != nil {
				return nil, err
			}
			bySlot[c.Loader] = loader
		}
		defined[loader] = append(defined[loader], c)
	}
	return defined, nil
}

func readLoader(v *attach.HeapView, c *heap.Class, known map[target.Address]*Loader) (*Loader, error) {
	l, err := v.Heap.LoaderOf(c)
	if err != nil || known[l.Address] != nil {
		return known[l.Address], err
	}
	loader := &Loader{Loader: classname.DescribeLoader(l), ID: l.ID, Name: l.Name, Class: l.Class, Address: l.Address}
	known[l.Address] = loader
	if l.Address == 0 {
		return loader, nil
	}
	parent := v.Heap.At(l.Address).As(heap.LoaderClass).Ref("parent")
	loader.Parent = parent.Address
	return loader, parent.Err()
}

// TakeClasses lists the loaded classes whose names fit, arrays included.
func TakeClasses(ctx context.Context, jvm *attach.Session, p Pattern) (list Classes, err error) {
	addressOf := func(c *heap.Class) target.Address { return c.Address }
	defined, err := attach.HoldHeap(ctx, jvm, attach.Objects, func(v *attach.HeapView) (Defined, error) {
		if jvm.IsDump() {
			addressOf = func(c *heap.Class) target.Address { return v.Heap.InHandle(c.Mirror).Address }
		}
		return ReadDefined(v)
	})
	if err != nil {
		return list, err
	}
	fits := p.Matcher()
	for loader, classes := range defined {
		for _, c := range classes {
			if fits(c.Name) || c.IsArray() && fits(c.SourceName()) {
				list.Classes = append(list.Classes, Class{c.Name, addressOf(c), loader.Loader, c.InstanceSize})
			}
		}
	}
	slices.SortFunc(list.Classes, func(a, b Class) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Address, b.Address)) })
	list.Count = len(list.Classes)
	return list, p.Check(list.Count, "loaded class")
}
