package jsa

import (
	"errors"
	"math"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Object is a Java object, null, or the error that kept one from being read. Methods pass that
// error on, so a chain such as o.Ref("holder").Ref("name").Text() needs one check, at its end.
type Object struct {
	view  *View
	inner heap.Object
	// statics, if set, is the class whose static fields names refer to.
	statics *heap.Class
	err     error
}

func (v *View) object(find func() (heap.Object, error)) Object {
	inner, err := reading(v, find)
	if err == nil {
		err = inner.Err()
	}
	if err != nil {
		return Object{err: err}
	}
	return Object{view: v, inner: inner}
}

func (v *View) at(a target.Address) Object {
	return v.object(func() (heap.Object, error) { return v.inner.Heap.At(a), nil })
}

// Err returns the error that this value stands for, if any. Null is no error.
func (o Object) Err() error { return o.err }

// IsNull reports whether the value is the null reference.
func (o Object) IsNull() bool { return o.err == nil && o.inner.Address == 0 }

// Address returns where the object lies, until the collector next moves it.
func (o Object) Address() Address { return Address(o.inner.Address) }

// IsFlat reports whether this is an instance of a value class that lies inside another object. No reference leads to its Address.
func (o Object) IsFlat() bool { return o.inner.IsFlat() }

// Class returns the object's class.
func (o Object) Class() Class {
	if o.inner.Class == nil {
		return Class{}
	}
	return Class{o.view, o.inner.Class}
}

// Size returns the bytes that the object itself takes.
func (o Object) Size() Size { return Size(o.inner.Size) }

// Length returns the number of elements of an array, and 0 for anything else.
func (o Object) Length() int { return o.inner.Length }

// Field reads a field by name.
func (o Object) Field(name string) Value {
	v := o.value(func() (heap.Value, error) {
		if o.statics == nil {
			return o.inner.Field(name)
		}
		field, err := o.statics.Field(name)
		if err == nil && !field.IsStatic() {
			err = target.Errorf(ErrNoSuch, "the field %s of %s is not static", name, o.statics.Name)
		}
		if err != nil {
			return heap.Value{}, err
		}
		return o.view.inner.Heap.Static(field)
	})
	return o.orFlat(v, func() heap.Object { return o.inner.Ref(name) })
}

// Element reads an element of an array.
func (o Object) Element(index int) Value {
	v := o.value(func() (heap.Value, error) {
		values, err := o.inner.Elements(index, 1)
		if err == nil && len(values) == 0 {
			err = target.Errorf(ErrNoSuch, "an array of length %d has no element %d", o.inner.Length, index)
		}
		if err != nil {
			return heap.Value{}, err
		}
		return values[0], nil
	})
	return o.orFlat(v, func() heap.Object { return o.inner.FlatElement(index) })
}

// orFlat lets a flat value stand in for the reference that Java code sees there.
func (o Object) orFlat(v Value, flat func() heap.Object) Value {
	if !errors.Is(v.err, heap.ErrFlat) {
		return v
	}
	found := o.view.object(func() (heap.Object, error) { return flat(), nil })
	return Value{view: o.view, inner: heap.Value{Type: heap.Reference}, flat: found.inner, err: found.err}
}

// Ref is short for Field(name).Object().
func (o Object) Ref(name string) Object { return o.Field(name).Object() }

// Text returns the content of a String or char[]. It refuses one of more than 64 MB.
func (o Object) Text() (string, error) {
	if o.err != nil {
		return "", o.err
	}
	return reading(o.view, func() (string, error) {
		text, _, err := o.inner.Text(math.MaxInt32)
		return text, err
	})
}

// Value is the content of a field or array element, or the error that kept it from being read.
type Value struct {
	view  *View
	inner heap.Value
	// flat is the value that lies in the field or element itself, unless that is null.
	flat heap.Object
	err  error
}

func (o Object) value(read func() (heap.Value, error)) Value {
	if o.err != nil {
		return Value{err: o.err}
	}
	inner, err := reading(o.view, read)
	return Value{view: o.view, inner: inner, err: err}
}

func (v Value) as(kind string, fits bool) error {
	if v.err == nil && !fits {
		return target.Errorf(ErrNoSuch, "the value is of type %v, and not %s", v.inner.Type, kind)
	}
	return v.err
}

func (v Value) isFloat() bool { return v.inner.Type == heap.Float || v.inner.Type == heap.Double }

// Int returns a byte, short, char, int or long, or a boolean as 0 or 1.
func (v Value) Int() (int64, error) {
	if err := v.as("an integer", v.inner.Type != heap.Reference && !v.isFloat()); err != nil {
		return 0, err
	}
	return v.inner.Int(), nil
}

// Float returns a float or double.
func (v Value) Float() (float64, error) {
	if err := v.as("a floating-point number", v.isFloat()); err != nil {
		return 0, err
	}
	return v.inner.Float(), nil
}

// Object follows a reference.
func (v Value) Object() Object {
	if err := v.as("a reference", v.inner.Type == heap.Reference); err != nil {
		return Object{err: err}
	}
	if !v.flat.IsNull() {
		return Object{view: v.view, inner: v.flat}
	}
	return v.view.at(v.inner.Address())
}
