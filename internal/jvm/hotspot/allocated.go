package hotspot

import (
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Allocations tells how much each thread has allocated, as ThreadMXBean does, while the JVM runs.
type Allocations struct {
	vm *VM
	e  allocationEntries
}

type allocationEntries struct {
	Retired vmstructs.Field `vm:"Thread::_allocated_bytes" kind:"integer"`
	TLAB    tlabEntries
}

// Allocations reads past the VM's cache, so it can be kept.
func (vm *VM) Allocations() (Allocations, error) {
	e, err := vmstructs.Bind[allocationEntries](vm.Tables)
	return Allocations{vm, e}, err
}

// Of counts a thread's bytes since it began, with those of the virtual threads that it has carried.
// One that is just giving back its TLAB can have that counted twice or not at all.
func (a Allocations) Of(t Thread) (target.Size, error) {
	const tries, longestRecord = 5, 1 << 14
	word, e := a.vm.Format.AddressSize, a.e.TLAB
	tlab := e.InThread.In(t.Address)
	places := []target.Address{a.e.Retired.In(t.Address), e.Start.In(tlab), e.Top.In(tlab), e.End.In(tlab)}
	record := StackCopy{Start: slices.Min(places)}
	record.Bytes = make([]byte, min(slices.Max(places).Sub(record.Start)+word, longestRecord))
	for range tries {
		if err := a.vm.Target.Read(record.Bytes, record.Start); err != nil {
			return 0, err
		}
		r := vmstructs.NewReader(record, word)
		start, top, end := r.Pointer(tlab, e.Start), r.Pointer(tlab, e.Top), r.Pointer(tlab, e.End)
		retired := target.Size(r.Uint(t.Address, a.e.Retired))
		if start == 0 || top == 0 {
			return retired, r.Err()
		}
		if start <= top && top <= end {
			return retired + top.Sub(start), r.Err()
		}
	}
	return 0, target.Errorf(heap.ErrUnsettled, "thread %d was changing its TLAB", t.ID)
}
