package heap

import (
	"cmp"
	"errors"

	"github.com/jsa-tools/jsa/target"
)

// Object is a Java object, null, or the error that kept one from being read. Methods pass that
// error on, so a chain such as o.Ref("holder").Ref("name").Text(n) needs one check, at its end.
type Object struct {
	// Address is 0 for null.
	Address target.Address
	Class   *Class
	Size    target.Size
	// Length is the number of elements of an array.
	Length int

	// data is exactly the object's bytes, where a Graph holds them.
	data []byte
	*origin
}

// origin is what nearly all objects of a heap have in common. Null has none.
type origin struct {
	heap *Heap
	err  error
	flat *Flat
	// scope, if set, is the superclass in which the search for a field's name starts.
	scope *Class
}

// Failed returns the Object that stands for an error, or null for nil.
func Failed(err error) Object { return Object{origin: &origin{err: err}} }

// Err returns the error that this value stands for, if any. Null is no error.
func (o Object) Err() error {
	if o.origin == nil {
		return nil
	}
	return o.err
}

// IsNull reports whether the value is the null reference.
func (o Object) IsNull() bool { return o.Address == 0 && o.Err() == nil }

// usable returns why the value is no object.
func (o Object) usable() error {
	if o.IsNull() {
		return ErrNull
	}
	return o.err
}

// Bytes returns the bytes of an object of a Graph, from its header on. They must not be changed.
func (o Object) Bytes() []byte { return o.data }

// At decodes the header at an address that came from a reference; 0 gives null.
// For an address of unknown origin, use Find.
func (h *Heap) At(a target.Address) Object {
	if a == 0 {
		return Object{}
	}
	if h.graph != nil {
		if o := h.graph.At(a); o.Class != nil {
			return o
		}
	}
	place := h.Format.ClassWordPlace()
	word, err := h.read(a.Add(place.Offset), wordSize)
	if err != nil {
		return Failed(err)
	}
	class, err := h.source.ClassAt(h.Format.Klass(place.Extract(word)))
	if IsBadData(err) {
		err = target.Errorf(target.ErrCorrupt, "the object at %v has no valid class: %w", a, err)
	}
	if err != nil {
		return Failed(err)
	}
	rule, err := h.SizingOf(class)
	var count uint64
	if err == nil && rule.PerUnit != 0 {
		count, err = h.read(a.Add(rule.CountAt), countSize)
	}
	if err != nil {
		return Failed(err)
	}
	o := Object{Address: a, Class: class, Size: rule.Size(uint32(count), h.Format.Alignment), origin: &h.plain}
	if class.IsArray() {
		o.Length = int(count)
	}
	if o.Size < class.InstanceSize || o.Size > h.source.Bounds().Size() {
		return Failed(target.Errorf(target.ErrCorrupt, "the %s at %v has an impossible size", class.SourceName(), a))
	}
	return o
}

const countSize = 4

// IsBadData tells bytes that make no sense from a target that is gone or has been released.
func IsBadData(err error) bool {
	return errors.Is(err, target.ErrCorrupt) || errors.Is(err, target.ErrUnreadable)
}

// InHandle returns the object that a handle refers to.
func (h *Heap) InHandle(handle Handle) Object {
	a, err := h.inHandle(handle)
	if err != nil {
		return Failed(err)
	}
	return h.At(a)
}

// Containing returns the object whose bytes include an address, and how far in that lies, or an ErrNoSuch.
func (h *Heap) Containing(a target.Address) (Object, target.Size) {
	start, offset, err := h.source.Containing(a)
	if err != nil {
		return Failed(err), 0
	}
	return h.At(start), offset
}

// Find returns the object that starts at an address of unknown origin, or an ErrNoSuch that says what is there instead.
func (h *Heap) Find(a target.Address) Object {
	o, offset := h.Containing(a)
	if o.Err() == nil && offset != 0 {
		return Failed(target.Errorf(ErrNoSuch, "%v is not an object: it is %d bytes into the %s at %v", o.Address.Add(offset), offset, o.Class.SourceName(), o.Address))
	}
	return o
}

// As returns the same object, with names standing for the fields of one of its superclasses, which a subclass may hide.
// An object that has no such superclass is returned as it is.
func (o Object) As(class string) Object {
	if scope := o.Class.Ancestor(class); scope != nil && (scope != o.Class || o.scope != nil) {
		o.origin = &origin{heap: o.heap, flat: o.flat, scope: scope}
	}
	return o
}

func (o Object) field(name string) (Field, error) {
	if err := o.usable(); err != nil {
		return Field{}, err
	}
	return cmp.Or(o.scope, o.Class).Field(name)
}

