package hotspot

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// maxThreads is the kernel's own limit on thread ids.
const maxThreads = 1 << 22

// Thread is a JavaThread. The JVM's GC threads and its VM thread are not among them.
type Thread struct {
	Address target.Address
	// ID is the kernel's id, inside the JVM's pid namespace.
	ID    int
	State ThreadState
	// Object refers to the java.lang.Thread.
	Object heap.Handle
	Stack  target.Range
	// Anchor is the last Java frame of a thread that has left Java code. Otherwise its SP is 0.
	Anchor Anchor
}

// Anchor is where a thread left Java code. PC may be 0: it is then the word below SP.
type Anchor struct{ SP, FP, PC target.Address }

type threadEntries struct {
	// Threads form a linked list up to JDK 11, and an array in later releases.
	First      vmstructs.Static `vm:"Threads::_thread_list,optional" kind:"pointer"`
	Next       vmstructs.Field  `vm:"JavaThread::_next,optional" kind:"pointer"`
	List       vmstructs.Static `vm:"ThreadsSMRSupport::_java_thread_list|Threads::_thread_list" kind:"pointer"`
	ListLength vmstructs.Field  `vm:"ThreadsList::_length,optional" kind:"integer"`
	ListItems  vmstructs.Field  `vm:"ThreadsList::_threads,optional" kind:"pointer"`

	OSThread  vmstructs.Field `vm:"JavaThread::_osthread" kind:"pointer"`
	ID        vmstructs.Field `vm:"OSThread::_thread_id" kind:"integer"`
	State     vmstructs.Field `vm:"JavaThread::_thread_state" kind:"integer"`
	Object    vmstructs.Field `vm:"JavaThread::_threadObj" kind:"pointer|handle"`
	StackBase vmstructs.Field `vm:"JavaThread::_stack_base" kind:"pointer"`
	StackSize vmstructs.Field `vm:"JavaThread::_stack_size" kind:"integer"`
	Anchor    vmstructs.Field `vm:"JavaThread::_anchor" kind:"struct"`
	LastSP    vmstructs.Field `vm:"JavaFrameAnchor::_last_Java_sp" kind:"pointer"`
	LastFP    vmstructs.Field `vm:"JavaFrameAnchor::_last_Java_fp" kind:"pointer"`
	LastPC    vmstructs.Field `vm:"JavaFrameAnchor::_last_Java_pc" kind:"pointer"`
	TLAB      tlabEntries
	States    threadStateEntries
}

// Threads lists the Java threads, in the JVM's order.
func (vm *VM) Threads() ([]Thread, error) { return vm.threads(nil) }

func (vm *VM) threads(unchanged map[target.Address]*Thread) ([]Thread, error) {
	r := vm.Reader()
	e := vm.thread(r)
	threads := slices.Grow([]Thread(nil), len(unchanged))
	for _, at := range e.javaThreads(r) {
		if t := unchanged[at]; t != nil {
			threads = append(threads, *t)
			continue
		}
		t := Thread{
			Address: at, State: e.States.decode(r.Int(at, e.State)),
			Object: slot(r, e.Object.In(at), vm.threadIsHandle),
			Stack:  e.stack(r, at),
			Anchor: e.anchor(r, e.Anchor.In(at)),
		}
		if os := r.Pointer(at, e.OSThread); os != 0 {
			t.ID = int(r.IntAt(e.ID.In(os), 4))
		}
		threads = append(threads, t)
	}
	return threads, r.Err()
}

// Registers returns the registers of each thread, or nil for one that gave none. It tells them by
// the stack pointer, since a core that was taken from outside a container has other thread ids.
func (vm *VM) Registers(threads []Thread) ([]*target.Registers, error) {
	kernel, err := vm.Target.Threads()
	byID, bySP := map[int]*target.Registers{}, []*target.Registers(nil)
	for _, t := range kernel {
		if t.Registers != nil {
			byID[t.ID], bySP = t.Registers, append(bySP, t.Registers)
		}
	}
	slices.SortFunc(bySP, func(a, b *target.Registers) int { return cmp.Compare(a.SP, b.SP) })
	registers := make([]*target.Registers, len(threads))
	for i, t := range threads {
		registers[i] = byID[t.ID]
		if at, found := slices.BinarySearchFunc(bySP, t.Stack, func(r *target.Registers, stack target.Range) int { return -stack.Compare(r.SP) }); found {
			registers[i] = bySP[at]
		}
	}
	return registers, err
}

func (e *threadEntries) stack(r *vmstructs.Reader, thread target.Address) target.Range {
	base := r.Pointer(thread, e.StackBase)
	return target.Range{Start: base - r.Pointer(thread, e.StackSize), End: base}
}

func (e *threadEntries) anchor(r *vmstructs.Reader, at target.Address) Anchor {
	return Anchor{SP: r.Pointer(at, e.LastSP), FP: r.Pointer(at, e.LastFP), PC: r.Pointer(at, e.LastPC)}
}

func (e *threadEntries) javaThreads(r *vmstructs.Reader) (threads []target.Address) {
	if e.First.Exists() {
		for t := range r.List("threads", r.StaticPointer(e.First), e.Next, maxThreads) {
			threads = append(threads, t)
		}
		return threads
	}
	list := r.StaticPointer(e.List)
	items := r.Pointer(list, e.ListItems)
	for i := range r.Limit("threads", r.Int(list, e.ListLength), maxThreads) {
		if t := r.Element(items, i); t != 0 {
			threads = append(threads, t)
		}
	}
	return threads
}

// RunningThreads is Threads on a fresh VM, for a JVM that runs. The JVM frees its list whenever a thread starts or ends, so a read can be torn.
func (vm *VM) RunningThreads() (fresh *VM, threads []Thread, err error) { return vm.RelistThreads(nil) }

// RelistThreads is RunningThreads, but takes as they are the records of threads that have not run since they were read.
func (vm *VM) RelistThreads(unchanged map[target.Address]*Thread) (fresh *VM, threads []Thread, err error) {
	const tries = 5
	for range tries {
		fresh = vm.On(vm.Target)
		if threads, err = fresh.threads(unchanged); err == nil {
			return fresh, threads, nil
		}
	}
	return fresh, nil, err
}
