package hotspot

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// TLAB is a thread's allocation buffer. Objects lie from Start to Top; from there to End it is raw memory.
type TLAB struct{ Start, Top, End target.Address }

type tlabEntries struct {
	InThread    vmstructs.Field `vm:"Thread::_tlab" kind:"struct"`
	Start       vmstructs.Field `vm:"ThreadLocalAllocBuffer::_start" kind:"pointer"`
	Top         vmstructs.Field `vm:"ThreadLocalAllocBuffer::_top" kind:"pointer"`
	End         vmstructs.Field `vm:"ThreadLocalAllocBuffer::_end" kind:"pointer"`
	DesiredSize vmstructs.Field `vm:"ThreadLocalAllocBuffer::_desired_size" kind:"integer"`
	// JDK 27 keeps no room for prefetching.
	Prefetch vmstructs.Static `vm:"ThreadLocalAllocBuffer::_reserve_for_allocation_prefetch|Abstract_VM_Version::_reserve_for_allocation_prefetch,optional" kind:"integer"`
}

// TLABReserve returns the room that a TLAB has past its _end, for a filler object and for prefetching.
func (vm *VM) TLABReserve() (target.Size, error) {
	filler := vm.Format.ArrayBase(heap.Int)
	if vm.Version.Feature >= sinceObjectFiller {
		if filler = vm.Format.HeaderSize; filler <= vm.Format.Alignment {
			filler = 0
		}
	}
	r, prefetch := vm.Reader(), target.Size(0)
	if e := vm.thread(r).TLAB; e.Prefetch.Exists() {
		prefetch = target.Size(r.StaticInt(e.Prefetch)) * vm.Format.AddressSize
	}
	return max(filler, prefetch).AlignUp(vm.Format.Alignment), r.Err()
}

// TLABs lists the allocation buffers in use. One that its thread is just setting up or giving back is left out.
func (vm *VM) TLABs() ([]TLAB, error) {
	r := vm.Reader()
	threads := vm.thread(r)
	e, word := threads.TLAB, vm.Format.AddressSize
	reserve, err := vm.TLABReserve()
	r.Fail(err)

	// Allocation sampling lowers _end. Releases that have it keep the true end in the next word, unexported.
	end := e.End
	if e.DesiredSize.Offset == end.Offset+2*word {
		end.Offset += word
	}
	var tlabs []TLAB
	for _, thread := range threads.javaThreads(r) {
		at := e.InThread.In(thread)
		t := TLAB{Start: r.Pointer(at, e.Start), Top: r.Pointer(at, e.Top), End: r.Pointer(at, end)}
		if t.Start != 0 && t.Start <= t.Top && t.Top <= t.End {
			t.End = t.End.Add(reserve)
			tlabs = append(tlabs, t)
		}
	}
	return tlabs, r.Err()
}
