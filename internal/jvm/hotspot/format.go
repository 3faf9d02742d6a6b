package hotspot

import (
	"math/bits"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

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
	f := heap.Format{
		AddressSize: word, Oops: heap.Encoding{Size: word}, Klasses: heap.Encoding{Size: word},
		// A 32-bit JVM has no such flag.
		Alignment:        target.Size(max(vm.UintFlag("ObjectAlignmentInBytes"), 8)),
		CompactHeaders:   vm.BoolFlag("UseCompactObjectHeaders"),
		RelaxedArrayBase: vm.Version.Feature >= SinceRelaxedArrayBase,
	}
	if f.CompactHeaders && vm.Version.Feature < sinceCompactHeaders {
		r.Fail(target.Errorf(target.ErrUnsupported, "compact object headers before JDK %d are a vendor's own design, which jsa cannot read: "+
			"run this JVM with -XX:-UseCompactObjectHeaders", sinceCompactHeaders))
	}
	e := bind[formatEntries](vm, r)
	narrow := func(base, shift vmstructs.Static) heap.Encoding {
		return heap.Encoding{Enabled: true, Size: 4, Bits: 32, Base: r.StaticPointer(base), Shift: uint(r.Limit("shift bits", r.StaticInt(shift), 16))}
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
