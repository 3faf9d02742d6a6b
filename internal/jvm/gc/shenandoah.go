package gc

import (
	"encoding/binary"
	"sync"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// shenandoah moves objects while the application runs. Until every reference has been updated,
// the old copy in a region of the collection set holds the new address in its mark word.
type shenandoah struct {
	shenandoahEntries
	vm      *hotspot.VM
	regions func() (shenandoahRegions, error)
}

type shenandoahEntries struct {
	Heap         collectedHeap
	Regions      vmstructs.Field    `vm:"ShenandoahHeap::_regions" kind:"pointer"`
	Count        vmstructs.Field    `vm:"ShenandoahHeap::_num_regions" kind:"integer"`
	Shift        vmstructs.Static   `vm:"ShenandoahHeapRegion::RegionSizeBytesShift" kind:"integer"`
	Bottom       vmstructs.Field    `vm:"ShenandoahHeapRegion::_bottom" kind:"pointer"`
	Top          vmstructs.Field    `vm:"ShenandoahHeapRegion::_top" kind:"pointer"`
	State        vmstructs.Field    `vm:"ShenandoahHeapRegion::_state" kind:"integer"`
	Uncommitted  vmstructs.Constant `vm:"ShenandoahHeapRegion::_empty_uncommitted"`
	Empty        vmstructs.Constant `vm:"ShenandoahHeapRegion::_empty_committed"`
	Trash        vmstructs.Constant `vm:"ShenandoahHeapRegion::_trash"`
	Continuation vmstructs.Constant `vm:"ShenandoahHeapRegion::_humongous_cont"`
	Moving       vmstructs.Constant `vm:"ShenandoahHeapRegion::_cset"`
	PinnedMoving vmstructs.Constant `vm:"ShenandoahHeapRegion::_pinned_cset"`
}

type shenandoahRegions struct {
	used   []span
	moving []bool
	shift  uint
}

func bindShenandoah(vm *hotspot.VM, r *vmstructs.Reader) collector {
	s := &shenandoah{shenandoahEntries: bind[shenandoahEntries](vm.Tables, r), vm: vm}
	s.regions = sync.OnceValues(s.readRegions)
	return s
}

func (s *shenandoah) readRegions() (shenandoahRegions, error) {
	r := s.vm.Reader()
	heap := r.StaticPointer(s.Heap.Instance)
	table := r.Words(r.Pointer(heap, s.Regions), r.Limit("Shenandoah regions", r.Int(heap, s.Count), maxRegions))
	regions := shenandoahRegions{moving: make([]bool, len(table)), shift: uint(r.StaticUint(s.Shift))}
	for i, word := range table {
		region := target.Address(word)
		used := target.Range{Start: r.Pointer(region, s.Bottom), End: r.Pointer(region, s.Top)}
		switch state, last := r.Int(region, s.State), len(regions.used)-1; {
		case state == s.Uncommitted.Value, state == s.Empty.Value, state == s.Trash.Value:
		case state == s.Continuation.Value && last >= 0 && regions.used[last].End == used.Start:
			regions.used[last].End = used.End
		default:
			regions.moving[i] = state == s.Moving.Value || state == s.PinnedMoving.Value
			regions.used = append(regions.used, span{Range: used, unwalkable: true})
		}
	}
	return regions, r.Err()
}

func (s *shenandoah) spans(r *vmstructs.Reader) []span {
	regions, err := s.regions()
	r.Fail(err)
	return append([]span(nil), regions.used...)
}

func (s *shenandoah) resolve(reference uint64) (target.Address, error) {
	a := target.Address(reference)
	regions, err := s.regions()
	if i := uint64(a.Sub(s.vm.Reserved.Start)) >> regions.shift; err != nil || i >= uint64(len(regions.moving)) || !regions.moving[i] {
		return a, err
	}
	var word [wordSize]byte
	err = s.vm.Target.Read(word[:], a)
	if mark := binary.LittleEndian.Uint64(word[:]); mark&forwardedBits == forwardedBits {
		a = target.Address(mark &^ forwardedBits)
	}
	return a, err
}

func (s *shenandoah) guess(word uint64, guesses []target.Address) []target.Address {
	if a, err := s.resolve(word); err == nil {
		return append(guesses, a)
	}
	return guesses
}
