package hotspot

import (
	"math/bits"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Format is the shape that all objects of a JVM share.
type Format struct {
	AddressSize, Alignment target.Size
	Oops, Klasses          Encoding
	// CompactHeaders is set when the class is kept in the top bits of the mark word.
	CompactHeaders bool
	// HeaderSize covers the mark word and the class pointer. An array's length follows it.
	HeaderSize target.Size

	relaxedArrayBase bool
}

// ArrayLengthSize is the width of an array's length.
const ArrayLengthSize target.Size = 4

const maxAlignment = 256

type formatEntries struct {
	OopBase        vmstructs.Static   `vm:"CompressedOops::_base|CompressedOops::_narrow_oop._base|Universe::_narrow_oop._base" kind:"pointer"`
	OopShift       vmstructs.Static   `vm:"CompressedOops::_shift|CompressedOops::_narrow_oop._shift|Universe::_narrow_oop._shift" kind:"integer"`
	KlassBase      vmstructs.Static   `vm:"CompressedKlassPointers::_base|CompressedKlassPointers::_narrow_klass._base|Universe::_narrow_klass._base,optional" kind:"pointer"`
	KlassShift     vmstructs.Static   `vm:"CompressedKlassPointers::_shift|CompressedKlassPointers::_narrow_klass._shift|Universe::_narrow_klass._shift,optional" kind:"integer"`
	KlassMarkShift vmstructs.Constant `vm:"markWord::klass_shift,optional"`
}

func (vm *VM) readFormat(r *vmstructs.Reader) {
	word := vm.Target.Arch().PointerSize()
	f := Format{
		AddressSize: word, Oops: Encoding{Size: word}, Klasses: Encoding{Size: word},
		// A 32-bit JVM has no such flag.
		Alignment:        target.Size(max(vm.UintFlag("ObjectAlignmentInBytes"), 8)),
		CompactHeaders:   vm.BoolFlag("UseCompactObjectHeaders"),
		relaxedArrayBase: vm.Version.Feature >= sinceRelaxedArrayBase,
	}
	if f.CompactHeaders && vm.Version.Feature < sinceCompactHeaders {
		r.Fail(target.Errorf(vmstructs.ErrUnsupported, "compact object headers before JDK %d are a vendor's own design, which jsa cannot read: run this JVM with -XX:-UseCompactObjectHeaders", sinceCompactHeaders))
	}
	e := bind[formatEntries](vm, r)
	narrow := func(base, shift vmstructs.Static) Encoding {
		return Encoding{Enabled: true, Size: 4, Bits: 32, Base: r.StaticPointer(base), Shift: uint(r.Limit("shift bits", r.StaticInt(shift), 16))}
	}
	// Base 0 and shift 0 mean either "unscaled" or "off": only the flags tell.
	if word == 8 && vm.BoolFlag("UseCompressedOops") {
		f.Oops = narrow(e.OopBase, e.OopShift)
	}
	switch flag, optional := vm.Flag("UseCompressedClassPointers"); {
	case !e.KlassBase.Exists():
		// On JDK 7 classes are heap objects.
		f.Klasses = f.Oops
	case word == 8 && (flag.Value == "true" || !optional):
		f.Klasses = narrow(e.KlassBase, e.KlassShift)
	}
	f.HeaderSize = word + f.Klasses.Size
	if f.CompactHeaders {
		f.HeaderSize, f.Klasses.Bits = word, uint(r.Limit("class bits", 64-e.KlassMarkShift.Value, 32))
	}
	if f.Alignment > maxAlignment || bits.OnesCount64(uint64(f.Alignment)) != 1 {
		r.Corruptf("implausible object alignment %d", f.Alignment)
	}
	vm.Format = f
}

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
	if !f.relaxedArrayBase {
		unit = max(unit, f.AddressSize)
	}
	return (f.HeaderSize + ArrayLengthSize).AlignUp(unit)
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
