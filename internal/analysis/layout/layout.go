// Package layout tells how the JVM lays objects out: how it compresses pointers, where it has put
// the fields of a class, and what space is lost.
package layout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/target"
)

// Result holds the classes of one name, one for each loader.
type Result struct {
	Classes []Class `json:"classes"`
	// As is set when the layouts are predicted, for this mode.
	As *fieldmodel.Choice `json:"as,omitzero"`
}

// Class is the layout of one class. For an array, sizes are those of an empty one.
type Class struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Value is set for a value class, whose instances may lie flat in their holders instead.
	Value bool `json:"value,omitzero"`
	// Loader is the loader's name, or else its class, or "unknown".
	Loader        string         `json:"loader"`
	LoaderClass   string         `json:"loader_class,omitzero"`
	LoaderAddress target.Address `json:"loader_address,omitzero"`

	InstanceSize target.Size `json:"instance_size"`
	// PresentSize is, in a predicted layout, the InstanceSize that the class has now.
	PresentSize target.Size `json:"present_size,omitzero"`
	// VariableSize is set where objects are larger than InstanceSize, each by its own amount.
	VariableSize bool        `json:"variable_size"`
	HeaderSize   target.Size `json:"header_size"`
	// MarkSize is the part of the header before the class pointer. It is all of a compact header.
	MarkSize target.Size `json:"mark_size"`
	Array    *Array      `json:"array,omitzero"`

	// Static is set when Fields and Gaps describe the static fields, which lie in the Class object.
	Static bool    `json:"static"`
	Fields []Field `json:"fields"`
	Gaps   []Gap   `json:"gaps"`
	// InternalLoss sums the gaps before the last field, and ExternalLoss is the one after it.
	InternalLoss target.Size `json:"internal_loss"`
	ExternalLoss target.Size `json:"external_loss"`
}

// Kind is what sort of class it is.
type Kind string

// Interfaces and abstract classes have no instances of their own.
const (
	Concrete   Kind = "class"
	Abstract   Kind = "abstract"
	Interface  Kind = "interface"
	ArrayClass Kind = "array"
)

// Array is what follows the header of an array.
type Array struct {
	LengthOffset target.Size `json:"length_offset"`
	Base         target.Size `json:"base"`
	ElementType  string      `json:"element_type"`
	ElementSize  target.Size `json:"element_size"`
	// Flat describes the first element, where the elements are values themselves.
	Flat *Flat `json:"flat,omitzero"`
}

// Field is a field and its place.
type Field struct {
	Name       string      `json:"name"`
	Type       string      `json:"type"`
	DeclaredIn string      `json:"declared_in"`
	Offset     target.Size `json:"offset"`
	Size       target.Size `json:"size"`
	// Injected is set for a field that the JVM added and reflection hides.
	Injected bool  `json:"injected"`
	Flat     *Flat `json:"flat,omitzero"`
}

// Query says which classes to lay out, and how.
type Query struct {
	Class classname.Name
	// Loader, unless empty, picks among classes of one name.
	Loader string
	Static bool
	// As, if set, asks for the layouts after a restart with these options.
	As *fieldmodel.Options
}

// Take stops the JVM while it reads the layouts.
func Take(ctx context.Context, jvm *attach.Session, q Query) (Result, error) {
	need := attach.Metadata
	// Picking by loader reads the loaders' objects. JDK 7 keeps classes in the heap, where a collection moves them.
	if q.Loader != "" || jvm.Release() < 8 {
		need = attach.Objects
	}
	return attach.Hold(ctx, jvm, need, func(v *attach.View) (Result, error) {
		classes, err := q.Class.Lookup(v.Heap, q.Loader)
		if err != nil {
			return Result{}, err
		}
		if q.As != nil {
			return readAs(v, classes, q.Static, *q.As)
		}
		return Read(v, classes, q.Static)
	})
}

// Read lays out the instance fields of each class, or the static fields that it declares.
func Read(v *attach.View, classes []*heap.Class, static bool) (Result, error) {
	var result Result
	for _, c := range classes {
		if onlyFlat(c, classes) {
			continue
		}
		layout, err := read(v.VM, c, static)
		if err != nil {
			return Result{}, err
		}
		loader, err := loaderOf(v, c)
		if err != nil {
			return Result{}, err
		}
		layout.Loader, layout.LoaderClass, layout.LoaderAddress = cmp.Or(loader.Name, loader.Class, "unknown"), loader.Class, loader.Address
		result.Classes = append(result.Classes, layout)
	}
	return result, nil
}

// loaderOf does its best: the layout is right whatever state the heap is in.
func loaderOf(v *attach.View, c *heap.Class) (heap.Loader, error) {
	loader, err := v.Heap.LoaderOf(c)
	switch {
	case errors.Is(err, target.ErrTimeLimit), errors.Is(err, target.ErrNotFound):
		return heap.Loader{}, err
	case err != nil:
		v.Warn(fmt.Sprintf("the loader of %s is unknown: %v", c.SourceName(), err))
		return heap.Loader{}, nil
	case v.Collecting && loader.Address != 0:
		v.Warn("the JVM was stopped inside a garbage collection, so a loader's name and address may be wrong; the layout is not affected")
	}
	return loader, nil
}

func read(vm *hotspot.VM, c *heap.Class, static bool) (Class, error) {
	list := c.InstanceFields
	if static {
		list = c.Fields
	}
	fields, err := list()
	if err != nil {
		return Class{}, err
	}
	layout := Class{
		Name: c.Name, Kind: kindOf(c), Value: c.Value, Static: static,
		VariableSize: c.IsArray() || c.Name == heap.MirrorClass || c.Name == heap.ChunkClass,
	}
	layout.arrange(vm, c, vm.Format, max(c.InstanceSize, c.ArrayBase), fields)
	return layout, layout.addFlat(vm.Format, c, fields)
}

// arrange sets all that depends on the pointer mode. For an array, size is the offset of its elements.
func (c *Class) arrange(vm *hotspot.VM, class *heap.Class, f heap.Format, size target.Size, fields []heap.Field) {
	c.InstanceSize, c.HeaderSize, c.MarkSize = size.AlignUp(f.Alignment), f.HeaderSize, f.AddressSize
	if class.IsArray() {
		c.Array = &Array{f.HeaderSize, size, heap.Descriptor(strings.TrimPrefix(class.Name, "[")).SourceName(), f.ElementSize(class), nil}
	}
	c.Fields, c.Gaps, c.InternalLoss = placed(f, fields, c.Static), nil, 0
	c.findGaps(f, target.Size(vm.UintFlag("ContendedPaddingWidth")))
}

// placed returns the static fields or the others, in the order of their offsets.
func placed(f heap.Format, fields []heap.Field, static bool) (rows []Field) {
	for _, field := range fields {
		if field.IsStatic() == static {
			rows = append(rows, Field{
				Name: field.Name, Type: field.Type.SourceName(), DeclaredIn: field.DeclaredIn.Name,
				Offset: field.Offset, Size: f.FieldSize(field), Injected: field.Injected,
			})
		}
	}
	slices.SortStableFunc(rows, func(a, b Field) int { return cmp.Compare(a.Offset, b.Offset) })
	return rows
}

func kindOf(c *heap.Class) Kind {
	switch {
	case c.IsArray():
		return ArrayClass
	case c.Access&heap.AccessInterface != 0:
		return Interface
	case c.Access&heap.AccessAbstract != 0:
		return Abstract
	}
	return Concrete
}
