package heap

import (
	"errors"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// ErrNull means that a path of fields ran into a null reference.
var ErrNull = errors.New("null reference")

// Object is a Java object, null, or the error that kept one from being read. Methods pass that
// error on, so a chain such as o.Ref("holder").Ref("name").Text(n) needs one check, at its end.
type Object struct {
	// Address is 0 for null.
	Address target.Address
	Class   *hotspot.Class
	Size    target.Size
	// Length is the number of elements of an array.
	Length int
	// Flat is set for a value that lies inside another object. It has no header, and no reference leads to its Address.
	Flat *hotspot.Flat

	heap *Heap
	err  error
}

// Err returns the error that this value stands for, if any. Null is no error.
func (o Object) Err() error { return o.err }

// IsNull reports whether the value is the null reference.
func (o Object) IsNull() bool { return o.Address == 0 && o.err == nil }

// usable returns why the value is no object.
func (o Object) usable() error {
	if o.IsNull() {
		return ErrNull
	}
	return o.err
}

// At decodes the header at an address that came from a reference; 0 gives null.
// For an address of unknown origin, use Find.
func (h *Heap) At(a target.Address) Object {
	if a == 0 {
		return Object{}
	}
	r, format := h.VM.Reader(), h.VM.Format
	place := format.ClassWordPlace()
	word := place.Extract(r.UintAt(a.Add(place.Offset), wordSize))
	if r.Err() != nil {
		return Object{err: r.Err()}
	}
	class, err := h.VM.ClassAt(format.Klass(word))
	if isBadData(err) {
		err = target.Errorf(vmstructs.ErrCorrupt, "the object at %v has no valid class: %w", a, err)
	}
	if err != nil {
		return Object{err: err}
	}
	rule, err := h.sizingOf(class)
	r.Fail(err)
	count := uint32(r.UintAt(a.Add(rule.countAt), 4))
	o := Object{Address: a, Class: class, Size: rule.size(count, format.Alignment), heap: h}
	if class.IsArray() {
		o.Length = int(count)
	}
	if o.Size < class.InstanceSize || o.Size > h.Bounds().Size() {
		r.Corruptf("the %s at %v has an impossible size", class.SourceName(), a)
	}
	if r.Err() != nil {
		return Object{err: r.Err()}
	}
	return o
}

// InSlot returns the object that a slot outside the heap refers to.
func (h *Heap) InSlot(slot hotspot.OopSlot) Object {
	if slot == 0 {
		return Object{}
	}
	r := h.VM.Reader()
	a := h.decode(r, uint64(r.PointerAt(target.Address(slot))))
	if r.Err() != nil {
		return Object{err: r.Err()}
	}
	return h.At(a)
}

// Mark decodes the object's mark word.
func (o Object) Mark() (hotspot.Mark, error) {
	if err := o.usable(); err != nil {
		return hotspot.Mark{}, err
	}
	if o.Flat != nil {
		return hotspot.Mark{}, target.Errorf(ErrFlat, "a flat %s has no header", o.Class.Name)
	}
	r := o.heap.VM.Reader()
	word := r.UintAt(o.Address, wordSize)
	if r.Err() != nil {
		return hotspot.Mark{}, r.Err()
	}
	return o.heap.VM.DecodeMark(word)
}

// Get reads a field. A static field is read from its class's mirror, whatever o is. A flat one is an ErrFlat: see Follow.
func (o Object) Get(f hotspot.Field) (Value, error) {
	if err := o.usable(); err != nil {
		return Value{}, err
	}
	if f.IsStatic() {
		return o.heap.Static(f)
	}
	if f.Flat != nil {
		return Value{}, target.Errorf(ErrFlat, "the field %s of %s is flat, and holds no reference", f.Name, o.Class.Name)
	}
	return o.heap.valueAt(o.place(f), f.Type.Basic())
}

// Static reads a static field.
func (h *Heap) Static(f hotspot.Field) (Value, error) {
	mirror := h.InSlot(f.DeclaredIn.Mirror)
	if err := mirror.usable(); err != nil {
		return Value{}, err
	}
	return h.valueAt(mirror.Address.Add(f.Offset), f.Type.Basic())
}

// Field reads a field by name. One that does not exist is a hotspot.ErrNoSuch.
func (o Object) Field(name string) (Value, error) {
	if err := o.usable(); err != nil {
		return Value{}, err
	}
	f, err := o.heap.VM.FindField(o.Class, name)
	if err != nil {
		return Value{}, err
	}
	return o.Get(f)
}

// Has reports whether the object has a field of this name.
func (o Object) Has(name string) bool {
	if o.usable() != nil {
		return false
	}
	_, err := o.heap.VM.FindField(o.Class, name)
	return err == nil
}

// Int reads an integral or boolean field by name.
func (o Object) Int(name string) (int64, error) {
	v, err := o.Field(name)
	return v.Int(), err
}

// Ref follows a reference field by name.
func (o Object) Ref(name string) Object {
	if err := o.usable(); err != nil {
		return Object{err: err}
	}
	f, err := o.heap.VM.FindField(o.Class, name)
	if err != nil {
		return Object{err: err}
	}
	return o.Follow(f)
}

// Follow returns the object that a field refers to, or the flat value that it holds.
func (o Object) Follow(f hotspot.Field) Object {
	if f.Flat != nil && o.usable() == nil {
		return o.heap.flatAt(o.place(f), f.Flat)
	}
	v, err := o.Get(f)
	if err == nil && v.Type != hotspot.Reference {
		err = target.Errorf(hotspot.ErrNoSuch, "the field %s of %s is a %v, not a reference", f.Name, o.Class.Name, v.Type)
	}
	if err != nil {
		return Object{err: err}
	}
	return o.heap.At(v.Address())
}

// Elements reads up to n elements of an array, from the index first on. A flat array gives an ErrFlat: see FlatElement.
func (o Object) Elements(first, n int) ([]Value, error) {
	data, err := o.elementBytes(first, n)
	if err != nil {
		return nil, err
	}
	r, size := o.heap.VM.Reader(), int(o.heap.VM.Format.SizeOf(o.Class.Element))
	values := make([]Value, len(data)/size)
	for i := range values {
		values[i] = o.heap.value(r, o.Class.Element, littleEndian(data[i*size:][:size]))
	}
	return values, r.Err()
}

func (o Object) elementBytes(first, n int) ([]byte, error) {
	if err := o.usable(); err != nil {
		return nil, err
	}
	if !o.Class.IsArray() {
		return nil, target.Errorf(hotspot.ErrNoSuch, "%s is not an array", o.Class.Name)
	}
	if o.Class.Flat != nil {
		return nil, target.Errorf(ErrFlat, "this %s is flat, and holds no references", o.Class.SourceName())
	}
	if first < 0 || first >= o.Length || n <= 0 {
		return nil, nil
	}
	r, size := o.heap.VM.Reader(), o.heap.VM.Format.SizeOf(o.Class.Element)
	data := r.Bytes(o.Address.Add(o.Class.ArrayBase+target.Size(first)*size), target.Size(min(n, o.Length-first))*size)
	return data, r.Err()
}

// Mirrored returns the class that a java.lang.Class object stands for. It is nil for the
// primitive types, and for any other kind of object.
func (o Object) Mirrored() (*hotspot.Class, error) {
	if o.usable() != nil || o.Class.Name != mirrorClassName {
		return nil, o.err
	}
	rules, err := o.heap.sizes()
	if err != nil {
		return nil, err
	}
	r := o.heap.VM.Reader()
	if klass := r.PointerAt(o.Address.Add(rules.mirroredKlass)); klass != 0 {
		return o.heap.VM.ClassAt(klass)
	}
	return nil, r.Err()
}
