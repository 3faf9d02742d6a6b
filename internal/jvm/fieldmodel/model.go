// Package fieldmodel predicts where HotSpot would put the fields of a class under other options.
// Its rules are those that the JVM's layouts show; Model.Explains checks them on each class.
package fieldmodel

import (
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Model holds what is known about the classes of one JVM. It is for one goroutine.
type Model struct {
	jvm     JVM
	classes map[*heap.Class]*declaration
	present *Layouts
}

// declaration is a class as far as it is the same in every mode.
type declaration struct {
	class *heap.Class
	super *declaration
	// fields and statics are the class's own, in the order of its class file.
	fields, statics []heap.Field
	contention
	explained bool
}

// New returns a model of a 64-bit JVM.
func New(jvm JVM, h *heap.Heap) (*Model, error) {
	if jvm.Format.AddressSize != word {
		return nil, target.Errorf(target.ErrUnsupported, "a 32-bit JVM has only one pointer mode")
	}
	if values, err := h.HasValueClasses(); err != nil {
		return nil, err
	} else if values {
		return nil, target.Errorf(target.ErrUnsupported, "this JVM has value classes, and jsa cannot predict which of them another pointer mode would flatten")
	}
	m := &Model{jvm: jvm, classes: map[*heap.Class]*declaration{}}
	m.present = m.In(Current(jvm))
	return m, nil
}

// Add reads the fields of a class and its superclasses. All other methods need it to have succeeded.
func (m *Model) Add(c *heap.Class) error {
	if c == nil || m.classes[c] != nil {
		return nil
	}
	if err := m.Add(c.Super); err != nil {
		return err
	}
	fields, err := c.Fields()
	if err != nil {
		return err
	}
	d := &declaration{class: c, super: m.classes[c.Super]}
	d.sortFields(fields)
	if c.IsArray() {
		d.explained = m.present.ArrayBase(c.Element) == c.ArrayBase
	} else {
		m.present.explain(d)
	}
	m.classes[c] = d
	return nil
}

func (d *declaration) sortFields(fields []heap.Field) {
	for _, f := range fields {
		if f.IsStatic() {
			d.statics = append(d.statics, f)
		} else {
			d.fields = append(d.fields, f)
		}
	}
}

// Explains reports whether the model gives the class's real size and offsets in the JVM's own mode.
func (m *Model) Explains(c *heap.Class) bool { return m.classes[c].explained }

// Layouts lays out classes in one mode.
type Layouts struct {
	// Format has the mode's sizes. Its bases and shifts mean nothing.
	Format heap.Format

	model   *Model
	jvm     *JVM
	release int
	done    map[*declaration]*placement
}

// In returns the layouts in a mode.
func (m *Model) In(mode Mode) *Layouts {
	pointers := func(compressed bool) heap.Encoding {
		if compressed {
			return heap.Encoding{Enabled: true, Size: narrow}
		}
		return heap.Encoding{Size: word}
	}
	f := m.jvm.Format
	f.Oops, f.Klasses, f.CompactHeaders, f.Alignment = pointers(mode.CompressedOops), pointers(mode.CompressedKlasses), mode.CompactHeaders, mode.Alignment
	if f.HeaderSize = word; !f.CompactHeaders {
		f.HeaderSize += f.Klasses.Size
	}
	return m.with(f, mode.release(m.jvm))
}

func (m *Model) with(f heap.Format, release int) *Layouts {
	return &Layouts{Format: f, model: m, jvm: &m.jvm, release: release, done: map[*declaration]*placement{}}
}

// ArrayBase returns the offset of the first element in an array of t.
func (l *Layouts) ArrayBase(t heap.BasicType) target.Size {
	// No release with compact headers pads the base to a word, whatever this JVM's does.
	if l.Format.CompactHeaders {
		return (l.Format.HeaderSize + heap.ArrayLengthSize).AlignUp(l.Format.SizeOf(t))
	}
	return l.Format.ArrayBase(t)
}

// InstanceSize returns the size of an object that is no array, without the variable part of a mirror or stack chunk.
func (l *Layouts) InstanceSize(c *heap.Class) target.Size { return l.of(l.model.classes[c]).size }

// InstanceFields is like the Class's method of that name, with the offsets of this mode.
func (l *Layouts) InstanceFields(c *heap.Class) []heap.Field {
	if c == nil || c.IsArray() {
		return nil
	}
	return append(l.InstanceFields(c.Super), l.OwnFields(c)...)
}

// OwnFields is InstanceFields without the inherited ones.
func (l *Layouts) OwnFields(c *heap.Class) []heap.Field {
	d := l.model.classes[c]
	return moved(d.fields, l.of(d).offsets)
}

// Statics returns the static fields of c and the size of the mirror that holds them. Mirror is java.lang.Class.
func (l *Layouts) Statics(c, mirror *heap.Class) ([]heap.Field, target.Size) {
	statics := l.model.classes[c].statics
	p := l.placeStatics(statics, l.InstanceSize(mirror))
	return moved(statics, p.offsets), p.size
}

// MirrorSize is Statics without the fields.
func (l *Layouts) MirrorSize(c, mirror *heap.Class) target.Size {
	return l.placeStatics(l.model.classes[c].statics, l.InstanceSize(mirror)).size
}

func moved(fields []heap.Field, offsets []target.Size) []heap.Field {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].Offset = offsets[i]
	}
	return fields
}

func (l *Layouts) of(d *declaration) *placement {
	if d == nil {
		return &placement{end: l.Format.HeaderSize, fieldsEnd: l.Format.HeaderSize}
	}
	if l.done[d] == nil {
		l.done[d] = l.place(d)
	}
	return l.done[d]
}

func (l *Layouts) place(d *declaration) *placement {
	p := l.inherit(d)
	if l.release < sinceHoleFilling {
		l.placeBySize(p, d)
	} else {
		l.placeInHoles(p, d)
	}
	p.size = p.end.AlignUp(l.Format.Alignment)
	return p
}

// inherit returns the placement of a class before any of its own fields.
func (l *Layouts) inherit(d *declaration) *placement {
	super := l.of(d.super)
	p := &placement{
		format: &l.Format, fields: d.fields, offsets: make([]target.Size, len(d.fields)),
		end: super.fieldsEnd, fieldsEnd: super.fieldsEnd, endsWithReference: super.endsWithReference,
		padded: super.padded || d.whole || len(d.groups) > 0,
	}
	hasFields := super.fieldsEnd > l.Format.HeaderSize
	switch {
	case l.release < sinceHoleFilling:
		p.end = super.end.AlignUp(l.Format.Oops.Size)
		return p
	case super.padded:
		p.end, p.appendOnly = p.end+l.jvm.ContendedPadding, hasFields
	case l.jvm.FillsInherited:
		p.holes = slices.Clone(super.holes)
	}
	if !l.jvm.FillsInherited {
		p.end, p.appendOnly = p.end.AlignUp(l.Format.Oops.Size), hasFields
	}
	return p
}
