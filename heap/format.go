package heap

import "github.com/jsa-tools/jsa/target"

// Format is the shape that all objects of a JVM share.
type Format struct {
	AddressSize, Alignment target.Size
	Oops, Klasses          Encoding
	// CompactHeaders is set when the class is kept in the top bits of the mark word.
	CompactHeaders bool
	// HeaderSize covers the mark word and the class pointer. An array's length follows it.
	HeaderSize target.Size
	// RelaxedArrayBase is set where an array's elements are aligned to their own size, and not to a word.
	RelaxedArrayBase bool
}

// ArrayLengthSize is the width of an array's length.
const ArrayLengthSize target.Size = 4

// SizeOf returns the bytes that a field or array element of type t takes.
func (f Format) SizeOf(t BasicType) target.Size {
	if t == Reference {
		return f.Oops.Size
	}
	return primitives[t].size
}

// ArrayBase returns the offset of the first element in an array of t.
func (f Format) ArrayBase(t BasicType) target.Size {
	unit := f.SizeOf(t)
	if !f.RelaxedArrayBase {
		unit = max(unit, f.AddressSize)
	}
	return (f.HeaderSize + ArrayLengthSize).AlignUp(unit)
}

// FieldSize returns the bytes that a field takes.
func (f Format) FieldSize(field Field) target.Size {
	if field.Flat != nil {
		return field.Flat.Size
	}
	return f.SizeOf(field.Type.Basic())
}

// ElementSize returns the bytes that each element of an array class takes.
func (f Format) ElementSize(array *Class) target.Size {
	if array.Flat != nil {
		return array.Flat.Size
	}
	return f.SizeOf(array.Element)
}

// ClassWord is an object's class pointer as stored, narrow or not.
type ClassWord uint64

// ClassWordPlace says where the class is kept in a 64-bit JVM: in the 8 bytes at an offset in the
// object, shifted and masked. One formula for all header modes keeps hot loops free of branches.
type ClassWordPlace struct {
	Offset target.Size
	Shift  uint
	Mask   uint64
}

// Extract returns the class word, given the 8 bytes at p.Offset.
func (p ClassWordPlace) Extract(word uint64) ClassWord {
	return ClassWord(word >> (p.Shift & 63) & p.Mask)
}

// ClassWordPlace locates the class in a header.
func (f Format) ClassWordPlace() ClassWordPlace {
	switch {
	case f.CompactHeaders:
		return ClassWordPlace{Shift: 64 - f.Klasses.Bits, Mask: 1<<f.Klasses.Bits - 1}
	case f.Klasses.Enabled:
		return ClassWordPlace{Offset: f.AddressSize, Mask: 1<<32 - 1}
	}
	return ClassWordPlace{Offset: f.AddressSize, Mask: 1<<64 - 1}
}

// Klass returns the address of the Klass that a class word names.
func (f Format) Klass(w ClassWord) target.Address {
	if f.Klasses.Enabled {
		return f.Klasses.Decode(Narrow(w))
	}
	return target.Address(w)
}