// Get reads a field. A static field is read from its class's mirror, whatever o is. A flat one is an ErrFlat: see Follow.
func (o Object) Get(f Field) (Value, error) {
	if err := o.usable(); err != nil {
		return Value{}, err
	}
	if f.IsStatic() {
		return o.heap.Static(f)
	}
	if f.Flat != nil {
		return Value{}, target.Errorf(ErrFlat, "the field %s of %s is flat, and holds no reference", f.Name, o.Class.Name)
	}
	return o.ValueAt(o.offsetOf(f), f.Type.Basic())
}

// Static reads a static field.
func (h *Heap) Static(f Field) (Value, error) {
	return h.InHandle(f.DeclaredIn.Mirror).ValueAt(f.Offset, f.Type.Basic())
}

// ValueAt reads what lies at an offset from the object's Address.
func (o Object) ValueAt(offset target.Size, t BasicType) (Value, error) {
	if err := o.usable(); err != nil {
		return Value{}, err
	}
	width := o.heap.Format.SizeOf(t)
	if offset+width <= target.Size(len(o.data)) {
		return o.heap.value(t, loadShort(o.data[offset:][:width], 0))
	}
	stored, err := o.heap.read(o.Address.Add(offset), width)
	if err != nil {
		return Value{}, err
	}
	return o.heap.value(t, stored)
}

// Field reads a field by name. One that does not exist is an ErrNoSuch.
func (o Object) Field(name string) (Value, error) {
	f, err := o.field(name)
	if err != nil {
		return Value{}, err
	}
	return o.Get(f)
}

// Has reports whether the object has a field of this name.
func (o Object) Has(name string) bool {
	_, err := o.field(name)
	return err == nil
}

// Int reads an integral or boolean field by name.
func (o Object) Int(name string) (int64, error) {
	v, err := o.Field(name)
	return v.Int(), err
}

// Ref follows a reference field by name.
func (o Object) Ref(name string) Object {
	f, err := o.field(name)
	if err != nil {
		return Failed(err)
	}
	return o.Follow(f)
}

// Follow returns the object that a field refers to, or the flat value that it holds.
func (o Object) Follow(f Field) Object {
	if f.Flat != nil && o.usable() == nil {
		return o.heap.flatAt(o.Address.Add(o.offsetOf(f)), f.Flat)
	}
	v, err := o.Get(f)
	if err == nil && v.Type != Reference {
		err = target.Errorf(ErrNoSuch, "the field %s of %s is a %v, not a reference", f.Name, o.Class.Name, v.Type)
	}
	if err != nil {
		return Failed(err)
	}
	return o.heap.At(v.Address())
}

// Elements reads up to n elements of an array, from the index first on. A flat array gives an ErrFlat: see FlatElement.
func (o Object) Elements(first, n int) ([]Value, error) {
	data, err := o.ElementBytes(first, n)
	if err != nil {
		return nil, err
	}
	size := int(o.heap.Format.SizeOf(o.Class.Element))
	values := make([]Value, len(data)/size)
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = o.heap.value(o.Class.Element, loadShort(data[i*size:][:size], 0))
	}
	return values, err
}

// maxRead bounds a single read whose length comes from the target.
const maxRead = 64 << 20

// ElementBytes is Elements as they are stored. The caller must not change them.
func (o Object) ElementBytes(first, n int) ([]byte, error) {
	if err := o.usable(); err != nil {
		return nil, err
	}
	if !o.Class.IsArray() {
		return nil, target.Errorf(ErrNoSuch, "%s is not an array", o.Class.Name)
	}
	if o.Class.Flat != nil {
		return nil, target.Errorf(ErrFlat, "this %s is flat, and holds no references", o.Class.SourceName())
	}
	if first < 0 || first >= o.Length || n <= 0 {
		return nil, nil
	}
	unit := o.heap.Format.SizeOf(o.Class.Element)
	offset, size := o.Class.ArrayBase+target.Size(first)*unit, target.Size(min(n, o.Length-first))*unit
	if size > maxRead {
		return nil, target.Errorf(target.ErrCorrupt, "implausible length %d at %v", size, o.Address.Add(offset))
	}
	if o.data != nil {
		return o.data[offset:][:size], nil
	}
	data := make([]byte, size)
	return data, o.heap.source.Read(data, o.Address.Add(offset))
}

// Mirrored returns the class that a java.lang.Class object stands for. It is nil for the
// primitive types, and for any other kind of object.
func (o Object) Mirrored() (*Class, error) {
	if o.usable() != nil || o.Class.Name != MirrorClass {
		return nil, o.Err()
	}
	mirrors, err := o.heap.source.Mirrors()
	if err != nil {
		return nil, err
	}
	class, err := o.heap.read(o.Address.Add(mirrors.Class), o.heap.Format.AddressSize)
	if err != nil || class == 0 {
		return nil, err
	}
	return o.heap.source.ClassAt(target.Address(class))
}
