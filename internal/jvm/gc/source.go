// Package gc makes a HotSpot JVM a source of the heap model. It knows what differs between the garbage collectors:
// where objects lie, how to walk them, and how a reference is forwarded. Each collector has a file of its own.
package gc

import (
	"sync"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Source implements heap.Source and heap.Marker. Like the VM that it reads through, it must not outlive its stop.
type Source struct {
	*hotspot.VM
	// Heap reads objects from this source.
	Heap *heap.Heap

	collector func() (collector, error)
	mirrors   func() (heap.MirrorLayout, error)
	// spans is the used memory, in ascending order.
	spans      func() ([]span, error)
	callReader func() (*callReader, error)
}

const wordSize target.Size = 8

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
	pastRemains(*heap.Heap, target.Address) target.Address
}

// plainReferences is the decoder of the collectors that move objects only in a pause.
type plainReferences struct{}

func (plainReferences) resolve(reference uint64) (target.Address, error) {
	return target.Address(reference), nil
}

func (plainReferences) guess(word uint64, guesses []target.Address) []target.Address {
	return append(guesses, target.Address(word))
}

// New reads nothing until the source is used.
func New(vm *hotspot.VM) *Source {
	src := &Source{VM: vm}
	src.collector, src.mirrors, src.spans = sync.OnceValues(src.bindCollector), sync.OnceValues(src.readMirrors), sync.OnceValues(src.readSpans)
	src.callReader = sync.OnceValues(src.newCallReader)
	src.Heap = heap.New(src, vm.Format, vm.Version.Feature)
	return src
}

// bind makes a missing entry the reader's error.
func bind[T any](tables *vmstructs.Tables, r *vmstructs.Reader) T {
	entries, err := vmstructs.Bind[T](tables)
	r.Fail(err)
	return entries
}

func (src *Source) bindCollector() (collector, error) {
	vm := src.VM
	if vm.Version.Feature < 8 || vm.Format.AddressSize != 8 {
		return nil, target.Errorf(target.ErrUnsupported, "reading the heap needs a 64-bit JVM of JDK 8 or later")
	}
	if err := vm.Tables.Confirm(map[string]int64{
		"markWord::lock_mask_in_place|markOopDesc::lock_mask_in_place": forwardedBits,
		"markWord::marked_value|markOopDesc::marked_value":             forwardedBits,
	}); err != nil {
		return nil, err
	}
	var c collector
	r := vm.Reader()
	switch vm.Collector {
	case hotspot.Serial, hotspot.CMS:
		c = bindGenerations(vm, r)
	case hotspot.Parallel:
		c = bindParallel(vm, r)
	case hotspot.Epsilon:
		c = &epsilon{epsilonEntries: bind[epsilonEntries](vm.Tables, r)}
	case hotspot.G1:
		c = &g1{g1Entries: bind[g1Entries](vm.Tables, r), source: src, vm: vm}
	case hotspot.Shenandoah:
		c = bindShenandoah(vm, r)
	case hotspot.ZGC:
		c = bindZGC(vm, r)
	case hotspot.GenerationalZGC:
		c = bindGenerationalZGC(vm, r)
	default:
		return nil, target.Errorf(target.ErrUnsupported, "following references is not supported under %s", vm.Collector)
	}
	return c, r.Err()
}

// Walkable reports whether a collector's heap can be walked from object to object. Under ZGC and
// Shenandoah dead objects may have lost their classes, so objects can be found only from the roots.
func Walkable(c hotspot.Collector) bool {
	return c != hotspot.Shenandoah && c != hotspot.ZGC && c != hotspot.GenerationalZGC
}

// coloured returns the collector if it is ZGC and could be bound, and otherwise nil.
func (src *Source) coloured() colouredHeap {
	if Walkable(src.Collector) {
		return nil
	}
	c, err := src.collector()
	if z, ok := c.(colouredHeap); ok && err == nil {
		return z
	}
	return nil
}

// Bounds returns the addresses at which objects can lie.
func (src *Source) Bounds() target.Range {
	if z := src.coloured(); z != nil {
		return z.bounds()
	}
	return src.Reserved
}

// canonical returns an address in the form in which this package gives it. ZGC can have several for one place.
func (src *Source) canonical(a target.Address) target.Address {
	if z := src.coloured(); z != nil {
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
	r := vm.Reader()
	e := bind[struct {
		Heap   collectedHeap
		Active vmstructs.Field `vm:"CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active" kind:"integer"`
	}](vm.Tables, r)
	return e.Active.In(r.StaticPointer(e.Heap.Instance)), r.Err()
}

// Collections counts the collections that have begun.
func Collections(vm *hotspot.VM, mem target.Memory) (uint64, error) {
	r := vmstructs.NewReader(mem, vm.Format.AddressSize)
	e := bind[struct {
		Heap  collectedHeap
		Count vmstructs.Field `vm:"CollectedHeap::_total_collections" kind:"integer"`
	}](vm.Tables, r)
	return r.Uint(r.StaticPointer(e.Heap.Instance), e.Count), r.Err()
}

// Pausing reports whether a collection has stopped the world.
func Pausing(vm *hotspot.VM, mem target.Memory) (bool, error) {
	flag, err := PauseFlag(vm)
	r := vmstructs.NewReader(mem, vm.Format.AddressSize)
	r.Fail(err)
	return r.UintAt(flag, 1) != 0, r.Err()
}

// Resolve implements heap.Source.
func (src *Source) Resolve(reference uint64) (target.Address, error) {
	// The collectors of JDK 7 are not bound, but their references are plain.
	if src.Version.Feature < 8 {
		return target.Address(reference), nil
	}
	c, err := src.collector()
	if err != nil {
		return 0, err
	}
	return c.resolve(reference)
}

// IsCopy implements heap.Source.
func (src *Source) IsCopy() bool {
	_, held := src.Target.(target.Viewer)
	return held
}

// MethodName implements heap.Source.
func (src *Source) MethodName(method target.Address) (string, error) {
	m, err := src.MethodAt(method)
	if err != nil {
		return "", err
	}
	return m.Class.Name + "." + m.Name, nil
}

// Mirrors implements heap.Source.
func (src *Source) Mirrors() (heap.MirrorLayout, error) { return src.mirrors() }

func (src *Source) readMirrors() (heap.MirrorLayout, error) {
	r := src.Reader()
	e := bind[struct {
		Words  vmstructs.Static `vm:"java_lang_Class::_oop_size_offset" kind:"integer"`
		Klass  vmstructs.Static `vm:"java_lang_Class::_klass_offset" kind:"integer"`
		Static vmstructs.Static `vm:"java_lang_Class::_static_oop_field_count_offset" kind:"integer"`
	}](src.Tables, r)
	offset := func(s vmstructs.Static) target.Size {
		return target.Size(r.Limit("bytes before a field of Class", r.StaticInt(s), heap.MaxCountOffset))
	}
	return heap.MirrorLayout{Words: offset(e.Words), Class: offset(e.Klass), StaticReferences: offset(e.Static)}, r.Err()
}

// ThreadObjects implements heap.Threader.
func (src *Source) ThreadObjects() (objects []heap.Handle, _ error) {
	threads, err := src.Threads()
	for _, t := range threads {
		objects = append(objects, t.Object)
	}
	return objects, err
}
