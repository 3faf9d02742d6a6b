package hotspot

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Initialization is a class whose static initializer, or that of a superclass, is running.
type Initialization struct {
	Class *heap.Class
	// Thread is the JavaThread that runs it.
	Thread target.Address
}

type initializationEntries struct {
	State      vmstructs.Field    `vm:"InstanceKlass::_init_state" kind:"integer"`
	Thread     vmstructs.Field    `vm:"InstanceKlass::_init_thread" kind:"pointer"`
	Running    vmstructs.Constant `vm:"InstanceKlass::being_initialized"`
	ThreadSize target.Size        `vm:"JavaThread"`
}

// initializer returns the thread that is initializing a class, or 0.
func (e *initializationEntries) initializer(r *vmstructs.Reader, klass target.Address) target.Address {
	if r.Int(klass, e.State) != e.Running.Value {
		return 0
	}
	return r.Pointer(klass, e.Thread)
}

// Initializations lists the classes that are being initialized. It goes through all classes.
func (vm *VM) Initializations() (all []Initialization, err error) {
	r := vm.Reader()
	e := bind[initializationEntries](vm, r)
	classes, err := vm.Classes()
	r.Fail(err)
	for _, c := range classes {
		if c.IsArray() {
			continue
		}
		if thread := e.initializer(r, c.Address); thread != 0 {
			all = append(all, Initialization{c, thread})
		}
	}
	return all, r.Err()
}

// NotedInitialization returns the class for which a blocked thread waits, in the releases that have no Java
// monitor to wait on. The JavaThread names it in a member that is not exported, so each word is tried.
func (vm *VM) NotedInitialization(t Thread) (awaited Initialization, found bool, err error) {
	if vm.Version.Feature < firstNativeInitLock || vm.Version.Feature > lastNativeInitLock {
		return awaited, false, nil
	}
	r := vm.Reader()
	e := bind[initializationEntries](vm, r)
	for _, word := range r.Words(t.Address, int(e.ThreadSize/8)) {
		if !isHeapBlock(word, t) {
			continue
		}
		if thread := e.initializer(vm.Reader(), target.Address(word)); thread != 0 && thread != t.Address {
			if c, err := vm.ClassAt(target.Address(word)); err == nil && !c.IsArray() {
				return Initialization{c, thread}, true, nil
			}
		}
	}
	return awaited, false, r.Err()
}
