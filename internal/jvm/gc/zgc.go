package gc

import (
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// zgc is ZGC with one generation, JDK 11 to 23. The heap is mapped three times, and the high
// bits of a reference, its colour, pick the view and tell whether it may be stale.
type zgc struct {
	zHeap
	staleMask uint64
}

// The masks change with each phase, so the table holds pointers to them.
type zgcEntries struct {
	Globals    vmstructs.Static `vm:"ZGlobalsForVMStructs::_instance_p" kind:"pointer"`
	GoodMask   vmstructs.Field  `vm:"ZGlobalsForVMStructs::_ZAddressGoodMask" kind:"pointer"`
	StaleMask  vmstructs.Field  `vm:"ZGlobalsForVMStructs::_ZAddressWeakBadMask" kind:"pointer"`
	OffsetMask vmstructs.Field  `vm:"ZGlobalsForVMStructs::_ZAddressOffsetMask,optional" kind:"pointer"`
	// JDK 11 has a constant offset mask, and no table of its own for forwarding.
	FixedOffsetMask vmstructs.Constant `vm:"ZAddressOffsetMask"`
	Forwarding      vmstructs.Field    `vm:"ZHeap::_forwarding_table,optional" kind:"struct"`
	Shared          zEntries
}

func bindZGC(vm *hotspot.VM, r *vmstructs.Reader) collector {
	tables := vm.Tables
	if tables.SizeOf("XHeap") != 0 {
		tables = tables.Renamed("X", "Z")
	}
	e := bind[zgcEntries](tables, r)
	mask := func(f vmstructs.Field) uint64 { return r.UintAt(r.Pointer(r.StaticPointer(e.Globals), f), wordSize) }
	offsetMask := uint64(e.FixedOffsetMask.Value)
	if e.OffsetMask.Exists() {
		offsetMask = mask(e.OffsetMask)
	}
	good := target.Address(mask(e.GoodMask))
	z := &zgc{newZHeap(vm, r, e.Shared, target.Range{Start: good, End: good.Add(target.Size(offsetMask + 1))}), mask(e.StaleMask)}
	if r.Err() != nil {
		return nil
	}
	if e.Forwarding.Exists() {
		// The table is its length, then its address.
		table := e.Forwarding.In(z.address)
		z.tables = append(z.tables, z.newForwardingTable(r, r.Element(table, 1), r.IntAt(table, wordSize)))
	} else {
		z.tables = append(z.tables, z.forwardingInPages(r))
	}
	return z
}

func (z *zgc) resolve(reference uint64) (_ target.Address, err error) {
	o := zOffset(reference) & zOffset(z.view.Size()-1)
	if reference&z.staleMask != 0 {
		o, err = z.tables[0].forward(o)
	}
	return z.at(o), err
}

func (z *zgc) guess(word uint64, guesses []target.Address) []target.Address {
	if !z.isColoured(word) {
		return guesses
	}
	if a, err := z.resolve(word); err == nil {
		guesses = append(guesses, z.newest(a))
	}
	return guesses
}

// isColoured reports whether a word has a colour, which is the four bits above the offset.
func (z *zgc) isColoured(word uint64) bool {
	const colours = 16
	return word >= uint64(z.view.Size()) && word < colours*uint64(z.view.Size())
}

func (z *zgc) canonical(a target.Address) target.Address {
	if z.isColoured(uint64(a)) {
		return z.at(zOffset(a) & zOffset(z.view.Size()-1))
	}
	return a
}
