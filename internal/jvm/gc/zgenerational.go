package gc

import (
	"math/bits"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// generationalZGC is ZGC of JDK 21 and later. A reference in the heap is an address shifted
// above 16 bits of colour; on a stack it is mostly a plain address, which may be stale too.
type generationalZGC struct {
	zHeap
	// good is the one remap bit that references which need no forwarding have.
	good uint64
	// On arm64 the remap bits are stored inverted, and the address starts above all of them.
	arm64 bool
}

// The colour of a reference, from JDK 21 to 25. Exactly one remap bit is set. The four stand for
// the combinations of the two generations' states, each of which flips when it starts to relocate.
const (
	colourBits     = 16
	remapBits      = 0xF000
	oldStateBits   = 0x3000 // share one state of the old generation; the other two share the other
	youngStateBits = 0x5000 // likewise for the young generation
	// Both are set only in a field of an old object that points to an old object.
	rememberedBits = 0x30
)

// The indexes of the forwarding tables, which are the generations' ids.
const youngGeneration, oldGeneration = 0, 1

type generationalEntries struct {
	Globals    vmstructs.Static `vm:"ZGlobalsForVMStructs::_instance_p" kind:"pointer"`
	OffsetMask vmstructs.Field  `vm:"ZGlobalsForVMStructs::_ZAddressOffsetMask" kind:"pointer"`
	LoadGood   vmstructs.Field  `vm:"ZGlobalsForVMStructs::_ZPointerLoadGoodMask" kind:"pointer"`
	HeapSize   target.Size      `vm:"ZHeap"`
	Allocator  vmstructs.Field  `vm:"ZHeap::_page_allocator" kind:"struct"`
	Shared     zEntries
}

func bindGenerationalZGC(vm *hotspot.VM, r *vmstructs.Reader) collector {
	e := bind[generationalEntries](vm.Tables, r)
	mask := func(f vmstructs.Field) uint64 { return r.UintAt(r.Pointer(r.StaticPointer(e.Globals), f), wordSize) }
	base := target.Address(mask(e.OffsetMask) + 1)
	z := &generationalZGC{zHeap: newZHeap(vm, r, e.Shared, target.Range{Start: base, End: 2 * base}), arm64: vm.Target.Arch() == target.ARM64}
	if z.good = z.remapBit(mask(e.LoadGood)); bits.OnesCount64(z.good) != 1 {
		r.Corruptf("ZGC's colour masks make no sense")
	}
	if r.Err() != nil {
		return nil
	}
	// The generations are not exported. Each is its id, pointers to the heap's page allocator and
	// page table, and then its forwarding table: a length and an address.
	const maxHeapWords = 1 << 13
	z.tables = make([]*forwardingTable, 2)
	words := r.Words(z.address, min(int(e.HeapSize/wordSize), maxHeapWords))
	for i := 0; i+4 < len(words); i++ {
		id := uint8(words[i])
		if id <= oldGeneration && target.Address(words[i+1]) == e.Allocator.In(z.address) && target.Address(words[i+2]) == z.PageTable.In(z.address) {
			z.tables[id] = z.newForwardingTable(r, target.Address(words[i+4]), int64(words[i+3]))
		}
	}
	if z.tables[youngGeneration] == nil || z.tables[oldGeneration] == nil {
		r.Fail(target.Errorf(target.ErrUnsupported, "cannot find ZGC's forwarding tables in this JVM, so its references cannot be followed"))
	}
	return z
}

func (z *generationalZGC) remapBit(reference uint64) uint64 {
	if z.arm64 {
		reference = ^reference
	}
	return reference & remapBits
}

func (z *generationalZGC) resolve(reference uint64) (_ target.Address, err error) {
	if reference>>colourBits == 0 {
		return 0, nil
	}
	bit, shift := z.remapBit(reference), colourBits
	if !z.arm64 {
		shift = bits.TrailingZeros64(bit) + 1
	}
	a := target.Address(reference >> (shift & 63))
	if bit == z.good || !z.view.Contains(a) {
		return a, nil
	}
	o := zOffset(a.Sub(z.view.Start))
	o, err = z.staleIn(reference, bit, o).forward(o)
	return z.at(o), err
}

// inState reports whether a remap bit stands for the present state of one generation.
func (z *generationalZGC) inState(bit, stateBits uint64) bool {
	return (bit&stateBits != 0) == (z.good&stateBits != 0)
}

// staleIn picks the generation that has relocated since a reference was stored.
func (z *generationalZGC) staleIn(reference, bit uint64, o zOffset) *forwardingTable {
	young, old := z.tables[youngGeneration], z.tables[oldGeneration]
	switch {
	case z.inState(bit, oldStateBits):
		return young
	case z.inState(bit, youngStateBits), reference&rememberedBits == rememberedBits:
		return old
	}
	if f, _ := young.get(o); f != nil {
		return young
	}
	return old
}

func (z *generationalZGC) guess(word uint64, guesses []target.Address) []target.Address {
	a := target.Address(word)
	if !z.view.Contains(a) {
		if a, err := z.resolve(word); err == nil && z.view.Contains(a) {
			guesses = append(guesses, z.newest(a))
		}
		return guesses
	}
	// A plain address does not tell whether it is stale, so every reading of it is kept, the address itself first.
	guesses = append(guesses, z.newest(a))
	for _, table := range z.tables {
		if o, err := table.forward(zOffset(a.Sub(z.view.Start))); err == nil && z.at(o) != a {
			guesses = append(guesses, z.newest(z.at(o)))
		}
	}
	return guesses
}

func (*generationalZGC) canonical(a target.Address) target.Address { return a }
