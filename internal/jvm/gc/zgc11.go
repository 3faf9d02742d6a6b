package gc

import (
	"math"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// relocatedPageBit tags an entry of JDK 11's page table. There each page holds its own forwarding.
const relocatedPageBit = 1

type zgc11Entries struct {
	Globals     vmstructs.Static   `vm:"ZGlobalsForVMStructs::_instance_p" kind:"pointer"`
	SmallShift  vmstructs.Field    `vm:"ZGlobalsForVMStructs::_ZObjectAlignmentSmallShift" kind:"pointer"`
	Phase       vmstructs.Field    `vm:"ZGlobalsForVMStructs::_ZGlobalPhase" kind:"pointer"`
	Relocating  vmstructs.Constant `vm:"ZPhaseRelocate"`
	MediumShift vmstructs.Constant `vm:"ZObjectAlignmentMediumShift"`
	Small       vmstructs.Constant `vm:"ZPageTypeSmall"`
	PageType    vmstructs.Field    `vm:"ZPage::_type" kind:"integer"`
	Forwarding  vmstructs.Field    `vm:"ZPage::_forwarding" kind:"struct"`
	Slots       vmstructs.Field    `vm:"ZForwardingTable::_table" kind:"pointer"`
	Count       vmstructs.Field    `vm:"ZForwardingTable::_size" kind:"integer"`
}

func (z *zgc) forwardingInPages(r *vmstructs.Reader) *forwardingTable {
	e := bind[zgc11Entries](z.vm.Tables, r)
	smallShift := uint(r.UintAt(r.Pointer(r.StaticPointer(e.Globals), e.SmallShift), 4))
	relocating := r.IntAt(r.Pointer(r.StaticPointer(e.Globals), e.Phase), 4) == e.Relocating.Value

	// The count of a page's users is not exported, and precedes its forwarding.
	// A page without users is free, but stays in the table with all its objects.
	z.pageUsers = vmstructs.Field{Offset: e.Forwarding.Offset - wordSize, Width: 4}

	table := z.newForwardingTable(r, z.pageMap, int64(z.view.Size()>>granuleShift))
	table.read = func(r *vmstructs.Reader, entry uint64) *forwarding {
		if entry&relocatedPageBit == 0 {
			return notRelocated
		}
		page := target.Address(entry &^ relocatedPageBit)
		slots := e.Forwarding.In(page)
		f := &forwarding{
			start: zOffset(r.Uint(z.PageRange.In(page), z.RangeStart)), shift: uint(e.MediumShift.Value),
			// A page keeps its forwarding when it is freed, and when it is handed out again.
			pageRetained: relocating && r.Uint(page, z.pageUsers) != 0 && !z.isRenewed(r, page),
			slots:        z.slotsAt(r, r.Pointer(slots, e.Slots), r.Int(slots, e.Count)),
			split: func(slot uint64) (uint64, zOffset, bool) {
				const offsetBits = 42
				return slot >> offsetBits, zOffset(slot & (1<<offsetBits - 1)), slot != math.MaxUint64
			},
		}
		if r.Int(page, e.PageType) == e.Small.Value {
			f.shift = smallShift
		}
		return f
	}
	return table
}
