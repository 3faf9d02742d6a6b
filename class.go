package jsa

import (
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
)

// Class is a loaded class. Within one View, equal classes are equal values. The zero value is no class.
type Class struct {
	view  *View
	inner *heap.Class
}

// Name returns what Class.getName() does, or "" for no class.
func (c Class) Name() string {
	if c.inner == nil {
		return ""
	}
	return c.inner.Name
}

// Extends reports whether the class, or one of its superclasses, has this name.
func (c Class) Extends(name string) bool { return c.inner.Extends(name) }

// Subtypes lists the other loaded classes that extend or implement this one, directly or not, in order of name.
func (c Class) Subtypes() (subtypes []Class, _ error) {
	found, err := reading(c.view, func() (map[*heap.Class]bool, error) { return c.view.inner.Heap.Subtypes([]*heap.Class{c.inner}) })
	for subtype := range found {
		subtypes = append(subtypes, Class{c.view, subtype})
	}
	slices.SortFunc(subtypes, func(a, b Class) int { return strings.Compare(a.Name(), b.Name()) })
	return subtypes, err
}

// InstanceSize returns the size of an instance, or 0 for an array class.
func (c Class) InstanceSize() Size {
	if c.inner == nil {
		return 0
	}
	return Size(c.inner.InstanceSize)
}

// Field is a field of an instance.
type Field struct {
	// Type is as in Java source: "int", "java.lang.String[]".
	Name, Type string
	DeclaredIn Class
	Offset     Size
	// Injected is set for a field of the JVM's own, which reflection hides.
	Injected bool
}

// Fields lists the fields of an instance, those of superclasses first.
func (c Class) Fields() (fields []Field, _ error) {
	found, err := reading(c.view, func() ([]heap.Field, error) { return c.inner.InstanceFields() })
	for _, f := range found {
		fields = append(fields, Field{f.Name, f.Type.SourceName(), Class{c.view, f.DeclaredIn}, Size(f.Offset), f.Injected})
	}
	return fields, err
}

// Static returns the class's java.lang.Class object, through which its static fields are read by name.
func (c Class) Static() Object {
	o := c.view.object(func() (heap.Object, error) { return c.view.inner.Heap.InHandle(c.inner.Mirror), nil })
	o.statics = c.inner
	return o
}
