package gc

import (
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// zOffset is a place in ZGC's heap, without the bits that say how a pointer to it is coloured.
type zOffset uint64

// ZGC's page and forwarding tables have one entry for each granule.
const granuleShift = 21

func (o zOffset) granule() uint64 { return uint64(o) >> granuleShift }

// zEntries is what both kinds of ZGC share. JDK 21 to 23 have both, and there the names of the
// one with a single generation start with X.
type zEntries struct {
	Heap       collectedHeap
	Inner      vmstructs.Field `vm:"ZCollectedHeap::_heap" kind:"struct"`
	PageTable  vmstructs.Field `vm:"ZHeap::_page_table|ZHeap::_pagetable" kind:"struct"`
	PageMap    vmstructs.Field `vm:"ZGranuleMapForPageTable::_map|ZAddressRangeMapForPageTable::_map" kind:"pointer"`
	PageRange  vmstructs.Field `vm:"ZPage::_virtual" kind:"struct"`
	PageTop    vmstructs.Field `vm:"ZPage::_top,optional" kind:"integer"`
	RangeStart vmstructs.Field `vm:"ZVirtualMemory::_start" kind:"integer"`
	RangeEnd   vmstructs.Field `vm:"ZVirtualMemory::_end,optional" kind:"integer"`
	RangeSize  vmstructs.Field `vm:"ZVirtualMemory::_size,optional" kind:"integer"`
	// JDK 11 has none of these: see zgc11.go.
	ForwardingSize  target.Size     `vm:"ZForwarding,optional"`
	ForwardingRange vmstructs.Field `vm:"ZForwarding::_virtual,optional" kind:"struct"`
	ForwardingShift vmstructs.Field `vm:"ZForwarding::_object_alignment_shift,optional" kind:"integer"`
	ForwardingCount vmstructs.Field `vm:"ZForwarding::_entries,optional" kind:"struct"`
	ForwardingUsers vmstructs.Field `vm:"ZForwarding::_ref_count,optional" kind:"integer"`
}

// zHeap is the pages of either kind of ZGC.
type zHeap struct {
	zEntries
	vm *hotspot.VM
	// view is the addresses through which the heap is read. A zOffset counts from its start.
	view    target.Range
	address target.Address
	pageMap target.Address
	tables  []*forwardingTable
	// pageUsers is set on JDK 11, whose page table holds free pages too.
	pageUsers vmstructs.Field
}

func newZHeap(vm *hotspot.VM, r *vmstructs.Reader, e zEntries, view target.Range) zHeap {
	const smallestView, largestView = 1 << 30, 1 << 46
	if view.Size() < smallestView || view.Size() > largestView {
		r.Corruptf("ZGC's address masks make no sense")
	}
	r.Fail(vm.Tables.Confirm(map[string]int64{"ZGranuleSizeShift|XGranuleSizeShift": granuleShift}))
	// JDK 11 does not export the top, which follows the range.
	if !e.PageTop.Exists() {
		e.PageTop = vmstructs.Field{Offset: e.PageRange.Offset + 2*wordSize, Width: wordSize}
	}
	// JDK 27 does not export a forwarding's count of users. A lock of no fixed size precedes it, so it is found from the end.
	if e.ForwardingSize != 0 && !e.ForwardingUsers.Exists() && vm.Collector == hotspot.GenerationalZGC {
		const usersFromEnd, usersWidth = 48, 4
		e.ForwardingUsers = vmstructs.Field{Offset: e.ForwardingSize - usersFromEnd, Width: usersWidth}
	}
	address := e.Inner.In(r.StaticPointer(e.Heap.Instance))
	return zHeap{zEntries: e, vm: vm, view: view, address: address, pageMap: r.Pointer(e.PageTable.In(address), e.PageMap)}
}

func (z *zHeap) bounds() target.Range { return z.view }

func (z *zHeap) at(o zOffset) target.Address { return z.view.Start.Add(target.Size(o)) }

// mapped returns the parts of the view that the JVM has reserved. The tables span terabytes,
// and this keeps the reading of them short.
func (z *zHeap) mapped(r *vmstructs.Reader) (parts []target.Mapping) {
	// JDK 11 reserves the whole view and uses it from both ends. Later releases find this much enough.
	const addressesPerByte = 16
	reach := addressesPerByte * target.Size(z.vm.UintFlag("MaxHeapSize"))
	mappings, err := z.vm.Target.Mappings()
	r.Fail(err)
	for _, m := range mappings {
		m.Start, m.End = max(m.Start, z.view.Start), min(m.End, z.view.End)
		if m.Start < m.End && m.Size() > 2*reach {
			low := m
			low.End, m.Start = m.Start.Add(reach), m.End-target.Address(reach)
			parts = append(parts, low)
		}
		if m.Start < m.End {
			parts = append(parts, m)
		}
	}
	return parts
}

// granules returns the first granule of a part of the view, and how many it touches.
func (z *zHeap) granules(part target.Range) (first uint64, n int) {
	first = zOffset(part.Start.Sub(z.view.Start)).granule()
	return first, int(zOffset(part.End.Sub(z.view.Start)-1).granule() - first + 1)
}

func (z *zHeap) spans(r *vmstructs.Reader) (spans []span) {
	var covered target.Address
	for _, m := range z.mapped(r) {
		if !m.Writable {
			continue
		}
		first, n := z.granules(m.Range)
		for i, entry := range r.Words(z.pageMap.Add(target.Size(first)*wordSize), n) {
			start := zOffset(first+uint64(i)) << granuleShift
			page := target.Address(entry &^ relocatedPageBit)
			if page == 0 || z.at(start) < covered || zOffset(r.Uint(z.PageRange.In(page), z.RangeStart)) != start {
				continue
			}
			if z.pageUsers.Exists() && r.Uint(page, z.pageUsers) == 0 {
				continue
			}
			end := z.pageEnd(r, page, start)
			top := min(zOffset(r.Uint(page, z.PageTop)), end)
			if z.beingCompacted(r, page, start) {
				top = end
			}
			covered = z.at(end)
			spans = append(spans, span{Range: target.Range{Start: z.at(start), End: z.at(max(start, top))}, unwalkable: true})
		}
	}
	return spans
}

// isFree reports whether an address in the view lies in no page, or above its page's top.
func (z *zHeap) isFree(a target.Address) bool {
	r, o := z.vm.Reader(), zOffset(a.Sub(z.view.Start))
	page := r.Element(z.pageMap, int(o.granule()))
	return page == 0 || o >= zOffset(r.Uint(page, z.PageTop)) && !z.beingCompacted(r, page, o)
}

func (z *zHeap) pageEnd(r *vmstructs.Reader, page target.Address, start zOffset) zOffset {
	if z.RangeSize.Exists() {
		return start + zOffset(r.Uint(z.PageRange.In(page), z.RangeSize))
	}
	return zOffset(r.Uint(z.PageRange.In(page), z.RangeEnd))
}

// isRenewed reports whether a page has been handed out since it was last marked, for new objects or to
// be compacted in place. With one generation, the cycle of the first precedes its range, and
// that of the second follows its top.
func (z *zHeap) isRenewed(r *vmstructs.Reader, page target.Address) bool {
	const width = 4
	return r.UintAt(z.PageRange.In(page)-width, width) >= r.UintAt(z.PageTop.In(page).Add(wordSize), width)
}

// beingCompacted reports whether a page is being compacted in place, which resets its top while its objects still lie above.
// Above the top of any other page lie only the remains of its earlier uses, which look like objects.
func (z *zHeap) beingCompacted(r *vmstructs.Reader, page target.Address, o zOffset) bool {
	for _, table := range z.tables {
		f, err := table.get(o)
		if r.Fail(err); f == nil || !f.pageRetained {
			continue
		}
		if f.pageClaimed || z.vm.Collector != hotspot.GenerationalZGC && z.isRenewed(r, page) {
			return true
		}
	}
	return false
}

// retain reads all forwarding, so that a capture holds it.
func (z *zHeap) retain(r *vmstructs.Reader) {
	for _, m := range z.mapped(r) {
		first, n := z.granules(m.Range)
		for _, table := range z.tables {
			table.load(r, first, n)
		}
	}
	for _, table := range z.tables {
		table.retainSlots(r)
	}
}

// newest follows an object out of a page that is being emptied. The old copy there looks as
// good as the new one, and a stale word on a stack must not make it count twice.
func (z *zHeap) newest(a target.Address) target.Address {
	for _, table := range z.tables {
		o := zOffset(a.Sub(z.view.Start))
		f, _ := table.get(o)
		if f == nil || !f.mayBeOldCopy(o) {
			continue
		}
		if to := f.forward(o); f.pageRetained || z.sameClass(a, z.at(to)) {
			return z.at(to)
		}
	}
	return a
}

func (z *zHeap) sameClass(a, b target.Address) bool {
	r, place := z.vm.Reader(), z.vm.Format.ClassWordPlace()
	return place.Extract(r.UintAt(a.Add(place.Offset), wordSize)) == place.Extract(r.UintAt(b.Add(place.Offset), wordSize)) && r.Err() == nil
}
