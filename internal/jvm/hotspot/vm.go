// Package hotspot decodes the C++ side of a HotSpot JVM: version, flags, pointer encodings,
// classes and threads. It knows no collector, so it hands out references as undecoded slots.
package hotspot

import (
	"cmp"
	"sync"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// cacheSize is small enough to stay in the processor's cache, and its pages are soon reused.
const cacheSize = 4 << 20

// VM reads a JVM at one moment. It caches what it reads, so each stop takes a new one from On.
type VM struct {
	// These never change once the JVM has started.
	Tables    *vmstructs.Tables
	Version   Version
	Collector Collector
	Format    heap.Format
	// Reserved is the address range of the Java heap, committed or not.
	Reserved target.Range

	// Target is what this VM reads.
	Target target.Target
	// Native, if it is set, proves where the Java frames of a thread begin that runs C or C++ code.
	Native NativeUnwinder

	*fixed
	mem     target.Memory
	classes *classCache
	symbols *longSymbols
}

// fixed is what all VMs of one JVM share. A feature whose entries are missing fails only when it is used.
type fixed struct {
	flags      []Flag
	flagByName map[string]*Flag
	// osThreadStates gives the Status for each number.
	osThreadStates map[int64]string

	klass      bound[klassEntries]
	fieldTable bound[fieldEntries]
	thread     bound[threadEntries]
	mark       bound[markEntries]
	method     bound[methodEntries]
	scope      bound[scopeEntries]
	activity   bound[activityEntries]
	monitor    bound[monitorEntries]
	oopMap     bound[oopMapEntries]
	supertypes bound[supertypeEntries]
	declared   bound[declaredEntries]

	storagesOnce sync.Once
	storages     []target.Address
	stubsOnce    sync.Once
	stubs        []Stub
	handleArea   handleArea

	mirrorIsHandle, loaderIsHandle, threadIsHandle bool
}

type startEntries struct {
	Threads       vmstructs.Static `vm:"Threads::_number_of_threads" kind:"integer"`
	Heap          vmstructs.Static `vm:"Universe::_collectedHeap" kind:"pointer"`
	Reserved      vmstructs.Field  `vm:"CollectedHeap::_reserved" kind:"struct"`
	RegionStart   vmstructs.Field  `vm:"MemRegion::_start" kind:"pointer"`
	RegionInWords vmstructs.Field  `vm:"MemRegion::_word_size" kind:"integer"`
}

// Open reads what is fixed after start-up. The target may keep running.
func Open(t target.Target) (*VM, error) {
	tables, err := vmstructs.Load(t)
	if err != nil {
		return nil, err
	}
	start, err := vmstructs.Bind[startEntries](tables)
	if err != nil {
		return nil, err
	}
	vm := (&VM{Tables: tables, fixed: &fixed{
		klass:      bindOnce[klassEntries](tables, klassConstants),
		fieldTable: bindOnce[fieldEntries](tables, fieldRowConstants),
		thread:     bindOnce[threadEntries](tables),
		mark:       bindOnce[markEntries](tables),
		method:     bindOnce[methodEntries](tables),
		scope:      bindOnce[scopeEntries](tables),
		activity:   bindOnce[activityEntries](tables),
		monitor:    bindOnce[monitorEntries](tables),
		oopMap:     bindOnce[oopMapEntries](tables),
		supertypes: bindOnce[supertypeEntries](tables),
		declared:   bindOnce[declaredEntries](tables),

		osThreadStates: readOSThreadStates(tables),
		threadIsHandle: tables.Field("JavaThread::_threadObj").Kind == vmstructs.Handle,
		mirrorIsHandle: tables.Field("Klass::_java_mirror").Kind == vmstructs.Handle,
		loaderIsHandle: tables.Field("ClassLoaderData::_class_loader").Kind == vmstructs.Handle,
	}}).On(t)

	// Flags and encodings settle before the first thread is listed. That is read past the
	// cache, which must hold nothing from before.
	direct := vmstructs.NewReader(t, t.Arch().PointerSize())
	if direct.StaticInt(start.Threads) == 0 {
		direct.Fail(vmstructs.ErrStarting)
		return nil, direct.Err()
	}
	r := vm.Reader()
	reserved := start.Reserved.In(r.StaticPointer(start.Heap))
	vm.Reserved.Start = r.Pointer(reserved, start.RegionStart)
	vm.Reserved.End = vm.Reserved.Start.Add(target.Size(r.Uint(reserved, start.RegionInWords)) * t.Arch().PointerSize())
	vm.readVersion(r)
	vm.readFlags(r)
	vm.Collector = vm.findCollector()
	vm.readFormat(r)
	if err := r.Err(); err != nil {
		return nil, err
	}
	return vm, nil
}

// bound gives entries that are read often. A miss becomes the reader's error, so nothing is read through them.
type bound[T any] func(*vmstructs.Reader) *T

func bindOnce[T any](tables *vmstructs.Tables, compiledIn ...map[string]int64) bound[T] {
	once := sync.OnceValues(func() (*T, error) {
		entries, err := vmstructs.Bind[T](tables)
		for _, constants := range compiledIn {
			err = cmp.Or(err, tables.Confirm(constants))
		}
		return &entries, err
	})
	return func(r *vmstructs.Reader) *T {
		entries, err := once()
		r.Fail(err)
		return entries
	}
}

// bind is for entries that are read once: a miss becomes the reader's error.
func bind[T any](vm *VM, r *vmstructs.Reader) T {
	entries, err := vmstructs.Bind[T](vm.Tables)
	r.Fail(err)
	return entries
}

// On returns a new VM, with empty caches, that reads the same JVM through t.
func (vm *VM) On(t target.Target) *VM {
	fresh := *vm
	fresh.Target, fresh.mem = t, target.NewCache(t, cacheSize)
	fresh.classes = &classCache{byAddress: map[target.Address]*heap.Class{}, methods: map[target.Address]*Method{}}
	fresh.symbols = &longSymbols{texts: map[target.Address]string{}}
	return &fresh
}

// Read implements target.Memory, through the page cache.
func (vm *VM) Read(p []byte, a target.Address) error { return vm.mem.Read(p, a) }

// Reader returns a new reader over this VM's page cache.
func (vm *VM) Reader() *vmstructs.Reader {
	return vmstructs.NewReader(vm.mem, vm.Target.Arch().PointerSize())
}

// slot locates the reference behind a member that is a raw oop in old releases and an OopHandle,
// a pointer to a slot, in later ones.
func slot(r *vmstructs.Reader, member target.Address, isHandle bool) heap.Handle {
	if isHandle {
		return heap.Handle(r.PointerAt(member))
	}
	return heap.Handle(member)
}
