// Package heap decodes the Java side of a HotSpot JVM: references, objects and their values,
// and the spaces that hold them. Each collector has a file of its own.
package heap

import (
	"sync"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// ErrUnsettled means that the JVM was stopped in the middle of an allocation, a collection or a change of frames.
// A later stop may find it in order.
var ErrUnsettled = hotspot.ErrUnsettled

// Heap is one look at the Java heap. Like the VM that it reads through, it must not outlive its stop.
type Heap struct {
	VM *hotspot.VM

	collector func() (collector, error)
	sizes     func() (*sizeRules, error)
	// spans is the used memory, in ascending order.
	spans func() ([]span, error)

	modulesLock sync.Mutex
	modules     map[target.Address]string
}

// collector is what differs between the garbage collectors.
type collector interface {
	// spans lists the memory that is in use, in any order.
	spans(r *vmstructs.Reader) []span
	// usage gives the sizes of the spaces.
	usage(vm *hotspot.VM, r *vmstructs.Reader) []hotspot.Usage
	// resolve returns the present address of the object that a full-width, non-null reference names.
	resolve(reference uint64) (target.Address, error)
	// guess appends the addresses that a word would name if it were a reference.
	guess(word uint64, guesses []target.Address) []target.Address
}

// colouredHeap is ZGC, whose addresses and forwarding need more care.
type colouredHeap interface {
	bounds() target.Range
	canonical(target.Address) target.Address
	retain(*vmstructs.Reader)
}

// plainReferences is the decoder of the collectors that move objects only in a pause.
type plainReferences struct{}

func (plainReferences) resolve(reference uint64) (target.Address, error) {
	return target.Address(reference), nil
}

func (plainReferences) guess(word uint64, guesses []target.Address) []target.Address {
	return append(guesses, target.Address(word))
}

// New returns the heap of vm. It reads nothing until it is used.
func New(vm *hotspot.VM) *Heap {
	h := &Heap{VM: vm, modules: map[target.Address]string{}}
	h.collector = sync.OnceValues(h.bindCollector)
	h.sizes = sync.OnceValues(h.readSizeRules)
	h.spans = sync.OnceValues(h.readSpans)
	return h
}

func (h *Heap) bindCollector() (collector, error) {
	vm := h.VM
	if vm.Version.Feature < 8 || vm.Format.AddressSize != 8 {
		return nil, target.Errorf(vmstructs.ErrUnsupported, "reading the heap needs a 64-bit JVM of JDK 8 or later")
	}
	if err := vm.Tables.Confirm(map[string]int64{
		"markWord::lock_mask_in_place|markOopDesc::lock_mask_in_place": forwardedBits,
		"markWord::marked_value|markOopDesc::marked_value":             forwardedBits,
	}); err != nil {
		return nil, err
	}
	switch vm.Collector {
	case hotspot.Serial, hotspot.CMS:
		return bindGenerations(vm)
	case hotspot.Parallel:
		return bindParallel(vm)
	case hotspot.Epsilon:
		return bindEpsilon(vm)
	case hotspot.G1:
		return bindG1(h)
	case hotspot.Shenandoah:
		return bindShenandoah(vm)
	case hotspot.ZGC:
		return bindZGC(vm)
	case hotspot.GenerationalZGC:
		return bindGenerationalZGC(vm)
	}
	return nil, target.Errorf(vmstructs.ErrUnsupported, "following references is not supported under %s", vm.Collector)
}

// Walkable reports whether a collector's heap can be walked from object to object. Under ZGC and
// Shenandoah dead objects may have lost their classes, so objects can be found only from the roots.
func Walkable(c hotspot.Collector) bool {
	return c != hotspot.Shenandoah && c != hotspot.ZGC && c != hotspot.GenerationalZGC
}

// coloured returns the collector if it is ZGC and could be bound, and otherwise nil.
func (h *Heap) coloured() colouredHeap {
	if Walkable(h.VM.Collector) {
		return nil
	}
	c, err := h.collector()
	if z, ok := c.(colouredHeap); ok && err == nil {
		return z
	}
	return nil
}

// Bounds returns the addresses at which objects can lie.
func (h *Heap) Bounds() target.Range {
	if z := h.coloured(); z != nil {
		return z.bounds()
	}
	return h.VM.Reserved
}

// canonical returns an address in the form in which this package gives it. ZGC can have several for one place.
func (h *Heap) canonical(a target.Address) target.Address {
	if z := h.coloured(); z != nil {
		return z.canonical(a)
	}
	return a
}

// collectedHeap locates the collector's own C++ object.
type collectedHeap struct {
	Instance vmstructs.Static `vm:"Universe::_collectedHeap" kind:"pointer"`
}

// PauseFlag locates the byte that is set while the collector has stopped the world.
// Objects may be half moved then.
func PauseFlag(vm *hotspot.VM) (target.Address, error) {
	e, err := vmstructs.Bind[struct {
		Heap   collectedHeap
		Active vmstructs.Field `vm:"CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active" kind:"integer"`
	}](vm.Tables)
	if err != nil {
		return 0, err
	}
	r := vm.Reader()
	return e.Active.In(r.StaticPointer(e.Heap.Instance)), r.Err()
}

func (h *Heap) collecting() (bool, error) {
	flag, err := PauseFlag(h.VM)
	r := h.VM.Reader()
	r.Fail(err)
	return r.UintAt(flag, 1) != 0, r.Err()
}

// decode turns a full-width reference into an address.
func (h *Heap) decode(r *vmstructs.Reader, reference uint64) target.Address {
	if reference == 0 {
		return 0
	}
	// The collectors of JDK 7 are not bound, but their references are plain.
	if h.VM.Version.Feature < 8 {
		return target.Address(reference)
	}
	c, err := h.collector()
	if err != nil {
		r.Fail(err)
		return 0
	}
	a, err := c.resolve(reference)
	r.Fail(err)
	return a
}

// decodeStored turns a reference, as a field or array element holds it, into an address.
func (h *Heap) decodeStored(r *vmstructs.Reader, stored uint64) target.Address {
	if oops := h.VM.Format.Oops; oops.Enabled {
		stored = uint64(oops.Decode(hotspot.Narrow(stored)))
	}
	return h.decode(r, stored)
}
